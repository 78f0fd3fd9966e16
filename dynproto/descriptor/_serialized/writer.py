"""Serializes records, by the tables that the reader uses."""

from functools import cache
from typing import Any

from dynproto.descriptor._serialized.records import BLOB, NUMBER, NUMBERS, RECORDS, TEXT
from dynproto.wire import LENGTH_DELIMITED, VARINT, encode_tag, encode_varint

_ALWAYS_WRITTEN = ("name", "number", "start", "end")


def write(record: Any) -> bytes:
    """Return the attributes that were set on `record`, in order of field number."""
    parts: list[bytes] = []
    for name, kind, tag, keeps_zero in _plan(record.__class__):
        value = getattr(record, name, None)
        if not value and (value is None or not keeps_zero):
            continue
        if kind == TEXT:
            data = value.encode("utf-8", "surrogateescape")
            parts += (tag, encode_varint(len(data)), data)
        elif kind == NUMBER:
            parts += (tag, encode_varint(value))
        elif kind == BLOB:
            parts += (tag, encode_varint(len(value)), value)
        elif kind == NUMBERS:
            parts += [tag + encode_varint(number) for number in value]
        else:
            for item in value:
                data = write(item) if kind == RECORDS else item.encode("utf-8", "surrogateescape")
                parts += (tag, encode_varint(len(data)), data)
    return b"".join(parts)


@cache
def _plan(record_class: Any) -> list[tuple[str, int, bytes, bool]]:
    """Return each attribute's name, kind and tag, and whether it is written when zero or empty."""
    blank = record_class()
    return [
        (
            name,
            kind,
            encode_tag(number, VARINT if kind in (NUMBER, NUMBERS) else LENGTH_DELIMITED),
            name in _ALWAYS_WRITTEN or getattr(blank, name, None) is None,
        )
        for number, (name, kind, _) in record_class.SLOTS.items()
    ]
