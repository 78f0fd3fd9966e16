"""`dynproto diff`."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import click

from dynproto import Descriptor, DynamicMessage, FieldDescriptor, tools
from dynproto.cli._completion import complete_path
from dynproto.cli._display import Display
from dynproto.cli._input import open_input
from dynproto.cli._options import full_option, output_option, path_errors
from dynproto.cli._output import FINDING, open_output
from dynproto.cli._progress import with_progress
from dynproto.cli._raw_display import NumberedDisplay, by_numbers, raw_option, read_typed
from dynproto.cli._reading import Reading, input_options
from dynproto.tools import Difference

_MARKS = {"added": "+", "removed": "-", "changed": "~"}
_COLOURS = {"+": "green", "-": "red", "~": "yellow"}
_WIDEST_VALUE = 200
_LONG_VALUE = 80
_EXCERPT = 12
# Places that differ only in an index have one type.
_INDEX = re.compile(r"\[\d+\]")


@click.command("diff")
@click.argument("left")
@click.argument("right")
@input_options
@raw_option
@click.option(
    "--ignore",
    multiple=True,
    metavar="PATH",
    shell_complete=complete_path,
    help="Leave out a path. Repeatable.",
)
@click.option(
    "--key",
    "keys",
    multiple=True,
    metavar="PATH=FIELD",
    help="Match the elements of a list by a field, in any order. Repeatable.",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    default=0.0,
    metavar="NUMBER",
    help="Take floats this close for equal.",
)
@full_option
@output_option
def command(
    left: str,
    right: str,
    raw: bool,
    ignore: tuple[str, ...],
    keys: tuple[str, ...],
    tolerance: float,
    full: bool,
    output: str | None,
    **options: Any,
) -> None:
    """Show how two messages differ: + added, - removed, ~ changed.

    The files may be in different formats. The exit status is 0 if they are equal, 1 if they
    differ, and 2 on trouble. On a terminal, two long values are shown where they differ.

    \b
    Examples:
      dynproto diff old.onnx new.onnx
      dynproto diff old.onnx new.onnx --key graph.node=name --tolerance 1e-6
    """
    if left == right == "-":
        raise click.UsageError("Only one of the files can be stdin.")
    if not all("=" in key for key in keys):
        raise click.UsageError("--key takes PATH=FIELD, such as graph.node=name.")
    rules = ignore, dict(key.rsplit("=", 1) for key in keys), tolerance
    reading = Reading(**options)
    differs = False
    with (
        open_input(left, reading, is_binary=raw) as old,
        open_input(right, reading, is_binary=raw) as new,
        open_output(output, paged=True) as out,
        path_errors(),
    ):
        _, parsed, is_numbered = read_typed([old, new], reading, raw=raw)
        display = (NumberedDisplay if is_numbered else Display)(out, "text", full=full)
        pairs = zip_longest((each for each, _ in parsed[0]), (each for each, _ in parsed[1]))
        lines = _lines(pairs, rules, display, is_stream=old.is_stream or new.is_stream)
        for line in with_progress("Comparing", lines, old, out):
            out.write_text(line, lambda text: click.style(text[:-1], fg=_COLOURS[text[0]]) + "\n")
            differs = True
    display.report_omissions()
    if differs:
        sys.exit(FINDING)


def _lines(
    pairs: Iterable[tuple[DynamicMessage | None, DynamicMessage | None]],
    rules: Any,
    display: Display,
    *,
    is_stream: bool,
) -> Iterator[str]:
    for index, (left, right) in enumerate(pairs):
        if left is None or right is None:
            kind: Any = "added" if left is None else "removed"
            yield _line(Difference(f"[{index}]", kind, left, right), None, display)
            continue
        for each in tools.diff(left, right, *rules):
            field = _field_at(left.DESCRIPTOR, _INDEX.sub("[0]", each.path))
            yield _line(
                each._replace(path=f"[{index}].{each.path}") if is_stream else each, field, display
            )


@lru_cache
def _field_at(descriptor: Descriptor, path: str) -> FieldDescriptor | None:
    return tools.Path(descriptor, path).field


def _line(difference: Difference, field: FieldDescriptor | None, display: Display) -> str:
    path, kind, left, right = difference
    path = by_numbers(path) if isinstance(display, NumberedDisplay) else path
    is_text = isinstance(left, str | bytes) and type(left) is type(right)
    if is_text and display.shortens and max(len(left), len(right)) > _LONG_VALUE:
        display.was_shortened = True
        return f"~ {path}: {_excerpts(left, right, display)}\n"
    values = [display.literal(side, field) for side in (left, right) if side is not None]
    if display.shortens and kind != "changed" and len(values[0]) > _WIDEST_VALUE:
        values[0], display.was_shortened = f"{values[0][:_WIDEST_VALUE]}...", True
    return f"{_MARKS[kind]} {path}: {' -> '.join(values)}\n"


def _excerpts(left: Any, right: Any, display: Display) -> str:
    """Say where two long values differ, and show that place in each."""
    found = tools.mismatch(left, right)
    assert found is not None
    unit = "bytes" if isinstance(left, bytes) else "characters"
    if found.differing is None:
        summary = f"{len(left):,} {unit} became {len(right):,}, and differ from"
    else:
        verb = "differs, at" if found.differing == 1 else "differ, from"
        summary = f"{found.differing:,} of {len(left):,} {unit} {verb}"
    # Text is read with what leads up to it, but bytes are counted from the offset.
    start = found.offset if unit == "bytes" else max(0, found.offset - _EXCERPT)
    stop = found.offset + (_EXCERPT if unit == "bytes" else 2 * _EXCERPT)
    excerpts = (
        "..." * bool(start) + display.literal(side[start:stop], None) + "..." * (stop < len(side))
        for side in (left, right)
    )
    return f"{summary} offset {found.offset:,}: {' -> '.join(excerpts)}"
