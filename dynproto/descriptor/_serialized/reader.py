# cython: nonecheck=True
"""The one table-driven reader that turns serialized descriptors into records."""

from typing import Any, TypeVar

from dynproto._support.errors import DecodeError
from dynproto._support.limits import OUT_OF_STACK
from dynproto._support.stack import is_stack_low
from dynproto.descriptor._constants import MAX_NESTING, TOO_DEEPLY_NESTED
from dynproto.descriptor._serialized import records
from dynproto.wire import read_record, read_varint

_Record = TypeVar("_Record", bound=records.Record)

# Below the innermost message lie an enum and its values.
_MAX_DEPTH = MAX_NESTING + 2
_TEXT, _NUMBER, _BLOB = records.TEXT, records.NUMBER, records.BLOB
_TEXTS, _NUMBERS, _RECORDS = records.TEXTS, records.NUMBERS, records.RECORDS
_VARINT, _LENGTH_DELIMITED = 0, 2
_LONGEST_QUICK_VALUE = 5


def read(record_class: type[_Record], data: bytes | None) -> _Record:
    """Return the record in `data`, skipping unknown fields. Bad bytes raise DecodeError."""
    if not data:
        return record_class()
    record: _Record = _read(record_class, bytes(data), 0, len(data), 0)
    return record


def _read(record_class: Any, data: bytes, position: int, end: int, depth: int) -> Any:
    _check_depth(depth, position)
    record = record_class()
    slots = record_class.SLOTS
    repeats: dict[str, list[bytes]] | None = None
    while position < end:
        # Nearly every record has a tag of one or two bytes, then a short value or length.
        tag = data[position]
        start = position + 1
        if tag >= 0x80 and start < end:
            tag = (tag & 0x7F) | data[start] << 7
            start += 1
        value = data[start] if start < end else -1
        start += 1
        if value >= 0x80:
            stop = _end_of_varint(data, start, end)
            value = _varint(data, start - 1, stop)
            start = stop
        number, wire_type = tag >> 3, tag & 7
        size = value if wire_type else 0
        if 8 <= tag < 0x4000 and value >= 0 and not tag & 5 and size <= end - start:
            position = stop = start + size
        else:
            number, wire_type, wide, _, start, stop, position = read_record(data, position, end)
            value = _as_int32(wide)
        slot = slots.get(number)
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
            _list_of(record, name).append(_read(child_class, data, start, stop, depth + 1))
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


def _end_of_varint(data: bytes, second: int, end: int) -> int:
    """Return where a varint ends, given its second byte, or -1 if it is long or cut off."""
    for position in range(second, min(end, second + _LONGEST_QUICK_VALUE - 1)):
        if data[position] < 0x80:
            return position + 1
    return -1


def _varint(data: bytes, start: int, stop: int) -> int:
    """Return a varint's value, or -1 if it has no end or is past 31 bits."""
    if stop < 0 or (stop - start == _LONGEST_QUICK_VALUE and data[stop - 1] > 7):
        return -1
    value = 0
    for position in range(stop - 1, start - 1, -1):
        value = value << 7 | (data[position] & 0x7F)
    return value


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
    return (value + 2**31) % 2**32 - 2**31
