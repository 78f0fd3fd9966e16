"""Small payloads that show how a field is read, built without the encoder."""

import struct
from collections.abc import Sequence
from typing import Any

from dynproto import Descriptor, FieldDescriptor, wire
from dynproto._support.limits import DEFAULT_DEPTH

_F = FieldDescriptor
# Each edge of each integer type, after two plain values.
_INTEGERS = (1, 2, -1, 2**31 - 1, -(2**31), 2**32 - 1, 2**32, 2**63 - 1, -(2**63), 2**64 - 1)
_SAMPLES: dict[int, Sequence[Any]] = {
    **dict.fromkeys((_F.TYPE_FLOAT, _F.TYPE_DOUBLE), (1.5, 2.5)),
    _F.TYPE_BOOL: (True, False),
    _F.TYPE_STRING: ("a", "b"),
    _F.TYPE_BYTES: (b"a", b"\xff"),
}
# Required fields can be circular, or double at every level.
_MOST_FIELDS_FILLED = 200


def sample_values(field: FieldDescriptor) -> Sequence[Any]:
    """Return values that span the field's type. For a message that is its bytes."""
    if field.message_type is not None:
        return [required_fields(field.message_type)]
    if field.enum_type is None:
        room = field.integer_range
        return _SAMPLES[field.type] if room is None else [n for n in _INTEGERS if n in room]
    declared = list(dict.fromkeys(member.number for member in field.enum_type.values))
    if field.enum_type.is_closed:
        return declared
    return [*declared, next(number for number in range(1, 2**31) if number not in declared)]


def encode_field(field: FieldDescriptor, *values: Any) -> bytes:
    """Return the records of the values, as a writer with this schema makes them."""
    wire_type, number = field.wire_type, field.number
    payloads = [_encode_value(field, value) for value in values]
    if field.is_packed:
        return wire.encode_record(number, b"".join(payloads))
    if field.is_extension and field.containing_type.is_message_set:
        before, after = wire.item_framing(number)
        return before + wire.encode_varint(len(payloads[0])) + payloads[0] + after
    if wire_type == wire.START_GROUP:
        return b"".join(_group(number, payload) for payload in payloads)
    if wire_type == wire.LENGTH_DELIMITED:
        return b"".join(wire.encode_record(number, payload) for payload in payloads)
    return b"".join(wire.encode_tag(number, wire_type) + payload for payload in payloads)


def one_record(field: _F) -> bytes:
    """Return the field set to something other than zero, if it has such a value."""
    return encode_field(field, max(sample_values(field), key=bool))


def _group(number: int, content: bytes) -> bytes:
    start, end = (wire.encode_tag(number, kind) for kind in (wire.START_GROUP, wire.END_GROUP))
    return start + content + end


def _encode_value(field: FieldDescriptor, value: Any) -> bytes:
    if isinstance(value, str | bytes):
        return value.encode() if isinstance(value, str) else value
    if isinstance(value, float):
        return struct.pack("<f" if field.type == _F.TYPE_FLOAT else "<d", value)
    if width := wire.FIXED_WIDTHS.get(field.wire_type):
        return int(value).to_bytes(width, "little", signed=value < 0)
    is_zigzag = field.type in (_F.TYPE_SINT32, _F.TYPE_SINT64)
    return wire.encode_varint(wire.zigzag_encode(value) if is_zigzag else int(value))


def required_fields(descriptor: Descriptor, without: Sequence[int] = ()) -> bytes:
    """Return the least that a message of the type must hold, less the given field numbers."""
    allowance = _MOST_FIELDS_FILLED

    def fill(holder: Descriptor, skipped: Sequence[int], depth: int) -> bytes:
        nonlocal allowance
        records = []
        for field in holder.fields:
            if field.is_required and field.number not in skipped:
                allowance -= 1
                if field.message_type is None:
                    records.append(encode_field(field, sample_values(field)[0]))
                elif allowance > 0 and depth < DEFAULT_DEPTH // 2:
                    records.append(encode_field(field, fill(field.message_type, (), depth + 1)))
        return b"".join(records)

    return fill(descriptor, without, 0)
