"""One level of many messages, sorted into a column for each tag.

This is the only code of inference that runs for every record, so it is compiled. It indexes
`bytes` with bounds checked, and trusts nothing that it is given.
"""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from dynproto import wire

# Compiled, these are C integers.
_VARINT, _FIXED64, _DELIMITED = wire.VARINT, wire.FIXED64, wire.LENGTH_DELIMITED
_START_GROUP, _END_GROUP, _FIXED32 = wire.START_GROUP, wire.END_GROUP, wire.FIXED32

# The first distinct numbers of a column are kept, and then one now and again.
_FIRST_NUMBERS = 256
_MOST_NUMBERS = 512
_STRIDE = 251


class Column:
    """The records of one tag. `instances` counts the messages with any, and `most` those in one.

    Numbers are summed up. A payload or group has its bounds, and the index of its message.
    """

    def __init__(self) -> None:
        self.count = self.instances = self.most = self.zeros = self._run = 0
        self.largest = 0
        self.numbers: set[int] = set()
        self.starts, self.ends, self.owners = array("I"), array("I"), array("I")
        self._owner = -1

    def _meet(self, owner: int) -> int:
        if owner != self._owner:
            self._owner, self._run = owner, 0
            self.instances += 1
        self._run += 1
        self.count += 1
        self.most = max(self.most, self._run)
        return 0

    def _add_number(self, number: int) -> int:
        self.zeros += number == 0
        self.largest = max(self.largest, number)
        kept = len(self.numbers)
        if kept < _FIRST_NUMBERS or (kept < _MOST_NUMBERS and self.count % _STRIDE == 0):
            self.numbers.add(number)
        return 0


class Level(NamedTuple):
    """`inexact` counts the messages that an encoder would not write as they are."""

    columns: dict[int, Column]
    instances: int
    inexact: int


class _Reader:
    """Reads as `wire.read_record` does, but makes no object. False means malformed."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = self.end = self.payload = self.payload_end = 0
        self.value = self.tag = 0
        self.is_padded = False

    def varint(self, most_bytes: int) -> bool:
        value = shift = 0
        while self.position < self.end and shift < 7 * most_bytes:
            byte = self.data[self.position]
            self.position += 1
            if byte < 0x80:
                if (shift and not byte) or (shift == 63 and byte > 1):
                    self.is_padded = True
                self.value = value | (byte & 1 if shift == 63 else byte) << shift
                return True
            value |= (byte & 0x7F) << shift
            shift += 7
        return False

    def token(self) -> bool:
        if not self.varint(5) or self.value < 8 or self.value >> 32:
            return False
        self.tag = self.value
        wire_type = self.tag & 7
        if wire_type == _VARINT:
            return self.varint(10)
        if wire_type > _FIXED32 or (wire_type == _DELIMITED and not self.varint(5)):
            return False
        size = 8 if wire_type == _FIXED64 else 4 if wire_type == _FIXED32 else 0
        if wire_type == _DELIMITED:
            size = self.value
        if size > self.end - self.position:
            return False
        self.payload = self.position
        self.position = self.payload_end = self.payload + size
        if wire_type != _DELIMITED:
            self.value = 0
            for at in range(size):
                byte = self.data[self.payload + at]
                self.value |= byte << 8 * at
        return True

    def record(self, depth_left: int) -> bool:
        if not self.token() or self.tag & 7 == _END_GROUP:
            return False
        if self.tag & 7 != _START_GROUP:
            return True
        tag, payload, before = self.tag, self.position, self.position
        open_tags = [tag]
        while open_tags:
            before = self.position
            if len(open_tags) > depth_left or not self.token():
                return False
            if self.tag & 7 == _START_GROUP:
                open_tags.append(self.tag)
            elif self.tag & 7 == _END_GROUP and open_tags.pop() != self.tag - 1:
                return False
        self.tag, self.payload, self.payload_end = tag, payload, before
        return True


def scan(
    data: bytes, starts: Iterable[int], ends: Iterable[int], depth_left: int, most_tags: int
) -> Level | None:
    """Return None if one of the spans is no message, or they have more tags than that."""
    reader, column = _Reader(data), Column()
    columns: dict[int, Column] = {}
    owner = inexact = 0
    for start, end in zip(starts, ends, strict=True):
        reader.position, reader.end, reader.is_padded = start, end, False
        previous, is_exact = 0, True
        while reader.position < reader.end:
            if not reader.record(depth_left):
                return None
            tag = reader.tag
            if tag != previous:
                is_exact = is_exact and tag >> 3 > previous >> 3
                previous = tag
                if tag not in columns:
                    if len(columns) >= most_tags:
                        return None
                    columns[tag] = Column()
                column = columns[tag]
            column._meet(owner)
            if tag & 7 == _DELIMITED or tag & 7 == _START_GROUP:
                column.starts.append(reader.payload)
                column.ends.append(reader.payload_end)
                column.owners.append(owner)
            else:
                column._add_number(reader.value)
        inexact += reader.is_padded or not is_exact
        owner += 1
    return Level(columns, owner, inexact)


def has_distinct_keys(
    data: bytes, starts: Iterable[int], ends: Iterable[int], owners: Iterable[int]
) -> bool:
    """Tell whether no two spans of one owner start with the same record."""
    reader, previous = _Reader(data), -1
    seen: set[bytes] = set()
    for start, end, owner in zip(starts, ends, owners, strict=True):
        if owner != previous:
            seen.clear()
            previous = owner
        reader.position, reader.end = start, end
        if not reader.token():
            return False
        key = data[start : reader.position]
        if key in seen:
            return False
        seen.add(key)
    return True
