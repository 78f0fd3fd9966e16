"""One level of many messages, sorted into a column for each tag.

This is the only code of inference that runs for every record, so it is compiled.
"""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from dynproto.wire._checked_reader import CheckedReader

# The first distinct numbers of a column are kept, and then one now and again.
_FIRST_NUMBERS = 256
_MOST_NUMBERS = 512
_STRIDE = 251


class TagColumn:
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

    columns: dict[int, TagColumn]
    instances: int
    inexact: int


def scan_level(
    data: bytes, starts: Iterable[int], ends: Iterable[int], depth_left: int, most_tags: int
) -> Level | None:
    """Return None if one of the spans is no message, or they have more tags than that."""
    reader, column = CheckedReader(data), TagColumn()
    columns: dict[int, TagColumn] = {}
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
                    columns[tag] = TagColumn()
                column = columns[tag]
            column._meet(owner)
            if reader.has_content():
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
    reader, previous = CheckedReader(data), -1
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
