"""The binary parser of the pure engine: eager, and the reference for the native one."""

from array import array
from collections.abc import Callable
from typing import Any

from dynproto import wire
from dynproto._support.errors import DecodeError
from dynproto.reflection._core.faults import decode_error
from dynproto.reflection._core.layout import Field, Layout
from dynproto.reflection._core.scalar_bytes import decoder_for, little_endian
from dynproto.wire import FIXED32, LENGTH_DELIMITED, START_GROUP, VARINT, read_varint

# Stores a varint's number or a record's payload. True means that it is an unknown field after all.
_Store = Callable[[Any, Any], bool | None]
_MAX_PREFIX_BYTES = 5


class _FaultError(Exception):
    """Carries the offset of the faulty record."""


def decode(layout: Layout, data: bytes, depth_limit: int) -> Any:
    """Return a new message, or raise DecodeError."""
    message = layout.new_message()
    try:
        merge_valid(message, data, depth_limit, layout)
    except _FaultError as fault:
        raise decode_error(layout, data, fault.args[0], depth_limit) from None
    return message


def merge_valid(message: Any, data: bytes, room: int, layout: Layout) -> None:  # noqa: C901
    """Merge in bytes that `decode` accepted. `room` is how many levels may follow.

    It is one loop, because a call for each record or level would slow the whole engine.
    """
    # For each level around this one: what to go back to, and the record that left it.
    outer: list[tuple[Any, ...]] = []
    rules = _rules_of(layout)
    position, end, end_tag, start = 0, len(data), -1, 0
    try:
        while True:
            if position < end:
                start = position
                tag = data[position]
                position += 1
                if tag > 0x7F:
                    tag, position = _read_prefix(data, start, end)
            elif end_tag >= 0:
                raise _FaultError(outer[-1][-2])
            elif outer:
                tag = end_tag
            else:
                return
            if tag in rules:
                field, store = rules[tag]
                wire_type = tag & 7
                if wire_type == VARINT:
                    raw = data[position] if position < end else 0x80
                    if raw < 0x80:
                        position += 1
                    else:
                        raw, position = read_varint(data, position, end)
                    if store(message, raw):
                        message._add_unknown_(data[start:position])
                    continue
                if wire_type == START_GROUP:
                    payload, inner_end, inner_end_tag = position, end, tag + 1
                else:
                    size = data[position] if position < end else 0x80
                    if wire_type == LENGTH_DELIMITED and size < 0x80 and position + size < end:
                        payload, position = position + 1, position + 1 + size
                    else:
                        payload, position = _find_payload(wire_type, data, position, end)
                    if store is not None:
                        store(message, data[payload:position])
                        continue
                    inner_end, inner_end_tag = position, -1
            elif tag == end_tag:
                inner, was_group = message, end_tag >= 0
                message, layout, rules, end, end_tag, field, start, after = outer.pop()
                room += 1
                position = position if was_group else after
                if field.is_map and not _take_entry(message, field, inner):
                    message._add_unknown_(data[start:position])
                continue
            else:
                position, field, item = _read_unknown(message, layout, data, start, end, room)
                if item is None:
                    continue
                payload, inner_end, inner_end_tag = item.payload_start, item.end, -1
            if not room:
                raise _FaultError(start)
            outer.append((message, layout, rules, end, end_tag, field, start, position))
            message, layout = _child_for(message, field), field.child
            rules, position, end, end_tag = _rules_of(layout), payload, inner_end, inner_end_tag
            room -= 1
    except (DecodeError, ValueError):
        raise _FaultError(start) from None


def _read_prefix(data: bytes, start: int, end: int) -> tuple[int, int]:
    value, position = read_varint(data, start, end)
    if position - start > _MAX_PREFIX_BYTES:
        raise ValueError("padded too far")
    return value, position


def _find_payload(wire_type: int, data: bytes, position: int, end: int) -> tuple[int, int]:
    if wire_type != LENGTH_DELIMITED:
        size = 4 if wire_type == FIXED32 else 8
    else:
        size, position = _read_prefix(data, position, end)
    if position + size > end:
        raise ValueError("truncated")
    return position, position + size


def _child_for(message: Any, field: Field) -> Any:
    """Return the present child, or the new entry, that a field's next record merges into."""
    if not field.is_container:
        child = message._get_(field)
        child._touch_()
        return child
    child = field.child.new_message()
    if field.is_list:
        message._get_(field)._push_(child)
    return child


def _take_entry(message: Any, field: Field, entry: Any) -> bool:
    """False means that it holds an unknown field, and so is an unknown field as a whole."""
    if entry._unknown_bytes_:
        return False
    value = entry._get_(field.value)
    if field.value.is_message:
        entry._drop_(field.value)
    message._get_(field)._enter_(entry._get_(field.key), value)
    return True


def _read_unknown(
    message: Any, layout: Layout, data: bytes, start: int, end: int, room: int
) -> tuple[int, Any, wire.Record | None]:
    """Return where the record ends and, for a known MessageSet item, its field and payload."""
    try:
        record = wire.read_record(data, start, end, room)
    except DecodeError as error:
        raise _FaultError(error.offset) from None
    if layout.is_message_set and (record.number, record.wire_type) == wire.MESSAGE_SET_ITEM:
        number, payload = wire.read_item(data, record)
        if payload is not None and number in layout.by_number:
            return record.end, layout.by_number[number], payload
    message._add_unknown_(data[start : record.end])
    return record.end, None, None


def _rules_of(layout: Layout) -> dict[int, tuple[Field, Any]]:
    """Return the field and the store for each tag; messages and maps have no store."""
    table: tuple[int, int, dict[int, tuple[Field, Any]]] = layout.table or (-1, -1, {})
    epoch, known, rules = table
    if epoch != len(layout.pool_extensions):
        layout.update()
        epoch, arrived = layout.epoch, layout.extensions[max(known, 0) :]
        for field in [*layout.declared, *arrived] if known < 0 else arrived:
            store = _scalar_store(field) if field.child is None else None
            rules[field.number << 3 | field.wire_type] = field, store
            if field.is_list and field.child is None and field.wire_type != LENGTH_DELIMITED:
                rules[field.number << 3 | LENGTH_DELIMITED] = field, _packed_store(field)
        layout.table = epoch, max(known, 0) + len(arrived), rules
    return rules


def _scalar_store(field: Field) -> _Store:
    read, number, declared = decoder_for(field), field.number, field.closed_numbers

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
    return store_plain if field.has_presence and not field.oneof and declared is None else store


def _packed_store(field: Field) -> _Store:
    read, declared = decoder_for(field), field.closed_numbers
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
