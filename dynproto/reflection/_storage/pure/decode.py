"""The binary parser of the pure engine: eager, and the reference for the native one."""

from array import array
from collections.abc import Callable
from typing import Any

from dynproto import wire
from dynproto._support.errors import DecodeError
from dynproto._support.limits import headroom, with_headroom
from dynproto.reflection._storage.faults import decode_error
from dynproto.reflection._storage.layout import Field, Layout
from dynproto.reflection._storage.message_set import ITEM, read_item
from dynproto.reflection._storage.pure.scalars import little_endian, reader_for
from dynproto.wire import FIXED32, LENGTH_DELIMITED, START_GROUP, VARINT, read_varint

# Stores a varint's number or a record's payload. True means that it is an unknown field after all.
_Store = Callable[[Any, Any], bool | None]
_MAX_PREFIX_BYTES = 5


class _FaultError(Exception):
    """Carries the offset of the faulty record."""


def decode(layout: Layout, data: bytes, depth_limit: int) -> Any:
    """Return a new message, or raise DecodeError."""
    try:
        return with_headroom(_read_new, layout, data, depth_limit)
    except _FaultError as fault:
        raise decode_error(layout, data, fault.args[0], depth_limit) from None


def merge_valid(message: Any, data: bytes, depth_limit: int) -> None:
    """Merge in bytes that `decode` accepted."""
    with headroom:
        _read_fields(message, message._layout_, data, 0, len(data), depth_limit)


def _read_new(layout: Layout, data: bytes, depth_limit: int) -> Any:
    message = layout.new_message()
    _read_fields(message, layout, data, 0, len(data), depth_limit)
    return message


def _read_fields(
    message: Any, layout: Layout, data: bytes, position: int, end: int, room: int, end_tag: int = -1
) -> int:
    """Read up to `end` or, in a group, past `end_tag`. `room` is how many levels may follow."""
    rules = _rules_of(layout)
    try:
        while position < end:
            start = position
            tag = data[position]
            position += 1
            if tag > 0x7F:
                tag, position = _read_prefix(data, start, end)
            if tag not in rules:
                if tag == end_tag:
                    return position
                position = _read_unknown(message, layout, data, start, end, room)
                continue
            field, store = rules[tag]
            wire_type = tag & 7
            if wire_type == VARINT:
                raw, position = read_varint(data, position, end)
                is_unknown = store(message, raw)
            elif wire_type == START_GROUP:
                position = _read_group(message, field, data, start, position, end, room)
                continue
            else:
                payload, position = _find_payload(wire_type, data, position, end)
                if store is None:
                    is_unknown = _read_child(message, field, data, payload, position, room)
                else:
                    is_unknown = store(message, data[payload:position])
            if is_unknown:
                message._add_unknown_(data[start:position])
    except (DecodeError, ValueError):
        raise _FaultError(start) from None
    return position if end_tag < 0 else -1


def _read_prefix(data: bytes, start: int, end: int) -> tuple[int, int]:
    value, position = read_varint(data, start, end)
    if position - start > _MAX_PREFIX_BYTES:
        raise ValueError("padded too far")
    return value, position


def _find_payload(wire_type: int, data: bytes, position: int, end: int) -> tuple[int, int]:
    if wire_type != LENGTH_DELIMITED:
        size = 4 if wire_type == FIXED32 else 8
    elif position < end and (size := data[position]) < 0x80:
        position += 1
    else:
        size, position = _read_prefix(data, position, end)
    if position + size > end:
        raise ValueError("truncated")
    return position, position + size


def _child_for(message: Any, field: Field) -> Any:
    """Return the present child that the next record of a message field merges into."""
    if field.is_list:
        child = field.child.new_message()
        message._get_(field)._push_(child)
    else:
        child = message._get_(field)
        child._touch_()
    return child


def _read_child(message: Any, field: Field, data: bytes, start: int, end: int, room: int) -> bool:
    if not room:
        raise ValueError("too deep")
    if field.is_map:
        return _read_entry(message, field, data, start, end, room)
    _read_fields(_child_for(message, field), field.child, data, start, end, room - 1)
    return False


