"""Rewrites a serialized message as other bytes that every parser must read as the same message."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any

from dynproto import Descriptor
from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.recursion import Steps, run_steps
from dynproto.fuzz._generation.choices import Choices
from dynproto.wire import (
    END_GROUP,
    FIXED32,
    FIXED64,
    FIXED_WIDTHS,
    LENGTH_DELIMITED,
    START_GROUP,
    VARINT,
    Record,
    encode_varint,
    read_records,
    read_varint,
)

_LONGEST_PREFIX = 5
_LONGEST_VALUE = 10
_UNKNOWN = 0  # no field has this number


class Liberty(Enum):
    """What the wire format leaves to the writer."""

    ORDER = auto()  # of fields, of map entries, and of key and value
    PACKING = auto()  # packed or not, in any number of runs
    SPLITTING = auto()  # a child in several parts, which are merged
    PADDING = auto()  # varints longer than they need be
    OVERWRITING = auto()  # an earlier scalar, oneof case or map entry that a later one replaces
    DEFAULTS = auto()  # a zero written without presence, or left out of a map entry


class Rewriter:
    def __init__(self, liberties: frozenset[Liberty], choices: Choices) -> None:
        self._liberties = liberties
        self._choices = choices

    def rewrite(self, descriptor: Any, data: bytes) -> bytes:
        return b"".join(run_steps(self._records(descriptor, data))) if self._liberties else data

    def _takes(self, liberty: Liberty, probability: float = 0.5) -> bool:
        return liberty in self._liberties and self._choices.chance(probability)

    def _records(self, descriptor: Descriptor, data: bytes) -> Steps[list[bytes]]:
        """Each queue holds the records whose order matters: one field's, or the unknown ones."""
        queues: dict[int, list[bytes]] = {}
        known: dict[Any, list[bytes]] = {}
        unknown = []
        fields = {field.number: field for field in descriptor.all_fields}
        for record in read_records(data, max_depth=DEPTH_CEILING):
            field = fields.get(record.number)
            payload = data[record.payload_start : record.payload_end]
            if field is not None and _belongs(field, record, payload):
                is_run = record.wire_type != field.wire_type
                known.setdefault(field, []).extend(_unpack(field, payload) if is_run else [payload])
            else:
                unknown.append(data[record.start : record.end])
        for field, payloads in known.items():
            queues[field.number] = yield self._field(field, payloads)
        for field in descriptor.fields if Liberty.DEFAULTS in self._liberties else ():
            implicit = not (field.has_presence or field.is_repeated or field in known)
            if implicit and self._choices.chance(0.3):
                queues[field.number] = [self._record(field, _zero(field))]
        queues[_UNKNOWN] = unknown
        return self._interleave(list(queues.values()))

    def _interleave(self, queues: list[list[bytes]]) -> list[bytes]:
        turns = [records for queue in queues for records in [iter(queue)] * len(queue)]
        if self._takes(Liberty.ORDER, 0.8):
            self._shuffle(turns)
        return [next(records) for records in turns]

    def _shuffle(self, items: list[Any]) -> None:
        for last in range(len(items) - 1, 0, -1):
            other = self._choices.below(last + 1)
            items[last], items[other] = items[other], items[last]

    def _field(self, field: Any, payloads: list[bytes]) -> Steps[list[bytes]]:
        if field.is_map:
            return (yield from self._map(field, payloads))
        records = []
        if not field.is_repeated and self._takes(Liberty.OVERWRITING, 0.3):
            rival = self._choices.pick(
                field.containing_oneof.fields if field.containing_oneof else [field]
            )
            records.append(self._record(rival, self._decoy(rival)))
        if field.message_type is not None:
            for payload in payloads:
                records += self._child(field, (yield self._records(field.message_type, payload)))
        elif field.is_repeated and field.wire_type != LENGTH_DELIMITED:
            records += self._numbers(field, payloads)
        else:
            records += [self._record(field, payload) for payload in payloads]
        return records

    def _child(self, field: Any, records: list[bytes]) -> Iterator[bytes]:
        while not field.is_repeated and self._takes(Liberty.SPLITTING, 0.45):
            cut = self._choices.below(len(records) + 1)
            yield self._record(field, b"".join(records[:cut]))
            del records[:cut]
        yield self._record(field, b"".join(records))

    def _numbers(self, field: Any, payloads: list[bytes]) -> Iterator[bytes]:
        start = 0
        while start < len(payloads):
            rest = len(payloads) - start
            count = self._choices.below(rest + 1) if self._takes(Liberty.PACKING) else rest
            run = payloads[start : start + count]
            start += count
            if field.is_packed != self._takes(Liberty.PACKING):
                values = b"".join(self._value(field, payload) for payload in run)
                yield self._delimited(field.number, values)
            else:
                yield from (self._record(field, payload) for payload in run)

    def _map(self, field: Any, entries: list[bytes]) -> Steps[list[bytes]]:
        key_field, value_field = field.map_key, field.map_value
        records = []
        if self._takes(Liberty.ORDER):
            self._shuffle(entries)
        for entry in entries:
            parts = {
                record.number: entry[record.payload_start : record.payload_end]
                for record in read_records(entry, max_depth=DEPTH_CEILING)
            }
            key, value = parts.get(1, _zero(key_field)), parts.get(2, _zero(value_field))
            if self._takes(Liberty.OVERWRITING, 0.3):
                decoy = self._record(value_field, self._decoy(value_field))
                records.append(self._delimited(field.number, self._record(key_field, key) + decoy))
            queues = []
            for part, payload in ((key_field, key), (value_field, value)):
                if payload != _zero(part) or not self._takes(Liberty.DEFAULTS):
                    queues.append((yield self._field(part, [payload])))
            records.append(self._delimited(field.number, b"".join(self._interleave(queues))))
        return records

    def _decoy(self, field: Any) -> bytes:
        """Return a legal value that leaves no trace once the true one is read."""
        if field.enum_type is not None and field.enum_type.values:
            return encode_varint(self._choices.pick(field.enum_type.values).number)
        if field.message_type is not None or self._choices.chance(0.3):
            return _zero(field)
        return b"\x01" * max(len(_zero(field)), 1)

    def _record(self, field: Any, payload: bytes) -> bytes:
        wire_type = field.wire_type
        if wire_type == LENGTH_DELIMITED:
            return self._delimited(field.number, payload)
        end = self._prefix(field.number << 3 | END_GROUP) if wire_type == START_GROUP else b""
        return self._prefix(field.number << 3 | wire_type) + self._value(field, payload) + end

    def _delimited(self, number: int, payload: bytes) -> bytes:
        return self._prefix(number << 3 | LENGTH_DELIMITED) + self._prefix(len(payload)) + payload

    def _value(self, field: Any, payload: bytes) -> bytes:
        return self._pad(payload, _LONGEST_VALUE) if field.wire_type == VARINT else payload

    def _prefix(self, value: int) -> bytes:
        return self._pad(encode_varint(value), _LONGEST_PREFIX)

    def _pad(self, varint: bytes, longest: int) -> bytes:
        if len(varint) >= longest or not self._takes(Liberty.PADDING, 0.3):
            return varint
        filler = b"\x80" * self._choices.below(longest - len(varint))
        return varint[:-1] + bytes((varint[-1] | 0x80,)) + filler + b"\0"


def _zero(field: Any) -> bytes:
    wire_type = field.wire_type
    return bytes(1 if wire_type == VARINT else FIXED_WIDTHS.get(wire_type, 0))


def _belongs(field: Any, record: Record, payload: bytes) -> bool:
    """Tell whether a parser gives the record to the field, and not to the unknown fields."""
    wire_type = field.wire_type
    if record.wire_type != wire_type:
        is_packable = field.is_repeated and wire_type in (VARINT, FIXED32, FIXED64)
        return is_packable and record.wire_type == LENGTH_DELIMITED
    if field.enum_type is not None and field.enum_type.is_closed:
        number = (record.value + 2**31) % 2**32 - 2**31
        return number in field.enum_type.values_by_number
    if not field.is_map:
        return True
    parts = field.message_type.fields_by_number
    return all(
        inner.number in parts and _belongs(parts[inner.number], inner, b"")
        for inner in read_records(payload, max_depth=DEPTH_CEILING)
    )


def _unpack(field: Any, payload: bytes) -> Iterator[bytes]:
    width = FIXED_WIDTHS.get(field.wire_type)
    start = 0
    while start < len(payload):
        end = start + width if width else read_varint(payload, start, len(payload))[1]
        yield payload[start:end]
        start = end
