"""Splices for the wire format."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

from dynproto import Descriptor, DynamicMessage, FieldDescriptor, GetMessageClass, wire
from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.recursion import Steps, run_steps
from dynproto.tools._messages import parse_or_none, serialize
from dynproto.tools._rewriting.changes import (
    Change,
    changed_fields,
    is_same,
    pair_elements,
    pair_up,
    unknown_records,
)
from dynproto.tools._rewriting.splices import Splice, in_order
from dynproto.tools._types import accepts, fields_by_number, reachable_types
from dynproto.wire import Record

_Span: TypeAlias = tuple[int, int]


class _Element(NamedTuple):
    """An element of a list: a whole record, or a part of a packed one."""

    record: Record
    start: int
    end: int

    @property
    def is_packed(self) -> bool:
        return self.start != self.record.start


def binary_splices(data: bytes, old: DynamicMessage, new: DynamicMessage) -> list[Splice]:
    """`old` is what `data` parses to."""
    return run_steps(_splices(data, [(0, len(data))], old, new))


def _splices(
    data: bytes, spans: list[_Span], old: DynamicMessage, new: DynamicMessage
) -> Steps[list[Splice]]:
    """A message has several spans where it was written in parts, which a parser merges."""
    start, end = spans[0]
    # What the encoder wrote, it writes again but for the changes. A map's order is not its own.
    if len(spans) == 1 and not _may_hold_maps(old.DESCRIPTOR):
        usual = serialize(old)
        if len(usual) == end - start and data.startswith(usual, start):
            return [Splice(start, end, serialize(new))]
    level = _Level(data, spans, old)
    if not level.change_unknown(unknown_records(old), unknown_records(new)):
        return [Splice(start, end, serialize(new)), *(Splice(*each, b"") for each in spans[1:])]
    for change in changed_fields(old, new):
        yield from level.change(change)
    return in_order(level.splices + level.additions)


@lru_cache(maxsize=256)
def _may_hold_maps(descriptor: Descriptor) -> bool:
    return any(each.is_map_entry for each in reachable_types(descriptor))


class _Level:
    """The records of one message, and the changes to them."""

    def __init__(self, data: bytes, spans: list[_Span], old: DynamicMessage) -> None:
        self._data, self._spans, self._old = data, spans, old
        self.splices: list[Splice] = []
        # They follow whatever is added inside the record that ends where they go.
        self.additions: list[Splice] = []
        self._known: dict[FieldDescriptor, list[Record]] = defaultdict(list)
        self._unknown: list[Record] = []
        self._payloads: dict[Record, Record] = {}  # Those of a MessageSet's items.
        self._keys: dict[Record, Any] = {}
        self._cleared: set[FieldDescriptor] = set()
        fields = fields_by_number(old.DESCRIPTOR)
        for span in spans:
            for record in wire.read_records(data, *span, DEPTH_CEILING):
                field = self._field_of(record, fields)
                (self._unknown if field is None else self._known[field]).append(record)

    def _field_of(
        self, record: Record, fields: dict[int, FieldDescriptor]
    ) -> FieldDescriptor | None:
        descriptor = self._old.DESCRIPTOR
        if descriptor.is_message_set and record[:2] == wire.MESSAGE_SET_ITEM:
            number, payload = wire.read_item(self._data, record)
            if payload is None:
                return None
            self._payloads[record] = payload
            return fields.get(number)
        field = fields.get(record.number)
        if field is None or not accepts(field, record.wire_type):
            return None
        if field.is_map:
            alone = parse_or_none(descriptor, self._data[record.start : record.end])
            assert alone is not None
            for key in alone.GetField(field):
                self._keys[record] = key
                return field
            return None
        return field if record.wire_type != wire.VARINT or _admits(field, record.value) else None

    def change_unknown(self, old: list[bytes], new: list[bytes]) -> bool:
        """Return False if they are not records of their own, as in a packed list of enums."""
        if old == new:
            return True
        if len(old) != len(self._unknown):
            return False
        pairing, records = pair_up(old, new), self._unknown
        self.splices += [
            Splice(records[i].start, records[i].end, new[j]) for i, j in pairing.changed
        ]
        self._remove([records[i] for i in pairing.removed])
        first = records[0].start if records else self._spans[-1][1]
        for after, j, _ in pairing.added:
            self._add(records[after].end if after >= 0 else first, new[j])
        return True

    def change(self, change: Change) -> Steps[None]:
        field, old, new = change
        records = self._known.get(field, [])
        if field.is_map:
            yield from self._change_map(field, old or {}, new or {}, records)
        elif field.is_repeated:
            yield from self._change_list(field, old or [], new or [], records)
        elif old is None or new is None:
            self._set_or_clear(field, new)
        elif field.message_type is not None:
            yield from self._descend(self._since_rival(field, records), old, new)
        else:
            self.splices.append(_revalued(self._data, records[-1], _encoded(field, new)))

    def _set_or_clear(self, field: FieldDescriptor, new: Any) -> None:
        """Records that a later one overrode go too, or they would count again."""
        members = field.containing_oneof.fields if field.containing_oneof else [field]
        records = [record for each in members for record in self._known.get(each, ())]
        if self._cleared.isdisjoint(members):
            self._cleared.add(field)
            self._remove(records)
        if new is not None:
            place = max(each.end for each in records) if records else self._place_for(field)
            self._add(place, _encoded(field, new))

    def _since_rival(self, field: FieldDescriptor, records: list[Record]) -> list[Record]:
        """Return the records that no other member of the field's oneof has replaced."""
        members = field.containing_oneof.fields if field.containing_oneof else []
        rivals = (self._known.get(each) for each in members if each is not field)
        since = max((each[-1].end for each in rivals if each), default=0)
        return [each for each in records if each.start >= since]

    def _descend(self, records: list[Record], old: Any, new: Any) -> Steps[None]:
        holders = [self._payloads.get(each, each) for each in records]
        inner = yield _splices(self._data, list(map(_payload, holders)), old, new)
        self.splices += _enclosed(self._data, holders, inner)

    def _change_list(
        self, field: FieldDescriptor, old: Sequence[Any], new: Sequence[Any], records: list[Record]
    ) -> Steps[None]:
        elements = [each for record in records for each in self._elements(field, record)]
        if not elements:
            place = records[-1].end if records else self._place_for(field)
            self._add(place, _encoded(field, new))
            return
        pairing = pair_elements(field, old, new)
        packed: list[Splice] = []
        for i, j in pairing.changed:
            record, start, end = element = elements[i]
            if field.message_type is not None:
                yield from self._descend([record], old[i], new[j])
            elif element.is_packed:
                packed.append(Splice(start, end, _element(field, new[j], is_packed=True)))
            else:
                self.splices.append(_revalued(self._data, record, _element(field, new[j])))
        for i in pairing.removed:
            _, start, end = element = elements[i]
            (packed if element.is_packed else self.splices).append(Splice(start, end, b""))
        for after, j, moved_from in pairing.added:
            beside = elements[max(after, 0)]
            place = beside.end if after >= 0 else beside.start
            if moved_from is not None and elements[moved_from].is_packed == beside.is_packed:
                content = self._data[elements[moved_from].start : elements[moved_from].end]
            else:
                content = _element(field, new[j], is_packed=beside.is_packed)
            (packed if beside.is_packed else self.additions).append(Splice(place, place, content))
        self.splices += _enclosed(self._data, records, in_order(packed), drops_empty=True)

    def _elements(self, field: FieldDescriptor, record: Record) -> Iterator[_Element]:
        if record.wire_type == field.wire_type:
            yield _Element(record, record.start, record.end)
            return
        start, width = record.payload_start, wire.FIXED_WIDTHS.get(field.wire_type)
        while start < record.end:
            value, end = (
                (0, start + width) if width else wire.read_varint(self._data, start, record.end)
            )
            if _admits(field, value):
                yield _Element(record, start, end)
            start = end

    def _change_map(
        self, field: FieldDescriptor, old: Any, new: Any, records: list[Record]
    ) -> Steps[None]:
        self._remove([each for each in records if self._keys[each] not in new])
        for key, record in {self._keys[each]: each for each in records}.items():
            if key in new and not is_same(old[key], new[key]):
                yield from self._change_entry(field, record, key, old[key], new[key])
        if added := {key: new[key] for key in new if key not in old}:
            place = records[-1].end if records else self._place_for(field)
            self._add(place, _encoded(field, added))

    def _change_entry(
        self, field: FieldDescriptor, entry: Record, key: Any, old: Any, new: Any
    ) -> Steps[None]:
        data, of_value = self._data, field.map_value
        assert of_value is not None
        parts = wire.read_records(data, *_payload(entry), DEPTH_CEILING)
        values = [each for each in parts if each[:2] == (of_value.number, of_value.wire_type)]
        if values and of_value.message_type is not None:
            inner = yield _splices(data, list(map(_payload, values)), old, new)
            inner = _enclosed(data, values, inner)
        else:
            fresh = _encoded(field, {key: new})
            *_, value = wire.read_records(fresh, *_payload(wire.read_record(fresh, 0, len(fresh))))
            content = fresh[value.start :]
            inner = [
                _revalued(data, values[-1], content)
                if values
                else Splice(entry.end, entry.end, content)
            ]
        self.splices += _enclosed(data, [entry], inner)

    @cached_property
    def _ends(self) -> list[tuple[int, int]]:
        return sorted((field.number, records[-1].end) for field, records in self._known.items())

    def _place_for(self, field: FieldDescriptor) -> int:
        """A new field follows the one with the nearest lower number, as an encoder has it."""
        index = bisect_right(self._ends, (field.number, 0))
        return self._ends[index - 1][1] if index else self._spans[0][0]

    def _remove(self, records: list[Record]) -> None:
        self.splices += [Splice(each.start, each.end, b"") for each in records]

    def _add(self, place: int, content: bytes) -> None:
        self.additions.append(Splice(place, place, content))


