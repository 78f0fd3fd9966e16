"""Serializes records, by the tables that the reader uses."""

from functools import cache
from typing import Any

from dynproto.descriptor._serialized.records import BLOB, NUMBER, NUMBERS, RECORDS, TEXT, Record
from dynproto.wire import VARINT, encode_record, encode_tag, encode_varint

_ALWAYS_WRITTEN = frozenset(("name", "number", "start", "end"))


def write(record: Record) -> bytes:
    """Return the attributes that were set on `record`, in order of field number."""
    parts = []
    for number, (name, kind, _) in record.SLOTS.items():
        value = getattr(record, name, None)
        if not value and (
            value is None or (name not in _ALWAYS_WRITTEN and _is_default(record, name))
        ):
            continue
        if kind == TEXT:
            parts.append(_text(number, value))
        elif kind == NUMBER:
            parts.append(_number(number, value))
        elif kind == BLOB:
            parts.append(encode_record(number, value))
        elif kind == RECORDS:
            parts += [encode_record(number, write(child)) for child in value]
        else:
            encode = _number if kind == NUMBERS else _text
            parts += [encode(number, item) for item in value]
    return b"".join(parts)


def _is_default(record: Any, name: str) -> bool:
    """Whether an attribute that is zero or empty is also that in a new record."""
    return getattr(_blank(record.__class__), name, None) is not None


@cache
def _blank(record_class: Any) -> Any:
    return record_class()


def _text(number: int, value: str) -> bytes:
    return encode_record(number, value.encode("utf-8", "surrogateescape"))


def _number(number: int, value: int) -> bytes:
    return encode_tag(number, VARINT) + encode_varint(value)
