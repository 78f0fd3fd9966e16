"""How a schema's fields look on the wire, for the tools that read bytes themselves."""

import re
from collections.abc import Iterator

from dynproto import DecodeError, Descriptor, FieldDescriptor, wire
from dynproto._support.limits import DEPTH_CEILING
from dynproto.wire import Record

_F = FieldDescriptor
_WIRE_TYPES = {
    **dict.fromkeys((_F.TYPE_FLOAT, _F.TYPE_FIXED32, _F.TYPE_SFIXED32), wire.FIXED32),
    **dict.fromkeys((_F.TYPE_DOUBLE, _F.TYPE_FIXED64, _F.TYPE_SFIXED64), wire.FIXED64),
    **dict.fromkeys((_F.TYPE_STRING, _F.TYPE_BYTES, _F.TYPE_MESSAGE), wire.LENGTH_DELIMITED),
    _F.TYPE_GROUP: wire.START_GROUP,
}
_TYPE_NAMES = {getattr(_F, name): name[5:].lower() for name in dir(_F) if name.startswith("TYPE_")}
CONTROL_BYTE = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f\x7f]")

FIXED_WIDTHS = {wire.FIXED32: 4, wire.FIXED64: 8}
# A MessageSet holds each extension as a group of its number and its bytes.
ITEM_GROUP, ITEM_NUMBER, ITEM_BYTES = 1, 2, 3


def wire_type_of(field: FieldDescriptor) -> int:
    """Return the wire type of one value that is not packed."""
    return _WIRE_TYPES.get(field.type, wire.VARINT)


def type_name(field: FieldDescriptor) -> str:
    return _TYPE_NAMES[field.type]


def accepts(field: FieldDescriptor, wire_type: int) -> bool:
    """Tell whether a parser takes a record of this wire type for the field, packed or not."""
    own = wire_type_of(field)
    may_be_packed = field.is_repeated and own != wire.START_GROUP
    return wire_type == own or (may_be_packed and wire_type == wire.LENGTH_DELIMITED)


def is_message_set(descriptor: Descriptor) -> bool:
    if descriptor.fields or not descriptor.is_extendable:
        return False
    return bool(descriptor.GetOptions().message_set_wire_format)


def read_fields(data: bytes, start: int, end: int, *, message_set: bool) -> Iterator[Record]:
    """Yield one level of records, with a MessageSet's items as the fields they stand for."""
    for record in wire.read_records(data, start, end, DEPTH_CEILING):
        if message_set and (record.number, record.wire_type) == (ITEM_GROUP, wire.START_GROUP):
            inner = wire.read_records(data, record.payload_start, record.payload_end, DEPTH_CEILING)
            parts = {(part.number, part.wire_type): part for part in inner}
            number = parts.get((ITEM_NUMBER, wire.VARINT))
            content = parts.get((ITEM_BYTES, wire.LENGTH_DELIMITED))
            if number and content:
                record = content._replace(number=number.value, start=record.start, end=record.end)
        yield record


def cut_off_record(data: bytes, start: int, end: int) -> Record | None:
    """Return what there is of a length-delimited record that claims to run past `end`."""
    try:
        tag, position = wire.read_varint(data, start, end)
        size, position = wire.read_varint(data, position, end)
    except DecodeError:
        return None
    number = tag >> 3
    is_delimited = tag & 7 == wire.LENGTH_DELIMITED and 0 < number <= wire.MAX_FIELD_NUMBER
    if is_delimited and position + size > end:
        return Record(number, wire.LENGTH_DELIMITED, 0, start, position, end, end)
    return None


def runs_out(data: bytes, position: int) -> bool:
    """Tell whether the record at `position` is sound as far as the data goes."""
    if cut_off_record(data, position, len(data)):
        return True
    try:
        wire.read_token(data, position, len(data))
    except DecodeError:
        # Zeros finish any number that was cut short.
        tail = data[position : position + 32]
        try:
            return wire.read_token(tail + bytes(8), 0, len(tail) + 8).end > len(tail) > 0
        except DecodeError:
            return False
    return False


def is_well_formed(data: bytes, start: int, end: int) -> bool:
    """Tell whether the bytes are a series of whole records."""
    try:
        for _ in wire.read_records(data, start, end):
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
