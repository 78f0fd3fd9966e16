"""Tags and the records that they introduce."""

from collections.abc import Iterator
from typing import NamedTuple

from dynproto._support.errors import DecodeError
from dynproto._support.limits import DEFAULT_DEPTH, too_deep_parts
from dynproto.wire._varints import encode_varint, read_varint

VARINT = 0
FIXED64 = 1
LENGTH_DELIMITED = 2
START_GROUP = 3
END_GROUP = 4
FIXED32 = 5

MAX_FIELD_NUMBER = 2**29 - 1
_MAX_PREFIX_BYTES = 5
_FIXED_WIDTHS = {FIXED64: 8, FIXED32: 4}


class Record(NamedTuple):
    """One field on the wire. `data[start:end]` is all of it, tag included.

    `data[payload_start:payload_end]` leaves out the tag, a length prefix and a group's end tag.
    `value` is the unsigned number in a varint or fixed record, and 0 in the others.
    """

    number: int
    wire_type: int
    value: int
    start: int
    payload_start: int
    payload_end: int
    end: int


def read_token(data: bytes, start: int, end: int) -> Record:
    """Read the record at `start`, taking a group's start and end tags as records of their own."""
    try:
        return _read_token(data, start, end)
    except DecodeError as error:
        raise DecodeError(error.reason, start) from None


def _read_token(data: bytes, start: int, end: int) -> Record:
    tag, position = read_varint(data, start, end)
    number, wire_type = tag >> 3, tag & 7
    if position - start > _MAX_PREFIX_BYTES:
        raise DecodeError(f"a tag is longer than {_MAX_PREFIX_BYTES} bytes")
    if not 0 < number <= MAX_FIELD_NUMBER:
        raise DecodeError(f"field number {number} is not between 1 and {MAX_FIELD_NUMBER}")
    if wire_type == VARINT:
        value, after = read_varint(data, position, end)
        return Record(number, wire_type, value, start, position, after, after)
    if wire_type in (START_GROUP, END_GROUP):
        return Record(number, wire_type, 0, start, position, position, position)
    if wire_type == LENGTH_DELIMITED:
        size, payload = read_varint(data, position, end)
        if payload - position > _MAX_PREFIX_BYTES:
            raise DecodeError(f"a length is longer than {_MAX_PREFIX_BYTES} bytes")
    elif wire_type in _FIXED_WIDTHS:
        size, payload = _FIXED_WIDTHS[wire_type], position
    else:
        raise DecodeError(f"wire type {wire_type} does not exist")
    after = payload + size
    if after > end:
        raise DecodeError(f"truncated: field {number} needs {size} bytes, {end - payload} remain")
    value = 0 if wire_type == LENGTH_DELIMITED else int.from_bytes(data[payload:after], "little")
    return Record(number, wire_type, value, start, payload, after, after)


def read_record(data: bytes, start: int, end: int, max_depth: int = DEFAULT_DEPTH) -> Record:
    """Read the record at `start`; a group is read whole, to at most `max_depth` levels."""
    first = token = read_token(data, start, end)
    open_groups: list[Record] = []
    while True:
        if token.wire_type == START_GROUP:
            if len(open_groups) >= max_depth:
                reason, hint = too_deep_parts(max_depth)
                raise DecodeError(reason, token.start, hint=hint)
            open_groups.append(token)
        elif token.wire_type == END_GROUP and (
            not open_groups or open_groups.pop().number != token.number
        ):
            raise DecodeError(f"the end of group {token.number} matches no start", token.start)
        if not open_groups:
            return (
                first if token is first else first._replace(payload_end=token.start, end=token.end)
            )
        if token.end == end:
            unclosed = open_groups[-1]
            raise DecodeError(f"group {unclosed.number} is never closed", unclosed.start)
        token = read_token(data, token.end, end)


def read_records(
    data: bytes, start: int = 0, end: int | None = None, max_depth: int = DEFAULT_DEPTH
) -> Iterator[Record]:
    """Yield one level of records. Those before a fault are yielded, then DecodeError is raised."""
    end = len(data) if end is None else end
    while start < end:
        record = read_record(data, start, end, max_depth)
        yield record
        start = record.end


def encode_tag(number: int, wire_type: int) -> bytes:
    return encode_varint(number << 3 | wire_type)


def encode_record(number: int, payload: bytes) -> bytes:
    """Return a length-delimited record."""
    return encode_tag(number, LENGTH_DELIMITED) + encode_varint(len(payload)) + payload
