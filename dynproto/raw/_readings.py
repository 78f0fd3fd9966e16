"""Reading bytes with no schema. The wire does not say what a value is, so each has readings."""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from dynproto import DecodeError, wire
from dynproto._support.floats import shortest_float32
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.raw._arguments import as_bytes
from dynproto.wire import FIXED_WIDTHS, Record, as_text, is_everyday_float, is_well_formed

# A packed list is never the first reading, so its start is enough.
_PACKED_VALUES = 12
_SHORT_PAYLOAD = 16


class Reading(NamedTuple):
    """The value of a "message" or "group" is a list of RawField, and of "packed..." of numbers."""

    kind: str
    value: Any
    is_partial: bool = False


class RawField(NamedTuple):
    """`likeliest` holds all of the record's content; `others` are the other ways to take it."""

    number: int
    likeliest: Reading
    others: list[Reading]


def decode(data: bytes, *, max_depth: int = DEFAULT_DEPTH) -> list[RawField]:
    """Return the fields of well-formed bytes. What lies deeper than DEFAULT_DEPTH stays bytes."""
    data = as_bytes(data)
    return [_field(data, record, 1) for record in wire.read_records(data, max_depth=max_depth)]


def _field(data: bytes, record: Record, depth: int) -> RawField:
    if record.wire_type == wire.VARINT:
        readings = [Reading("varint", record.value), *_as_negative(record.value, 64)]
    elif record.wire_type in FIXED_WIDTHS:
        readings = _as_fixed(data, record)
    elif record.wire_type == wire.START_GROUP and _can_open(data, record, depth):
        readings = [Reading("group", _content(data, record, depth))]
    else:
        readings = _as_payload(data, record, depth)
    return RawField(record.number, readings[0], readings[1:])


def _can_open(data: bytes, record: Record, depth: int) -> bool:
    return depth <= DEFAULT_DEPTH and is_well_formed(data, record.payload_start, record.payload_end)


def _content(data: bytes, record: Record, depth: int) -> list[RawField]:
    records = wire.read_records(data, record.payload_start, record.payload_end)
    return [_field(data, inner, depth + 1) for inner in records]


def _as_negative(value: int, bits: int) -> list[Reading]:
    return [Reading("signed", value - 2**bits)] if value >> bits - 1 else []


def _as_fixed(data: bytes, record: Record) -> list[Reading]:
    bits = 8 * FIXED_WIDTHS[record.wire_type]
    (real,) = _floats(data[record.payload_start : record.end], record.wire_type)
    others = [Reading("unsigned", record.value), *_as_negative(record.value, bits)]
    place = 0 if is_everyday_float(real) else len(others)
    others.insert(place, Reading("float" if bits == 32 else "double", real))
    return [Reading(f"fixed{bits}", record.value), *others]


def _as_payload(data: bytes, record: Record, depth: int) -> list[Reading]:
    start, end = record.payload_start, record.payload_end
    text = as_text(data, start, end)
    if start == end or not _can_open(data, record, depth):
        if text is not None:
            return [Reading("text", text)]
        return [Reading("bytes", data[start:end]), *_as_packed(data, start, end)]
    message = Reading("message", _content(data, record, depth))
    if text is not None:
        # Text seldom starts with a line end or tab, and those are the tags of field 1.
        both = [Reading("text", text), message]
        return both[::-1] if text[0] in "\t\n\r" else both
    is_doubtful = _may_be_chance(message.value, end - start)
    return [message, *(_as_packed(data, start, end) if is_doubtful else ())]


def _may_be_chance(fields: list[RawField], size: int) -> bool:
    """Writers put fields in order, and a list of numbers is unlikely to contain a string."""
    if any(field.likeliest.kind == "text" and field.likeliest.value for field in fields):
        return False
    return size <= _SHORT_PAYLOAD or any(a.number > b.number for a, b in pairwise(fields))


def _floats(payload: bytes, wire_type: int) -> list[float]:
    if wire_type == wire.FIXED32:
        return [shortest_float32(value) for (value,) in struct.iter_unpack("<f", payload)]
    return [value for (value,) in struct.iter_unpack("<d", payload)]


def _as_packed(data: bytes, start: int, end: int) -> Iterator[Reading]:
    for kind, wire_type in (("packed floats", wire.FIXED32), ("packed doubles", wire.FIXED64)):
        width = FIXED_WIDTHS[wire_type]
        if (end - start) % width == 0:
            stop = min(end, start + width * _PACKED_VALUES)
            reals = _floats(data[start:stop], wire_type)
            if any(reals) and all(map(is_everyday_float, reals)):
                yield Reading(kind, reals, stop < end)
    if data[end - 1] < 0x80:
        numbers: list[int] = []
        try:
            while start < end and len(numbers) < _PACKED_VALUES:
                value, start = wire.read_varint(data, start, end)
                numbers.append(value - 2**64 if value >> 63 else value)
        except DecodeError:
            return
        yield Reading("packed", numbers, start < end)
