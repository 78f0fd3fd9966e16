"""The one table-driven reader that turns serialized descriptors into records."""

from typing import Any, TypeVar

from dynproto._support.errors import DecodeError
from dynproto._support.limits import DEFAULT_DEPTH, OUT_OF_STACK
from dynproto._support.stack import is_stack_low
from dynproto.descriptor._constants import MAX_NESTING, TOO_DEEPLY_NESTED
from dynproto.descriptor._serialized import records
from dynproto.wire import read_record, read_varint
from dynproto.wire._checked_reader import CheckedReader

_Record = TypeVar("_Record", bound=records.Record)

# Below the innermost message lie an enum and its values.
_MAX_DEPTH = MAX_NESTING + 2
_TEXT, _NUMBER, _BLOB = records.TEXT, records.NUMBER, records.BLOB
_TEXTS, _NUMBERS, _RECORDS = records.TEXTS, records.NUMBERS, records.RECORDS
_VARINT, _LENGTH_DELIMITED = 0, 2
_DEEPEST_GROUP = DEFAULT_DEPTH
_LOW_BITS = 0xFFFFFFFF


def read(record_class: type[_Record], data: bytes | None) -> _Record:
    """Return the record in `data`, skipping unknown fields. Bad bytes raise DecodeError."""
    if not data:
        return record_class()
    record: _Record = _read(record_class, CheckedReader(bytes(data)), 0, len(data), 0)
    return record


def _read(record_class: Any, reader: CheckedReader, position: int, end: int, depth: int) -> Any:
    _check_depth(depth, position)
    record = record_class()
    slots, data = record_class.SLOTS, reader.data
    repeats: dict[str, list[bytes]] | None = None
    while position < end:
        reader.position, reader.end = position, end
        if not reader.record(_DEEPEST_GROUP):
            read_record(data, position, end)  # It words the fault.
        start, stop, position = reader.payload, reader.payload_end, reader.position
        wire_type, value = reader.tag & 7, _as_int32(reader.value)
        slot = slots.get(reader.tag >> 3)
        if slot is None:
            continue
        name, kind, child_class = slot
        if wire_type != _LENGTH_DELIMITED:
            if wire_type == _VARINT and kind == _NUMBER:
                setattr(record, name, value)
            elif wire_type == _VARINT and kind == _NUMBERS:
                _list_of(record, name).append(value)
        elif kind == _TEXT:
            # A proto2 default or a comment need not be UTF-8, and must survive.
            setattr(record, name, data[start:stop].decode("utf-8", "surrogateescape"))
        elif kind == _RECORDS:
            _list_of(record, name).append(_read(child_class, reader, start, stop, depth + 1))
        elif kind != _BLOB:
            _store_list(record, name, kind, data, start, stop)
        elif getattr(record, name) is None:
            setattr(record, name, data[start:stop])
        else:
            # A message that occurs again is merged. Joining at the end keeps that linear.
            repeats = repeats or {}
            repeats.setdefault(name, [getattr(record, name)]).append(data[start:stop])
    return record if repeats is None else _merged(record, repeats)


def _check_depth(depth: int, position: int) -> None:
    if depth > _MAX_DEPTH:
        raise DecodeError(TOO_DEEPLY_NESTED, position)
    if depth > 2 and is_stack_low():
        raise DecodeError(OUT_OF_STACK, position)


def _merged(record: Any, repeats: dict[str, list[bytes]]) -> Any:
    for name, parts in repeats.items():
        setattr(record, name, b"".join(parts))
    return record


def _list_of(record: Any, name: str) -> list[Any]:
    items = getattr(record, name)
    if not items:
        items = []
        setattr(record, name, items)
    return items  # type: ignore[no-any-return]


def _store_list(record: Any, name: str, kind: int, data: bytes, start: int, stop: int) -> None:
    if kind == _TEXTS:
        _list_of(record, name).append(data[start:stop].decode("utf-8", "surrogateescape"))
    elif kind == _NUMBERS:
        numbers = _list_of(record, name)
        while start < stop:
            value, start = read_varint(data, start, stop)
            numbers.append(_as_int32(value))


def _as_int32(value: int) -> int:
    low = value & _LOW_BITS
    return low - (low >> 31 << 32)
