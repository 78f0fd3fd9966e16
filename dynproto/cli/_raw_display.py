"""Bytes with no schema: showing their readings, and working on them by field numbers."""

import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from math import isfinite
from typing import Any, NamedTuple

import click

from dynproto import (
    Descriptor,
    DynamicMessage,
    FieldDescriptor,
    GetMessageClass,
    default_pool,
    tools,
)
from dynproto._support.limits import LIST_START, LONG_LIST
from dynproto._support.recursion import Nested, flatten
from dynproto.cli._display import Display
from dynproto.cli._input import Input
from dynproto.cli._output import report
from dynproto.cli._progress import working
from dynproto.cli._reading import Reading as Options
from dynproto.raw import RawField, Reading, decode, infer
from dynproto.records import Record

_NESTED = ("message", "group")
_LONGEST_ASIDE = 80
_MESSAGES_SAMPLED = 8
_PART_SIZE = 1 << 26
_COST_OF_HOLDING = 256
_INFERRED_NAME = re.compile(r'"(?:[^"\\]++|\\.)*+"|\b[Ff]ield(\d+)')
_NUMBERED_PATH = re.compile(r"\$?\.{0,2}\d")

raw_option = click.option("--raw", is_flag=True, help="Use no schema: fields go by their numbers.")


def render_raw(data: bytes, display: Display, max_depth: int, *, one_line: bool) -> str:
    fields = decode(data, max_recursion_depth=max_depth)
    if display.form == "text":
        return "".join(flatten(_lines(fields, (), set(), display)))
    listed = display.shortened([_as_json(field) for field in fields])
    return json.dumps(listed, indent=None if one_line else 2, ensure_ascii=False) + "\n"


def _lines(
    fields: Iterable[RawField], path: tuple[int, ...], seen: set[tuple[int, ...]], display: Display
) -> "Nested[str]":
    """The other readings of a path stand beside its first value."""
    pad = "  " * len(path)
    for number, likeliest, others in fields:
        here = (*path, number)
        shown = () if here in seen else others
        seen.add(here)
        asides = ", ".join(f"{other.kind} {_aside(other, display)}" for other in shown)
        comment = f"  # or {asides}" if asides else ""
        if likeliest.kind not in _NESTED:
            yield f"{pad}{number}: {_value(likeliest, display)}{comment}\n"
        elif _is_slight(likeliest.value):
            yield f"{pad}{number} {_value(likeliest, display)}{comment}\n"
        else:
            yield f"{pad}{number} {{{comment}\n"
            yield _lines(likeliest.value, here, seen, display)
            yield f"{pad}}}\n"


def _is_slight(fields: list[RawField]) -> bool:
    return len(fields) <= 1 and not any(
        field.others or field.likeliest.kind in _NESTED for field in fields
    )


def _aside(reading: Reading, display: Display) -> str:
    text = _value(reading, display)
    return text if len(text) <= _LONGEST_ASIDE else f"{text[:_LONGEST_ASIDE]}..."


def _value(reading: Reading, display: Display) -> str:
    if reading.kind in _NESTED:
        parts = [
            f"{number}{' ' if inner.kind in _NESTED else ': '}{_value(inner, display)} "
            for number, inner, _ in reading.value
        ]
        return f"{{ {''.join(parts)}}}"
    if reading.kind in ("fixed32", "fixed64"):
        return f"0x{reading.value:0{int(reading.kind[-2:]) // 4}x}"
    if isinstance(reading.value, list) and display.shortens and len(reading.value) > LONG_LIST:
        display.was_shortened = True
        reading = Reading(reading.kind, reading.value[:LIST_START], is_partial=True)
    text = display.literal(reading.value, None)
    return f"{text[:-1]}, ...]" if reading.is_partial else text


def _as_json(field: RawField, *, with_others: bool = True) -> dict[str, Any]:
    """Only the likeliest readings list their rivals, which keeps the output linear in the input."""
    described = {"field": field.number} | _reading_as_json(field.likeliest, with_others)
    if with_others and field.others:
        described["or"] = [_reading_as_json(other, False) for other in field.others]
    return described


