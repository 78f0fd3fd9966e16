"""Fills the buffers of a tree of columns from a batch of records. It has a native twin."""

from array import array
from collections.abc import Callable
from struct import Struct
from typing import Any

from dynproto import DecodeError, Descriptor, FieldDescriptor, GetMessageClass
from dynproto._support.floats import pack_float32
from dynproto._support.limits import DEPTH_CEILING
from dynproto.arrow._columns import Buffers, Column, Kind, packed_bits
from dynproto.reflection._core.cursor import read_level

_CODES = {
    FieldDescriptor.CPPTYPE_INT32: Struct("i"),
    FieldDescriptor.CPPTYPE_ENUM: Struct("i"),
    FieldDescriptor.CPPTYPE_INT64: Struct("q"),
    FieldDescriptor.CPPTYPE_UINT32: Struct("I"),
    FieldDescriptor.CPPTYPE_UINT64: Struct("Q"),
    FieldDescriptor.CPPTYPE_DOUBLE: Struct("d"),
    FieldDescriptor.CPPTYPE_FLOAT: Struct("f"),
    FieldDescriptor.CPPTYPE_BOOL: Struct("B"),
}
_BILLION = 10**9


def build(
    descriptor: Descriptor,
    root: Column,
    data: bytes,
    starts: bytes,
    ends: bytes,
    depth_limit: int,
    ticks_per_second: int,
    allocate: Callable[[int], Any],
) -> tuple[Buffers, dict[int, int], bool, bool]:
    """Read the records between `starts` and `ends`, which hold 64-bit offsets into `data`.

    Return the buffers, in memory from `allocate`; the faulty records, each with the index of the
    first column that cannot hold its value, or 0 if it does not parse; whether a time lost digits;
    and whether serialized messages are as the encoder would write them.
    """
    builder = _Builder(root, ticks_per_second)
    message_class = GetMessageClass(descriptor)
    bounds = list(zip(array("q", starts), array("q", ends), strict=True))
    for builder.record, (start, end) in enumerate(bounds):
        try:
            message = message_class.FromString(data[start:end], max_recursion_depth=depth_limit)
        except DecodeError:
            builder.faults[builder.record] = 0
        else:
            builder.add(root, builder.record, message)
    builder.finish(root, len(bounds))
    buffers = [store.buffers(allocate) for store in builder.stores]
    return buffers, builder.faults, builder.has_rounded, True


class _Store:
    def __init__(self, column: Column) -> None:
        self.is_set, self.offsets, self.values = bytearray(), array("i", [0]), bytearray()
        self.is_nullable = column.is_nullable
        self.scalar: Any = column.scalar
        self.width = {Kind.TIMESTAMP: 8, Kind.DURATION: 8, Kind.EMPTY: 1}.get(column.kind, 0)
        if self.scalar is not None and self.scalar.cpp_type in _CODES:
            self.width = _CODES[self.scalar.cpp_type].size
        self.has_offsets = not self.width and column.kind is not Kind.STRUCT

    def pad(self, length: int) -> None:
        """Add unset rows, which are zero or empty."""
        missing = length - len(self.is_set)
        self.is_set += bytes(missing)
        self.values += bytes(missing * self.width)
        if self.has_offsets:
            self.offsets += self.offsets[-1:] * missing

    def put(self, content: bytes) -> None:
        self.values += content
        if self.has_offsets:
            self.offsets.append(len(self.values))

    def buffers(self, allocate: Callable[[int], Any]) -> tuple[int, Any | None, Any, Any]:
        def copied(content: bytes | bytearray) -> Any:
            memory = allocate(len(content))
            if content:
                memoryview(memory).cast("B")[:] = content
            return memory

        has_nulls = self.is_nullable and 0 in self.is_set
        return (
            len(self.is_set),
            copied(packed_bits(self.is_set)) if has_nulls else None,
            copied(self.offsets.tobytes()),
            copied(packed_bits(self.values) if self.width == 1 else self.values),
        )


class _Builder:
    def __init__(self, root: Column, ticks_per_second: int) -> None:
        self.stores = [_Store(column) for column in root.walk()]
        self._children = [{c.source: c for c in column.children} for column in root.walk()]
        self._ticks = ticks_per_second
        self.faults: dict[int, int] = {}
        self.has_rounded = False
        self.record = 0

    def finish(self, column: Column, length: int) -> None:
        store = self.stores[column.index]
        store.pad(length)
        for child in column.children:
            self.finish(child, store.offsets[-1] if store.has_offsets else length)
        if column.unknown:
            self.finish(column.unknown, length)

    def add(self, column: Column, row: int, value: Any) -> None:
        store, kind = self.stores[column.index], column.kind
        store.pad(row)
        store.is_set.append(1)
        if kind in (Kind.LIST, Kind.MAP):
            first = store.offsets[-1]
            for place, parts in enumerate(value.items() if kind is Kind.MAP else zip(value), first):
                for child, part in zip(column.children, parts, strict=True):
                    self.add(child, place, part)
            store.offsets.append(first + len(value))
        elif kind is Kind.SCALAR:
            store.put(self._scalar(column, value))
        elif kind is Kind.UNKNOWN:
            store.put(value)
        elif kind in (Kind.SERIALIZED, Kind.JSON):
            store.put(value.SerializePartialToString(max_recursion_depth=DEPTH_CEILING))
        else:
            self._message(column, row, value)

    def _message(self, column: Column, row: int, message: Any) -> None:
        store, children = self.stores[column.index], self._children[column.index]
        fields, unknown = read_level(message)
        held = {field.number: content for field, content in fields}
        for field, content in fields:
            if field.descriptor in children:
                self.add(children[field.descriptor], row, content)
        if unknown and column.unknown:
            self.add(column.unknown, row, unknown)
        if column.kind is Kind.WRAPPER:
            store.put(self._scalar(column, held.get(1, store.scalar.default_value)))
        elif column.kind is Kind.EMPTY:
            store.put(b"\x01")
        elif column.kind is not Kind.STRUCT:
            ticks = self._time(column, held.get(1, 0), held.get(2, 0))
            store.put(_CODES[FieldDescriptor.CPPTYPE_INT64].pack(ticks))

    def _scalar(self, column: Column, value: Any) -> bytes:
        source = self.stores[column.index].scalar
        if source.type == FieldDescriptor.TYPE_FLOAT:
            return pack_float32(value)
        if source.cpp_type in _CODES:
            return _CODES[source.cpp_type].pack(value)
        if source.type == FieldDescriptor.TYPE_STRING and isinstance(value, bytes):
            self.faults.setdefault(self.record, column.index)
            return b""
        return value.encode() if isinstance(value, str) else bytes(value)

    def _time(self, column: Column, seconds: int, nanos: int) -> int:
        is_valid = nanos >= 0 if column.kind is Kind.TIMESTAMP else seconds * nanos >= 0
        fraction, rest = divmod(abs(nanos), _BILLION // self._ticks)
        ticks = seconds * self._ticks + (fraction if nanos >= 0 else -fraction)
        if is_valid and abs(nanos) < _BILLION and abs(seconds) < (2**63 - 1) // self._ticks:
            self.has_rounded |= rest != 0
            return ticks
        self.faults.setdefault(self.record, column.index)
        return 0
