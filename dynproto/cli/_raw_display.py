"""Bytes with no schema: the likeliest reading of each field, and the others beside it."""

import json
from collections.abc import Iterable
from math import isfinite
from typing import Any

from dynproto._support.recursion import Nested, flatten
from dynproto._support.shortening import LIST_START, LONG_LIST
from dynproto.cli._display import Display
from dynproto.raw import RawField, Reading, decode

_NESTED = ("message", "group")
_LONGEST_ASIDE = 80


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