def _reading_as_json(reading: Reading, with_others: bool) -> dict[str, Any]:
    kind, value, is_partial = reading
    if kind in _NESTED:
        value = [_as_json(field, with_others=with_others) for field in value]
    elif kind == "bytes":
        kind, value = "hex", value.hex()
    else:
        value = list(map(_number, value)) if isinstance(value, list) else _number(value)
    return {kind: [*value, "..."] if is_partial else value}


def _number(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, float) and not isfinite(value) else value


def by_numbers(text: str) -> str:
    """Spell the fields of an inferred type by their numbers, in a path or in text format."""
    return _INFERRED_NAME.sub(lambda found: found[1] or found[0], text)


class NumberedDisplay(Display):
    """Shows the messages of an inferred type. Their JSON has the numbers already."""

    def message(self, message: DynamicMessage) -> str:
        return by_numbers(super().message(message))

    def literal(self, value: Any, field: FieldDescriptor | None) -> str:
        return by_numbers(super().literal(value, field))


class Typed(NamedTuple):
    """For each input its messages, and their type, or the first where records name their own."""

    descriptor: Descriptor
    parsed: list[Iterator[tuple[DynamicMessage, Record]]]
    is_numbered: bool = False


def read_records(
    sources: Sequence[Input],
    reading: Options,
    paths: Sequence[str] = (),
    *,
    raw: bool,
    keep_order: bool = False,
) -> Typed:
    """Read inputs as the type that is named or that fits; failing that, by their field numbers."""
    first = next((each for each in sources if each.has_own_types), None)
    first = first or next((each for each in sources if each.form == "binary"), sources[0])
    is_open = not (reading.schemas or reading.type_name or first.has_own_types)
    # Numbers would be misread through a type that is only a guess.
    wants_numbers = (
        is_open and first.form == "binary" and paths and all(map(_NUMBERED_PATH.match, paths))
    )
    if not (raw or wants_numbers):
        descriptor = first.find_type()
        if descriptor is None and first.has_own_types:
            descriptor = default_pool.FindMessageTypeByName("google.protobuf.Empty")
        if descriptor is not None:
            return Typed(descriptor, [each.typed_records(descriptor) for each in sources])
        report("note", f"no type fits {first.name}, so its fields go by their numbers")
    for each in sources:
        if each.form != "binary":
            raise click.UsageError(f"{each.name} is {each.form}, so it needs --type.")
    numbered = _Numbered(sources, keep_order=keep_order)
    if wants_numbers and not raw:
        choice = tools.choose_type(numbered.samples()[:_MESSAGES_SAMPLED], reading.pool)
        if choice.descriptor is not None and choice.is_sure:
            name = choice.descriptor.full_name
            report("note", f"reading {first.name} as {name}: {choice.reason}")
            numbered.known = GetMessageClass(choice.descriptor)
    parsed = [numbered.messages(place) for place in range(len(sources))]
    return Typed(numbered.message_class().DESCRIPTOR, parsed, numbered.known is None)


class _Numbered:
    """Reads inputs side by side, a part at a time, and infers one type for each part.

    So memory does not grow with a stream, and no record is read by a type that has not seen it.
    """

    def __init__(self, sources: Sequence[Input], *, keep_order: bool) -> None:
        self.known: Any = None
        self._keeps_order = keep_order
        self._rows = zip_longest(*(each.sound_records() for each in sources))
        self._waiting: list[deque[Record]] = [deque() for _ in sources]
        self._inferred: Any = None
        self._read_part()

    def samples(self) -> list[bytes]:
        return [record.data for queue in self._waiting for record in queue] or [b""]

    def message_class(self) -> Any:
        if self.known is None and self._inferred is None:
            with working("Inferring the fields"):
                self._inferred = infer(self.samples(), plain=True, keep_order=self._keeps_order)
        return self.known or self._inferred

    def messages(self, place: int) -> Iterator[tuple[DynamicMessage, Record]]:
        """The iterators of several inputs must be advanced in turn."""
        queue = self._waiting[place]
        while queue or (not any(self._waiting) and self._read_part() and queue):
            parse = self.message_class().FromString
            record = queue.popleft()
            yield parse(record.data), record

    def _read_part(self) -> bool:
        size = 0
        for row in self._rows:
            for queue, record in zip(self._waiting, row, strict=True):
                if record is not None:
                    queue.append(record)
                    size += len(record.data) + _COST_OF_HOLDING
            if size >= _PART_SIZE:
                break
        if size:
            self._inferred = None
        return size > 0