def _read_group(
    message: Any, field: Field, data: bytes, start: int, position: int, end: int, room: int
) -> int:
    if room:
        end_tag = field.number << 3 | wire.END_GROUP
        child = _child_for(message, field)
        position = _read_fields(child, field.child, data, position, end, room - 1, end_tag)
    if not room or position < 0:
        raise _FaultError(start)
    return position


def _read_entry(message: Any, field: Field, data: bytes, start: int, end: int, room: int) -> bool:
    """Read a map entry. One that holds an unknown field is an unknown field as a whole."""
    entry = field.child.new_message()
    _read_fields(entry, field.child, data, start, end, room - 1)
    if entry._unknown_bytes_:
        return True
    value = entry._get_(field.value)
    if field.value.is_message:
        entry._drop_(field.value)
    message._get_(field)._enter_(entry._get_(field.key), value)
    return False


def _read_unknown(
    message: Any, layout: Layout, data: bytes, start: int, end: int, room: int
) -> int:
    try:
        record = wire.read_record(data, start, end, room)
    except DecodeError as error:
        raise _FaultError(error.offset) from None
    if layout.is_message_set and (record.number, record.wire_type) == ITEM:
        number, payload = read_item(data, record)
        if payload is not None and number in layout.by_number:
            field = layout.by_number[number]
            _read_child(message, field, data, payload.payload_start, payload.end, room)
            return record.end
    message._add_unknown_(data[start : record.end])
    return record.end


def _rules_of(layout: Layout) -> dict[int, tuple[Field, Any]]:
    """Return the field and the store for each tag; messages and maps have no store."""
    rules: dict[int, tuple[Field, Any]]
    epoch, rules = layout.table or (-1, {})
    if epoch != len(layout.pool_extensions):
        layout.update()
        epoch, rules = layout.epoch, {}
        for field in layout.fields:
            store = _scalar_store(field) if field.child is None else None
            rules[field.number << 3 | field.wire_type] = field, store
            if field.is_list and field.child is None and field.wire_type != LENGTH_DELIMITED:
                rules[field.number << 3 | LENGTH_DELIMITED] = field, _packed_store(field)
        layout.table = epoch, rules
    return rules


def _scalar_store(field: Field) -> _Store:
    read, number, declared = reader_for(field), field.number, field.closed_numbers

    def store_plain(message: Any, raw: Any) -> None:
        message._values_[number] = read(raw)

    def store_float_element(message: Any, raw: Any) -> None:
        numbers = message._get_(field)._items
        numbers += little_endian(array(numbers.typecode, raw))

    def store(message: Any, raw: Any) -> bool:
        value = read(raw)
        if declared is not None and value not in declared:
            return True
        if field.is_list:
            message._get_(field)._items.append(value)
        else:
            message._put_(field, value)
        return False

    if field.is_list:
        return store_float_element if field.wire_type == FIXED32 else store
    return store_plain if field.has_presence and not field.rivals and declared is None else store


def _packed_store(field: Field) -> _Store:
    read, declared = reader_for(field), field.closed_numbers
    tag = wire.encode_tag(field.number, VARINT)

    def store_fixed(message: Any, payload: bytes) -> None:
        numbers = message._get_(field)._items
        numbers += little_endian(array(numbers.typecode, payload))

    def store_varints(message: Any, payload: bytes) -> None:
        raws = _read_varints(payload)
        if declared is not None:
            for raw in raws:
                if read(raw) not in declared:
                    message._add_unknown_(tag + wire.encode_varint(raw))
            raws = [raw for raw in raws if read(raw) in declared]
        message._get_(field)._items.extend(map(read, raws))

    return store_varints if field.wire_type == VARINT else store_fixed


def _read_varints(payload: bytes) -> list[int]:
    values = []
    value = shift = 0
    for byte in payload:
        if byte < 0x80:
            values.append((value | byte << shift) & 0xFFFFFFFFFFFFFFFF)
            value = shift = 0
        elif shift == 63:
            raise ValueError("too long")
        else:
            value |= (byte & 0x7F) << shift
            shift += 7
    if shift:
        raise ValueError("truncated")
    return values
