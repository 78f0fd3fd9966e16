"""What bytes look like, for code that reads them without a schema or after damage."""

import re
from collections import Counter

from dynproto._support.errors import DecodeError
from dynproto.wire._records import (
    END_GROUP,
    FIXED32,
    FIXED64,
    LENGTH_DELIMITED,
    MAX_FIELD_NUMBER,
    START_GROUP,
    Record,
    read_records,
    read_token,
)
from dynproto.wire._varints import read_varint

FIXED_WIDTHS = {FIXED32: 4, FIXED64: 8}
CONTROL_BYTE = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f\x7f]")


class OpenRecord:
    """A message or group that a walk is inside. `record` is None for the outermost.

    `seen` counts the records met in it so far, by number and wire type.
    """

    def __init__(self, record: Record | None, end: int) -> None:
        self.record = record
        self.end = end
        self.seen: Counter[tuple[int, int]] = Counter()


def walk_to(data: bytes, offset: int, levels: list[OpenRecord], position: int = 0) -> int:
    """Move to `offset`, or to an earlier fault, and return where that is.

    `levels` starts with the records around `position`, and ends with those around the result.
    """
    while position < offset:
        level = levels[-1]
        try:
            token = read_token(data, position, level.end)
        except DecodeError:
            break
        if token.wire_type == END_GROUP:
            if level.record is None or level.record[:2] != (token.number, START_GROUP):
                break
            levels.pop()
        else:
            level.seen[token.number, token.wire_type] += 1
        position = token.end
        if token.wire_type == START_GROUP or offset < token.end:
            is_group = token.wire_type == START_GROUP
            levels.append(OpenRecord(token, level.end if is_group else token.end))
            position = token.payload_start
    return position


def cut_off_record(data: bytes, start: int, end: int) -> Record | None:
    """Return what there is of a length-delimited record that claims to run past `end`."""
    try:
        tag, position = read_varint(data, start, end)
        size, position = read_varint(data, position, end)
    except DecodeError:
        return None
    number = tag >> 3
    is_delimited = tag & 7 == LENGTH_DELIMITED and 0 < number <= MAX_FIELD_NUMBER
    if is_delimited and position + size > end:
        return Record(number, LENGTH_DELIMITED, 0, start, position, end, end)
    return None


def runs_out(data: bytes, position: int) -> bool:
    """Tell whether the record at `position` is sound as far as the data goes."""
    if cut_off_record(data, position, len(data)):
        return True
    try:
        read_token(data, position, len(data))
    except DecodeError:
        # Zeros finish any number that was cut short.
        tail = data[position : position + 32]
        try:
            return read_token(tail + bytes(8), 0, len(tail) + 8).end > len(tail) > 0
        except DecodeError:
            return False
    return False


def is_well_formed(data: bytes, start: int = 0, end: int | None = None) -> bool:
    """Tell whether the bytes are a series of whole records."""
    try:
        for _ in read_records(data, start, end):
            pass
    except DecodeError:
        return False
    return True


def as_text(data: bytes, start: int, end: int) -> str | None:
    """Return the bytes as a string if they are UTF-8 with no controls but tabs and line ends."""
    if CONTROL_BYTE.search(data, start, end):
        return None
    try:
        return data[start:end].decode()
    except UnicodeDecodeError:
        return None


def is_everyday_float(value: float) -> bool:
    """Most bit patterns that are not meant as floats give a tiny or an enormous one."""
    return value == 0 or 1e-12 < abs(value) < 1e15
