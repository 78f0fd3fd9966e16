"""`dynproto get`."""

import os
from collections.abc import Iterator
from typing import Any

import click

from dynproto import DynamicMessage
from dynproto.cli._display import Display, highlight, output_form
from dynproto.cli._input import Reading, open_input
from dynproto.cli._options import (
    full_option,
    input_options,
    output_option,
    path_errors,
    to_option,
)
from dynproto.cli._output import open_output, report
from dynproto.cli._progress import with_progress
from dynproto.text_format._printing.printer import LIST_START, LONG_LIST
from dynproto.tools._paths import EVERY, resolve_path
from dynproto.tools._select import Found, follow
from dynproto.tools._types import map_entry_fields


@click.command("get")
@click.argument("path")
@click.argument("file", required=False)
@input_options
@to_option
@full_option
@output_option
def command(
    path: str, file: str | None, to: str | None, full: bool, output: str | None, **options: Any
) -> None:
    """Print the values at a path, one a line. With --to json they are JSON Lines.

    A path is fields joined by dots, with [3] or [*] for elements, ["key"] for a map's values, and
    (package.name) for an extension or the content of an Any.

    \b
    Examples:
      dynproto get 'graph.node[*].op_type' model.onnx
      dynproto get 'graph.node[0]' model.onnx --to json
    """
    if file not in (None, "-") and os.path.isfile(path) and not os.path.exists(file):
        path, file = file, path
    reading = Reading(**options)
    with open_input(file, reading) as source, open_output(output) as out:
        descriptor = source.require_type()
        display = Display(out, output_form(to, output), full=full, one_line=True)
        is_empty = True
        with path_errors():
            steps = resolve_path(descriptor, path)
            # A lone message has no braces, so that `encode` can read it.
            may_be_many = reading.delimited or any(step.key is EVERY for step in steps)
            for message in with_progress("Reading", source.messages(descriptor), source, out):
                for found in follow(message, steps):
                    for text, is_styled in _rendered(found, display, may_be_many):
                        out.write_text(text, highlight if is_styled else None)
                        is_empty = False
                if source.is_live:
                    out.stream.flush()
    display.report_omissions()
    if is_empty:
        report("note", f"nothing is set at {path}")


def _rendered(found: Found, display: Display, is_one_of_many: bool) -> Iterator[tuple[str, bool]]:
    """Yield the text of each value, and whether it has a syntax to colour."""
    value, field, is_container = found
    if is_container and field is not None and field.is_map:
        key_field, value_field = map_entry_fields(field)
        for key, each in value.items():
            yield display.entry(key, key_field, each, value_field), True
        return
    values = value if is_container else [value]
    is_one_of_many |= is_container
    is_long = display.shortens and len(values) > LONG_LIST and not (field and field.message_type)
    for each in values[:LIST_START] if is_long else values:
        is_message = isinstance(each, DynamicMessage)
        if is_message and display.form == "text" and is_one_of_many:
            yield f"{{\n{_indented(display.message(each))}}}\n", True
        else:
            yield display.value(each, field), is_message or display.form == "json"
    if is_long:
        display.was_shortened = True
        yield f"# ... {len(values) - LIST_START} more\n", True


def _indented(text: str) -> str:
    return "".join(f"  {line}\n" for line in text.split("\n")[:-1])
