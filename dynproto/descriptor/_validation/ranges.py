# cython: nonecheck=True
"""Reserved and extension ranges, which must not overlap each other or what is declared."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter

from dynproto.descriptor._constants import MAX_INT32
from dynproto.descriptor._descriptors import Descriptor, EnumDescriptor, EnumValueDescriptor
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._linking.declaring import MAX_NAME_LENGTH
from dynproto.descriptor._serialized.records import RangeRecord

_FIRST = attrgetter("first")


class Span:
    """A range of numbers, with both ends in it."""

    def __init__(self, first: int, last: int, kind: str, record: RangeRecord) -> None:
        self.first = first
        self.last = last
        self.kind = kind
        self.record = record

    def __str__(self) -> str:
        return f"the {self.kind} range {self.first} to {self.last}"


class Spans:
    """Ranges in order, so that looking a number up stays quick however many there are."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.ordered = sorted(spans, key=_FIRST)
        self._firsts = list(map(_FIRST, self.ordered))
        # Ranges may overlap, so each place has the one that reaches furthest so far.
        self._furthest: list[Span] = []
        furthest = None
        for span in self.ordered:
            if furthest is None or span.last > furthest.last:
                furthest = span
            self._furthest.append(furthest)

    def holding(self, number: int) -> Span | None:
        position = bisect_right(self._firsts, number)
        if not position:
            return None
        span = self._furthest[position - 1]
        return span if number <= span.last else None


def half_open(records: Sequence[RangeRecord], kind: str) -> list[Span]:
    return [Span(record.start, record.end - 1, kind, record) for record in records]


def check_reservations(
    owner: Descriptor | EnumDescriptor,
    members: Sequence[FieldDescriptor | EnumValueDescriptor],
    ranges: Sequence[Span],
) -> None:
    """Check that ranges and reserved names are sound, and that no member uses them."""
    for span in ranges:
        if span.last < span.first:
            raise Fault(f"{span} ends before it starts", owner.full_name, span.record, "number")
    spans = Spans(ranges)
    for earlier, later in pairwise(spans.ordered):
        if later.first <= earlier.last:
            raise Fault(f"{later} overlaps {earlier}", owner.full_name, later.record, "number")
    names = set()
    for name in owner._record.reserved_name:
        if len(name) > MAX_NAME_LENGTH:
            raise owner._fault(f"a reserved name is longer than {MAX_NAME_LENGTH} characters")
        if name in names:
            raise owner._fault(f"the name {name!r} is reserved twice")
        names.add(name)
    lowest = spans.ordered[0].first if ranges else MAX_INT32 + 1
    for member in members:
        number = member.number
        holder = spans.holding(number) if number >= lowest else None
        if holder is not None:
            raise member._fault(f"number {member.number} is in {holder}", "number")
        if names and member.name in names:
            raise member._fault(f"the name {member.name!r} is reserved")
