"""The tree of columns for a message type. It knows nothing of pyarrow."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from dynproto import Descriptor, FieldDescriptor
from dynproto._support.unknown import UNKNOWN_KEY

UNKNOWN_COLUMN, ERROR_COLUMN = UNKNOWN_KEY, "(error)"
# What can be known of a record beside its message. Its column is named in parentheses.
META = ("file", "number", "topic", "log_time", "publish_time", "sequence")
# The metadata of a column that comes from the names of folders.
PARTITION_MARK = {b"dynproto.partition": b"true"}
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
MOST_COLUMNS = 100_000
# A message is up to three levels in Arrow's file format, which reads 64.
DEEPEST = 20
_DIGITS = bytes.maketrans(b"\0\1", b"01")

# By column: its length, a bit for each row unless none is null, 32-bit offsets, and the values,
# which for bools are bits.
Buffers = list[tuple[int, Any | None, Any, Any]]


class Kind(IntEnum):
    SCALAR = 0
    STRUCT = 1
    LIST = 2
    MAP = 3
    # The other forms of a message.
    SERIALIZED = 4
    JSON = 5
    EMPTY = 6
    WRAPPER = 7
    TIMESTAMP = 8
    DURATION = 9
    # A message's unknown fields.
    UNKNOWN = 10


_WELL_KNOWN = {
    "Timestamp": Kind.TIMESTAMP,
    "Duration": Kind.DURATION,
    **dict.fromkeys(("Struct", "Value", "ListValue"), Kind.JSON),
    **dict.fromkeys(("", "Any", "FieldMask"), Kind.STRUCT),
}


@dataclass(eq=False)
class Column:
    """A list has one child, and a map two. `index` numbers the columns of a tree from 0."""

    name: str
    kind: Kind
    source: FieldDescriptor | None
    is_nullable: bool
    children: "list[Column]" = field(default_factory=list)
    # Where a message's own unknown fields are gathered. It is no column of the result.
    unknown: "Column | None" = None
    # If not, an UNKNOWN column may go without the records whose numbers the type does not declare.
    takes_all: bool = True
    index: int = 0
    _sealed: "list[Column] | None" = field(default=None, repr=False)

    @property
    def scalar(self) -> FieldDescriptor | None:
        """The field whose values it holds as they are, if there is one."""
        if self.kind is Kind.WRAPPER and self.source and self.source.message_type:
            return self.source.message_type.fields_by_number[1]
        return self.source if self.kind is Kind.SCALAR else None

    def walk(self) -> "list[Column]":
        """Return it and all the columns below it, each before its own."""
        if self._sealed:
            return self._sealed
        below = [each for child in self.children for each in child.walk()]
        return [self, *below, self.unknown] if self.unknown else [self, *below]

    def seal(self) -> "list[Column]":
        """Number the columns of a tree that will not change again, and return them."""
        self._sealed = self.walk()
        for place, column in enumerate(self._sealed):
            column.index = place
        return self._sealed

    def prune(self, wanted: "Wanted") -> None:
        """Drop the columns below it that are not wanted. The others stay as they are."""
        if wanted.is_whole:
            return
        if self.kind is not Kind.STRUCT:
            for child in self.children[-1:]:
                child.prune(wanted)
            return
        inside = wanted.inside
        self.children = [child for child in self.children if child.source in inside]
        for child in self.children:
            child.prune(inside[child.source])  # type: ignore[index]


@dataclass
class Wanted:
    """Which fields of a message to read: those in `inside` and, if `is_whole`, all the others."""

    is_whole: bool = False
    inside: "dict[FieldDescriptor, Wanted]" = field(default_factory=dict)

    def follow(self, route: Iterable[FieldDescriptor]) -> "Wanted":
        wanted = self
        for source in route:
            wanted = wanted.inside.setdefault(source, Wanted())
        return wanted


def packed_bits(flags: bytes | bytearray) -> bytes:
    """Turn bytes of 0 and 1 into Arrow's bits."""
    digits = flags[::-1].translate(_DIGITS) or b"0"
    return int(digits, 2).to_bytes((len(flags) + 7) // 8, "little")


def column_name(source: FieldDescriptor) -> str:
    return f"({source.full_name})" if source.is_extension else source.name


def is_read_whole(source: FieldDescriptor) -> bool:
    """Tell whether its messages are one value each, as a time is, unless a path goes inside."""
    held = (source.map_value or source).message_type
    return held is not None and _WELL_KNOWN.get(held.well_known_name) is not Kind.STRUCT


def shows_null_rows(fields: Iterable[FieldDescriptor]) -> bool:
    """Tell whether one of them is null only where the whole row is."""
    return not all(each.has_presence for each in fields)


class Planner:
    """Unknown fields are gathered if `sees_unknown`, and all of them if `takes_all`."""

    def __init__(self, *, unroll: int, sees_unknown: bool, takes_all: bool) -> None:
        self._unroll = unroll
        self._sees_unknown = sees_unknown
        self._takes_all = takes_all
        self.count = 0

    def root(self, descriptor: Descriptor, wanted: Wanted) -> Column:
        return self._fill(self._new("", Kind.STRUCT, None, True), descriptor, wanted, ())

    def _new(self, name: str, kind: Kind, source: FieldDescriptor | None, nullable: bool) -> Column:
        self.count += 1
        if self.count > MOST_COLUMNS:
            raise ValueError(f"the type has over {MOST_COLUMNS:,} columns; pick some with columns=")
        return Column(name, kind, source, nullable)

    def _with_unknown(self, column: Column, wanted: Wanted) -> Column:
        if self._sees_unknown:
            column.unknown = Column(UNKNOWN_COLUMN, Kind.UNKNOWN, None, False)
            column.unknown.takes_all = self._takes_all and wanted.is_whole
        return column

    def _fill(
        self, column: Column, held: Descriptor, wanted: Wanted, above: tuple[Descriptor, ...]
    ) -> Column:
        for source in held.all_fields:
            if source in wanted.inside:
                # What is asked for by name starts afresh, even inside its own type.
                inner = wanted.inside[source]
                inner = Wanted(inner.is_whole or wanted.is_whole, inner.inside)
                column.children.append(self._field(source, inner, ()))
            elif wanted.is_whole:
                column.children.append(self._field(source, Wanted(True), (*above, held)))
        return self._with_unknown(column, wanted)

    def _field(
        self, source: FieldDescriptor, wanted: Wanted, above: tuple[Descriptor, ...]
    ) -> Column:
        name = column_name(source)
        if not source.is_repeated:
            return self._value(name, source, source.has_presence, wanted, above)
        column = self._new(name, Kind.MAP if source.is_map else Kind.LIST, source, False)
        for part in filter(None, (source.map_key, source.map_value) if source.is_map else [source]):
            column.children.append(self._value(name, part, False, wanted, above))
        return column

    def _value(
        self,
        name: str,
        source: FieldDescriptor,
        nullable: bool,
        wanted: Wanted,
        above: tuple[Descriptor, ...],
    ) -> Column:
        held = source.message_type
        if held is None:
            return self._new(name, Kind.SCALAR, source, nullable)
        kind = Kind.STRUCT if wanted.inside else _WELL_KNOWN.get(held.well_known_name, Kind.WRAPPER)
        if kind is Kind.JSON:
            return self._new(name, kind, source, nullable)
        if kind is not Kind.STRUCT:
            return self._with_unknown(self._new(name, kind, source, nullable), wanted)
        if held.is_placeholder or above.count(held) > self._unroll or len(above) >= DEEPEST:
            return self._new(name, Kind.SERIALIZED, source, nullable)
        column = self._fill(self._new(name, kind, source, nullable), held, wanted, above)
        if not column.children:
            column.kind = Kind.EMPTY
        return column
