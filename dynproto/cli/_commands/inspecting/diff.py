"""`dynproto diff`."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, zip_longest
from typing import Any

import click

from dynproto import Descriptor, DynamicMessage, FieldDescriptor, tools
from dynproto.cli._completion import complete_path
from dynproto.cli._display import Display
from dynproto.cli._input import ByType, Input, open_input
from dynproto.cli._options import full_option, output_option, path_errors
from dynproto.cli._output import FINDING, check_name, open_output
from dynproto.cli._progress import with_progress
from dynproto.cli._raw_display import NumberedDisplay, by_numbers, raw_option, read_records
from dynproto.cli._reading import Reading, input_options
from dynproto.records import Record
from dynproto.tools import Difference

_Read = tuple[DynamicMessage, Record]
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
    check_name(output, "a report")
    reading = Reading(**options)
    differs = False
    with (
        open_input(left, reading, is_binary=raw) as old,
        open_input(right, reading, is_binary=raw) as new,
        open_output(output, paged=True) as out,
        path_errors(),
    ):
        _, parsed, is_numbered = read_records([old, new], reading, raw=raw, keep_order=True)
        display = (NumberedDisplay if is_numbered else Display)(out, "text", full=full)
        pairs = zip_longest(parsed[0], parsed[1])
        is_mixed = old.has_own_types or new.has_own_types
        comparer = _Comparer(ignore, dict(key.rsplit("=", 1) for key in keys), tolerance, is_mixed)
        lines = chain(
            _lines(pairs, comparer, display, is_stream=old.is_stream or new.is_stream),
            () if reading.type_name else _tombstone_lines(old, new),
        )
        for line in with_progress("Comparing", lines, old, out):
            out.write_text(line, lambda text: click.style(text[:-1], fg=_COLOURS[text[0]]) + "\n")
            differs = True
    display.report_omissions()
    if differs:
        sys.exit(FINDING)


class _Comparer:
    """Applies the options to two messages. Among several types, a path applies where it fits."""

    def __init__(
        self, ignore: tuple[str, ...], keys: dict[str, str], tolerance: float, is_mixed: bool
    ) -> None:
        self._ignore, self._keys, self._tolerance = ignore, keys, tolerance
        self._paths = {
            text: ByType(partial(_path, text), None, is_mixed=True)
            for text in (*ignore, *keys)
            if is_mixed
        }

    def differences(self, left: DynamicMessage, right: DynamicMessage) -> list[Difference]:
        unfit = {text for text, path in self._paths.items() if path.of(left) is None}
        ignore = [text for text in self._ignore if text not in unfit]
        keys = {text: key for text, key in self._keys.items() if text not in unfit}
        return list(tools.diff(left, right, ignore, keys, self._tolerance))

    def finish(self) -> None:
        for path in self._paths.values():
            path.finish()


def _path(text: str, descriptor: Descriptor) -> tools.Path:
    return tools.Path(descriptor, text)


def _lines(
    pairs: Iterable[tuple[_Read | None, _Read | None]],
    comparer: _Comparer,
    display: Display,
    *,
    is_stream: bool,
) -> Iterator[str]:
    for index, (old, new) in enumerate(pairs):
        place = f"[{index}]"
        if old and new and old[1].topic and new[1].topic and old[1].topic != new[1].topic:
            topics = Difference(f"{place}.(topic)", "changed", old[1].topic, new[1].topic)
            yield _line(topics, None, display)
        pair = old and new and tools.as_one_version(old[0], new[0])
        if not pair:
            if old:
                yield _line(Difference(place, "removed", old[0], None), None, display)
            if new:
                yield _line(Difference(place, "added", None, new[0]), None, display)
            continue
        for each in comparer.differences(*pair):
            field = _field_at(pair[0].DESCRIPTOR, _INDEX.sub("[0]", each.path))
            yield _line(
                each._replace(path=f"{place}.{each.path}") if is_stream else each, field, display
            )
    comparer.finish()


def _tombstone_lines(old: Input, new: Input) -> Iterator[str]:
    for mark, ours, theirs in (("-", old, new), ("+", new, old)):
        for number in sorted({*ours.tombstones} - {*theirs.tombstones}):
            yield f"{mark} a tombstone, as record {number}\n"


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
