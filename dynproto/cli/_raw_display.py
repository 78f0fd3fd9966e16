"""Bytes with no schema: showing their readings, and working on them by field numbers."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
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
from dynproto._support.recursion import Nested, flatten
from dynproto._support.shortening import LIST_START, LONG_LIST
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
_INFERRED_NAME = re.compile(r'"(?:[^"\\]++|\\.)*+"|\b[Ff]ield(\d+)')
_NUMBERED_PATH = re.compile(r"\$?\.{0,2}\d")

raw_option = click.option("--raw", is_flag=True, help="Use no schema: fields go by their numbers.")


def render_raw(data: bytes, display: Display, max_depth: int, *, one_line: bool) -> str:
    fields = decode(data, max_depth=max_depth)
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
    found = [list(each.sound_records()) for each in sources]
    samples = [record.data for each in found for record in each] or [b""]
    choice = (
        None
        if raw or not wants_numbers
        else tools.choose_type(samples[:_MESSAGES_SAMPLED], reading.pool, is_expected=False)
    )
    if choice is not None and choice.descriptor is not None and choice.is_sure:
        report("note", f"reading {first.name} as {choice.descriptor.full_name}: {choice.reason}")
        cls, is_numbered = GetMessageClass(choice.descriptor), False
    else:
        with working("Inferring the fields"):
            cls, is_numbered = infer(samples, plain=True, keep_order=keep_order), True
    parsed = [((cls.FromString(record.data), record) for record in each) for each in found]
    return Typed(cls.DESCRIPTOR, list(parsed), is_numbered)
