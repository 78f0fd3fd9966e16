"""`dynproto set`, and the editing of a file, which `delete` shares."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from dynproto import DynamicMessage, Error, tools
from dynproto.cli._completion import complete_path
from dynproto.cli._input import open_input
from dynproto.cli._options import output_option, path_errors
from dynproto.cli._output import report
from dynproto.cli._raw_display import raw_option, read_typed
from dynproto.cli._reading import Reading, input_options

_Command = TypeVar("_Command", bound=Callable[..., Any])

_in_place_option = click.option("-i", "--in-place", is_flag=True, help="Replace FILE itself.")
_partial_option = click.option(
    "--partial", is_flag=True, help="Allow an edit that leaves a required field unset."
)


def editing_options(command: _Command) -> _Command:
    """Add FILE and the options that `edit_file` takes."""
    for option in (_partial_option, _in_place_option, output_option, raw_option, input_options):
        command = option(command)
    return click.argument("file", required=False)(command)


# A negative number is a value, not an option.
@click.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("path", shell_complete=complete_path)
@click.argument("value")
@editing_options
def command(path: str, value: str, **options: Any) -> None:
    """Set the values at a path, and keep all else as it is.

    VALUE is read by the field's type: a number, true or false, an enum's name, a string as it is,
    or a message or whole list as JSON or text. The result has the form, framing and compression of
    FILE. A path that matches nothing is an error, and on an error no file changes.

    \b
    Examples:
      dynproto set producer_name mine model.onnx --in-place
      dynproto set 'graph.node[?op_type == "Relu"].op_type' Tanh model.onnx -o tanh.onnx
      dynproto set 'opset_import[0]' '{"version": 17}' model.onnx -i
      dynproto set 2.1 -5 unknown.bin -i
    """
    for word in (path, options["file"] or ""):
        if word.startswith("-") and word != "-" and not os.path.exists(word):
            raise click.NoSuchOption(word)

    def edit(message: DynamicMessage, at: tools.Path) -> int:
        try:
            return tools.update(message, at, value, from_text=True)
        except (TypeError, Error) as error:
            raise click.ClickException(f"the value does not suit {path}: {error}") from None

    edit_file(path, edit, "set", **options)


def edit_file(
    path: str,
    edit: Callable[[DynamicMessage, tools.Path], int],
    verb: str,
    *,
    file: str | None,
    output: str | None,
    in_place: bool,
    partial: bool,
    raw: bool,
    **options: Any,
) -> None:
    if in_place and (output is not None or file in (None, "-")):
        raise click.UsageError("--in-place takes a FILE, and no -o.")
    reading, total = Reading(**options), 0
    with open_input(file, reading, is_binary=raw) as source, path_errors():
        descriptor, (parsed,), _ = read_typed([source], reading, [path], raw=raw, is_edited=True)
        at = tools.Path(descriptor, path)
        with source.rewriting(source.name if in_place else output) as write:
            # Nothing is written until something matches, so that a failure sends no output.
            waiting: list[DynamicMessage | bytes] = []
            for message, data in parsed:
                was_complete = not partial and message.IsInitialized()
                count = edit(message, at)
                if count and was_complete and (missing := message.FindInitializationErrors()):
                    raise click.ClickException(
                        f"that leaves the required field {missing[0]} unset; --partial allows it"
                    )
                total += count
                waiting.append(data if source.form == "binary" and not count else message)
                if total or in_place or output not in (None, "-"):
                    for each in waiting:
                        write(each)
                    waiting.clear()
            if not total:
                raise click.ClickException(f"{path} matches nothing in {source.name}")
    report("note", f"{verb} {total:,} value{'s' * (total > 1)}")
