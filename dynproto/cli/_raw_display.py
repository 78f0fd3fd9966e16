"""Bytes with no schema: the likeliest reading of each field, and the others beside it."""

import json
from collections.abc import Iterable, Iterator
from math import isfinite
from typing import Any

from dynproto.cli._display import Display
from dynproto.raw import RawField, Reading, decode

_NESTED = ("message", "group")
_LONGEST_ASIDE = 80


def render_raw(data: bytes, display: Display, max_depth: int, *, one_line: bool) -> str:
    fields = decode(data, max_depth=max_depth)
    if display.form == "text":
        return "".join(_lines(fields, "", display))
    listed = display.shortened([_as_json(field) for field in fields])
    return json.dumps(listed, indent=None if one_line else 2, ensure_ascii=False) + "\n"


def _lines(fields: Iterable[RawField], pad: str, display: Display) -> Iterator[str]:
    for number, likeliest, others in fields:
        asides = ", ".join(f"{other.kind} {_aside(other, display)}" for other in others)
        comment = f"  # or {asides}" if asides else ""
        if likeliest.kind not in _NESTED:
            yield f"{pad}{number}: {_value(likeliest, display)}{comment}\n"
        elif _is_slight(likeliest.value):
            yield f"{pad}{number} {_value(likeliest, display)}{comment}\n"
        else:
            yield f"{pad}{number} {{{comment}\n"
            yield from _lines(likeliest.value, pad + "  ", display)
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
    elif isinstance(value, float) and not isfinite(value):
        value = json.dumps(value)
    return {kind: [*value, "..."] if is_partial else value}
