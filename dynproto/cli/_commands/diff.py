"""`dynproto diff`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

import click

from dynproto import DynamicMessage
from dynproto.cli._display import Display
from dynproto.cli._input import Reading, open_input
from dynproto.cli._options import full_option, input_options, output_option, path_errors
from dynproto.cli._output import FINDING, open_output
from dynproto.cli._progress import with_progress
from dynproto.tools._diff.comparing import Difference, Typed, typed_differences

_MARKS = {"added": "+", "removed": "-", "changed": "~"}
_COLOURS = {"+": "green", "-": "red", "~": "yellow"}
_WIDEST_VALUE = 200


@click.command("diff")
@click.argument("left")
@click.argument("right")
@input_options
@click.option("--ignore", multiple=True, metavar="PATH", help="Leave out a path. Repeatable.")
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
    ignore: tuple[str, ...],
    keys: tuple[str, ...],
    tolerance: float,
    full: bool,
    output: str | None,
    **options: Any,
) -> None:
    """Show how two messages differ: + added, - removed, ~ changed.

    The files may be in different formats. The exit status is 0 if they are equal, 1 if they
    differ, and 2 on trouble.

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
        open_input(left, reading) as old,
        open_input(right, reading) as new,
        open_output(output) as out,
        path_errors(),
    ):
        descriptor = (new if old.form != new.form == "binary" else old).require_type()
        display = Display(out, "text", full=full)
        pairs = zip_longest(old.messages(descriptor), new.messages(descriptor))
        lines = (_line(each, display) for each in _differences(pairs, rules, reading.delimited))
        for line in with_progress("Comparing", lines, old, out):
            out.write_text(line, lambda text: click.style(text[:-1], fg=_COLOURS[text[0]]) + "\n")
            differs = True
    display.report_omissions()
    if differs:
        sys.exit(FINDING)


def _differences(
    pairs: Iterable[tuple[DynamicMessage | None, DynamicMessage | None]], rules: Any, numbered: bool
) -> Iterator[Typed]:
    for index, (left, right) in enumerate(pairs):
        if left is None or right is None:
            yield (
                Difference(f"[{index}]", "added" if left is None else "removed", left, right),
                None,
            )
            continue
        for each, field in typed_differences(left, right, *rules):
            yield each._replace(path=f"[{index}].{each.path}") if numbered else each, field


def _line(typed: Typed, display: Display) -> str:
    difference, field = typed
    values = []
    for side in (difference.left, difference.right):
        if side is not None:
            values.append(display.literal(side, field))
            if (
                display.shortens
                and len(values[-1]) > _WIDEST_VALUE
                and difference.kind != "changed"
            ):
                values[-1], display.was_shortened = f"{values[-1][:_WIDEST_VALUE]}...", True
    return f"{_MARKS[difference.kind]} {difference.path}: {' -> '.join(values)}\n"
