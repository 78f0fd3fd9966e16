"""The text from a message's values, one level at a time."""

import re
from typing import Any

from dynproto import FieldDescriptor as Field
from dynproto._support.float32 import round_to_float32
from dynproto._support.recursion import Nested, flatten
from dynproto.dropin._google import MAJOR_VERSION

_ESCAPES = {code: f"\\{code:03o}" for code in (*range(32), *range(127, 256))} | {
    ord(character): f"\\{letter}"
    for character, letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True)
}
_TEXT_ESCAPES = {code: escape for code, escape in _ESCAPES.items() if code < 128} | {
    0xDC00 + code: _ESCAPES[code] for code in range(128, 256)
}
# protobuf 5 leaves quotes and backslashes in bytes as they are, and sorts keys with their signs.
IS_OLD = MAJOR_VERSION == 5
_BYTE_ESCAPES = _ESCAPES | {ord(each): each for each in "\"'\\"} if IS_OLD else _ESCAPES
_INVERTED = bytes(range(255, -1, -1))
_NEEDS_ESCAPE = re.compile("[\0-\x1f\x7f\"'\\\\]").search


def write_by_levels(message: Any) -> str:
    return "".join(flatten(_lines(message, "")))


def _lines(message: Any, pad: str) -> "Nested[str]":
    for field, value in sorted(message.ListFields(), key=lambda pair: pair[0].is_extension):
        if field.is_map:
            for key in sorted(value, key=map_order):
                yield f"{pad}{field.name} {{\n"
                yield _field(field.map_key, [key], pad + "  ")
                yield _field(field.map_value, [value[key]], pad + "  ")
                yield f"{pad}}}\n"
        else:
            yield _field(field, value if field.is_repeated else [value], pad)


def _field(field: Any, values: Any, pad: str) -> "Nested[str]":
    name = f"[{field.full_name}]" if field.is_extension else field.name
    for value in values:
        if field.message_type is None:
            yield f"{pad}{name}: {_scalar(field, value)}\n"
        else:
            yield f"{pad}{name} {{\n"
            yield _lines(value, pad + "  ")
            yield f"{pad}}}\n"


def map_order(key: Any) -> Any:
    """Numbers ascend as if unsigned. Strings descend, but each comes before its continuations."""
    if isinstance(key, int):
        return key if IS_OLD else key % 2**64
    return (key.encode() if isinstance(key, str) else key).translate(_INVERTED)


def _scalar(field: Any, value: Any) -> str:
    if field.type == Field.TYPE_BYTES:
        return f'"{value.decode("latin-1").translate(_BYTE_ESCAPES)}"'
    if field.type == Field.TYPE_STRING:
        if isinstance(value, bytes):
            return f'"{value.decode(errors="surrogateescape").translate(_TEXT_ESCAPES)}"'
        return f'"{value.translate(_TEXT_ESCAPES) if _NEEDS_ESCAPE(value) else value}"'
    if field.type == Field.TYPE_BOOL:
        return "true" if value else "false"
    if field.type == Field.TYPE_DOUBLE:
        short = f"{value:.15g}"
        return short if float(short) == value else f"{value:.17g}"
    if field.type == Field.TYPE_FLOAT:
        short = f"{value:.6g}"
        return short if round_to_float32(float(short)) == value else f"{value:.9g}"
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        return str(field.enum_type.values_by_number[value].name)
    return str(value)
