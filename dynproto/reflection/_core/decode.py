"""The binary parser of the pure engine: eager, and the reference for the native one."""

from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

from dynproto import wire
from dynproto._support.errors import DecodeError
from dynproto._support.recursion import Steps, run_steps
from dynproto.reflection._core.faults import decode_error
from dynproto.reflection._core.layout import Field, Layout
from dynproto.reflection._core.scalar_bytes import decoder_for, little_endian
from dynproto.wire import FIXED32, FIXED64, LENGTH_DELIMITED, START_GROUP, VARINT, read_varint

# Stores a varint's number or a record's payload. True means that it is an unknown field after all.
_Store = Callable[[Any, Any], bool | None]
_MAX_PREFIX_BYTES = 5
_UNKNOWN: tuple[Any, Any] = (None, None)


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


def merge_valid(message: Any, data: bytes, room: int, layout: Layout) -> None:
    """Merge in bytes that `decode` accepted. `room` is how many levels may follow."""
    run_steps(_merge(message, layout, data, 0, len(data), room))


def _merge(
    message: Any, layout: Layout, data: bytes, at: int, end: int, room: int, end_tag: int = -1
) -> Steps[int | None]:
    """Merge in the records from `at` to `end`, or else to a group's `end_tag`.

    Return where that tag ends, or None if there was none.
    """
    rules = _rules_of(layout)
    try:
        while at < end:
            start = at
            tag, at = (data[at], at + 1) if data[at] < 0x80 else _read_prefix(data, at, end)
            if tag == end_tag:
                return at
            field, store = rules.get(tag, _UNKNOWN)
            if store is not None:
                raw, at = _READERS[tag & 7](data, at, end)
                if store(message, raw):
                    message._add_unknown_(data[start:at])
                continue

            if field is None:
                at, field, span = _read_unknown(message, layout, data, start, end, room)
                if field is None:
                    continue
            elif tag & 7 == START_GROUP:
                span = None
            else:
                span = _, at = _find_payload(data, at, end)
            if not room:
                raise ValueError("too deep")
            child = _child_for(message, field)
            if span is not None:
                yield _merge(child, field.child, data, *span, room - 1)
            else:
                at = yield _merge(child, field.child, data, at, end, room - 1, tag + 1)
                if at is None:
                    raise ValueError("never closed")
            if field.is_map and not _take_entry(message, field, child):
                message._add_unknown_(data[start:at])
    except (DecodeError, ValueError):
        raise _FaultError(start) from None
    return None


def _read_prefix(data: bytes, start: int, end: int) -> tuple[int, int]:
    """Return a tag or a length, and where it ends."""
    value, after = read_varint(data, start, end)
    if after - start > _MAX_PREFIX_BYTES:
        raise ValueError("padded too far")
    return value, after


def _find_payload(data: bytes, at: int, end: int) -> tuple[int, int]:
    size, at = (data[at], at + 1) if at < end and data[at] < 0x80 else _read_prefix(data, at, end)
    if at + size > end:
        raise ValueError("truncated")
    return at, at + size


def _read_payload(data: bytes, at: int, end: int) -> tuple[bytes, int]:
    start, after = _find_payload(data, at, end)
    return data[start:after], after


def _read_fixed(size: int, data: bytes, at: int, end: int) -> tuple[bytes, int]:
    if at + size > end:
        raise ValueError("truncated")
    return data[at : at + size], at + size


_READERS: dict[int, Callable[[bytes, int, int], tuple[Any, int]]] = {
    VARINT: read_varint,
    FIXED64: partial(_read_fixed, 8),
    LENGTH_DELIMITED: _read_payload,
    FIXED32: partial(_read_fixed, 4),
}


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
) -> tuple[int, Any, tuple[int, int] | None]:
    """Return where the record ends and, for a known MessageSet item, its field and payload."""
    try:
        record = wire.read_record(data, start, end, room)
    except DecodeError as error:
        raise _FaultError(error.offset) from None
    if layout.is_message_set and (record.number, record.wire_type) == wire.MESSAGE_SET_ITEM:
        number, payload = wire.read_item(data, record)
        if payload is not None and number in layout.by_number:
            return record.end, layout.by_number[number], (payload.payload_start, payload.end)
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
