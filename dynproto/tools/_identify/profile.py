"""What a payload looks like without a schema: its field numbers and samples of their values.

A profile is made once, level by level as asked, and then any number of types are weighed
against it at a cost that does not depend on the payload's size.
"""

import struct
from codecs import utf_8_decode
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from dynproto import DecodeError, wire
from dynproto.wire import (
    CONTROL_BYTE,
    FIXED_WIDTHS,
    Record,
    as_text,
    cut_off_record,
    is_everyday_float,
    runs_out,
)

Span: TypeAlias = tuple[int, int]

_SAMPLES = 48
_RECORDS_PER_LEVEL = 100_000
_BYTES_SAMPLED = 256
_MOST_SLOTS = 256
_MOST_DECODED = 1 << 16


class Profile:
    """The records of several messages that stand at the same place.

    `may_be_cut` says that the last span can stop short, because the data does.
    """

    def __init__(self, data: bytes, spans: Sequence[Span], *, may_be_cut: bool = True) -> None:
        self.instances = len(spans)
        self.size = sum(end - start for start, end in spans)
        self.is_damaged = self.is_cut_off = False
        self._may_be_cut = may_be_cut
        self._partial: Record | None = None
        # By field number and wire type.
        self.slots: dict[tuple[int, int], Slot] = {}
        for start, end in spans:
            by_key: dict[tuple[int, int], list[Record]] = defaultdict(list)
            for record in self._read(data, start, end, _RECORDS_PER_LEVEL // len(spans)):
                by_key[record.number, record.wire_type].append(record)
            for key, records in by_key.items():
                if key not in self.slots and len(self.slots) < _MOST_SLOTS:
                    self.slots[key] = Slot(data, *key)
                if slot := self.slots.get(key):
                    slot.instances += 1
                    slot.repeats |= len(records) > 1
                    slot.samples += records
        for slot in self.slots.values():
            slot.size = sum(record.end - record.start for record in slot.samples)
            slot.has_partial = slot.samples[-1] is self._partial
            slot.samples = slot.samples[:: -(len(slot.samples) // _SAMPLES + 1)][::-1]

    def _read(self, data: bytes, start: int, end: int, most: int) -> list[Record]:
        records: list[Record] = []
        try:
            while start < end and len(records) < most:
                records.append(wire.read_record(data, start, end))
                start = records[-1].end
        except DecodeError:
            if self._may_be_cut and end == len(data) and runs_out(data, start):
                self.is_cut_off, self._partial = True, cut_off_record(data, start, end)
                records += filter(None, [self._partial])
            else:
                self.is_damaged = True
        return records


class Slot:
    """The records of one field number and wire type. `instances` counts the messages with any."""

    def __init__(self, data: bytes, number: int, wire_type: int) -> None:
        self._data = data
        self.number = number
        self.wire_type = wire_type
        self.instances = 0
        self.size = 0
        self.repeats = self.has_partial = False
        self.samples: list[Record] = []

    @cached_property
    def content(self) -> Profile:
        """The payloads read as messages."""
        spans = [(record.payload_start, record.payload_end) for record in self.samples]
        return Profile(self._data, spans, may_be_cut=self.has_partial)

    @cached_property
    def _spans(self) -> list[Span]:
        """The payloads that are whole."""
        whole = self.samples[:-1] if self.has_partial else self.samples
        return [(record.payload_start, record.payload_end) for record in whole]

    @cached_property
    def longest(self) -> int:
        return max((end - start for start, end in self._spans), default=0)

    @cached_property
    def is_text(self) -> bool:
        if self.has_partial:
            start, end = self.samples[-1].payload_start, self.samples[-1].payload_end
            if CONTROL_BYTE.search(self._data, start, end):
                return False
        return all(as_text(self._data, start, end) is not None for start, end in self._spans)

    @cached_property
    def is_utf8(self) -> bool:
        try:
            for start, end in self._spans:
                stop = min(end, start + _MOST_DECODED)
                utf_8_decode(self._data[start:stop], None, stop == end)
        except UnicodeDecodeError:
            return False
        return True

    def numbers(self, wire_type: int) -> frozenset[int] | None:
        """Return some of the unsigned values, or None if they cannot be packed ones of the type."""
        if wire_type == self.wire_type:
            return frozenset(record.value for record in self.samples)
        if wire_type == wire.VARINT:
            return self._packed_varints
        return self._packed_fixed[wire_type]

    @cached_property
    def _packed_varints(self) -> frozenset[int] | None:
        values = set()
        for start, end in self._spans:
            if end > start and self._data[end - 1] >= 0x80:
                return None
            position = start
            while position < min(end, start + _BYTES_SAMPLED):
                try:
                    value, position = wire.read_varint(self._data, position, end)
                except DecodeError:
                    return None
                values.add(value)
        return frozenset(values)

    @cached_property
    def _packed_fixed(self) -> dict[int, frozenset[int] | None]:
        return {
            wire_type: None
            if any((end - start) % width for start, end in self._spans)
            else frozenset(
                int.from_bytes(self._data[at : at + width], "little")
                for start, end in self._spans
                for at in range(start, min(end, start + _BYTES_SAMPLED), width)
            )
            for wire_type, width in FIXED_WIDTHS.items()
        }


def look_like_floats(values: frozenset[int], wire_type: int) -> bool:
    """Tell whether most of the bit patterns that are not zero are ordinary floats."""
    width = FIXED_WIDTHS[wire_type]
    code = "<f" if wire_type == wire.FIXED32 else "<d"
    floats = [struct.unpack(code, bits.to_bytes(width, "little"))[0] for bits in values if bits]
    return 2 * sum(map(is_everyday_float, floats)) >= len(floats)