def _payload(record: Record) -> _Span:
    return record.payload_start, record.payload_end


def _admits(field: FieldDescriptor, varint: int) -> bool:
    """A number that a closed enum lacks is an unknown field."""
    enum = field.enum_type
    number = (varint + 2**31) % 2**32 - 2**31
    return enum is None or not enum.is_closed or number in enum.values_by_number


def _after_tag(data: bytes, start: int = 0) -> int:
    return wire.read_varint(data, start, len(data))[1]


def _encoded(field: FieldDescriptor, value: Any) -> bytes:
    spare = GetMessageClass(field.containing_type)()
    spare.SetField(field, value)
    return serialize(spare)


def _element(field: FieldDescriptor, value: Any, *, is_packed: bool = False) -> bytes:
    data = _encoded(field, [value])
    if field.is_packed:
        content = data[wire.read_record(data, 0, len(data)).payload_start :]
    else:
        content = data[_after_tag(data) :]
    return content if is_packed else wire.encode_tag(field.number, field.wire_type) + content


def _revalued(data: bytes, record: Record, fresh: bytes) -> Splice:
    """Give a record the value of another, and leave its tag as it is spelt."""
    return Splice(_after_tag(data, record.start), record.end, fresh[_after_tag(fresh) :])


def _enclosed(
    data: bytes, records: list[Record], inner: list[Splice], *, drops_empty: bool = False
) -> list[Splice]:
    """Add to the splices inside some records those that mend the records' lengths."""
    starts = [each.payload_start for each in records]
    inside: dict[Record, list[Splice]] = defaultdict(list)
    for splice in inner:
        inside[records[bisect_right(starts, splice.start) - 1]].append(splice)
    result = []
    for record, splices in inside.items():
        growth = sum(len(content) - (end - start) for start, end, content in splices)
        size = record.payload_end - record.payload_start + growth
        if drops_empty and not size:
            result.append(Splice(record.start, record.end, b""))
            continue
        if growth and record.wire_type == wire.LENGTH_DELIMITED:
            length = wire.encode_varint(size)
            result.append(Splice(_after_tag(data, record.start), record.payload_start, length))
        result += splices
    return result
