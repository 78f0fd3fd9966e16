"""The one table-driven reader that turns serialized descriptors into records."""

from typing import Any, TypeVar

from dynproto._support.errors import DecodeError
from dynproto.descriptor._constants import MAX_NESTING, TOO_DEEPLY_NESTED
from dynproto.descriptor._serialized.records import (
    BLOB,
    NUMBER,
    NUMBERS,
    RECORDS,
    TEXT,
    TEXTS,
    Record,
)
from dynproto.wire import LENGTH_DELIMITED, VARINT, read_record, read_varint

_Record = TypeVar("_Record", bound=Record)

# Below the innermost message lie an enum and its values.
_MAX_DEPTH = MAX_NESTING + 2


def read(record_class: type[_Record], data: bytes | None) -> _Record:
    """Return the record in `data`, skipping unknown fields. Bad bytes raise DecodeError."""
    if not data:
        return record_class()
    record: _Record = _read(record_class, bytes(data), 0, len(data), 0)
    return record


def _read(record_class: Any, data: bytes, position: int, end: int, depth: int) -> Any:
    if depth > _MAX_DEPTH:
        raise DecodeError(TOO_DEEPLY_NESTED, position)
    record = record_class()
    values = record.__dict__
    slots = record_class.SLOTS
    while position < end:
        # Nearly every record has a one-byte tag, then a one-byte value or length.
        tag = data[position]
        start = position + 2
        value: Any = data[position + 1] if start <= end else 0x80
        wire_type = tag & 7
        stop = start + value if wire_type else start
        if 8 <= tag < 0x80 and value < 0x80 and not tag & 5 and stop <= end:
            number = tag >> 3
            position = stop
        else:
            number, wire_type, value, _, start, stop, position = read_record(data, position, end)
            value = _as_int32(value)
        slot = slots.get(number)
        if slot is None:
            continue
        name, kind, child_class = slot
        if wire_type == VARINT and kind == NUMBER:
            values[name] = value
        elif wire_type != LENGTH_DELIMITED:
            if wire_type == VARINT and kind == NUMBERS:
                values.setdefault(name, []).append(value)
        elif kind == TEXT:
            # A proto2 default or a comment need not be UTF-8, and must survive.
            values[name] = data[start:stop].decode("utf-8", "surrogateescape")
        elif kind == RECORDS:
            values.setdefault(name, []).append(_read(child_class, data, start, stop, depth + 1))
        else:
            _store_payload(values, name, kind, data, start, stop)
    return record


def _store_payload(
    values: dict[str, Any], name: str, kind: int, data: bytes, start: int, stop: int
) -> None:
    if kind == BLOB and name not in values:
        values[name] = data[start:stop]
    elif kind == BLOB:
        # A message that occurs again is merged. Growing a bytearray keeps that linear.
        if isinstance(values[name], bytes):
            values[name] = bytearray(values[name])
        values[name] += data[start:stop]
    elif kind == TEXTS:
        values.setdefault(name, []).append(data[start:stop].decode("utf-8", "surrogateescape"))
    elif kind == NUMBERS:
        numbers = values.setdefault(name, [])
        while start < stop:
            value, start = read_varint(data, start, stop)
            numbers.append(_as_int32(value))


def _as_int32(value: int) -> int:
    return (value + 2**31) % 2**32 - 2**31
