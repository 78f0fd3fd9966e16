"""Which bytes of a message that parses belong to each of its fields and elements."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

from dynproto import FieldDescriptor, GetMessageClass, wire
from dynproto._support.limits import DEPTH_CEILING
from dynproto.tools._types import accepts

Piece: TypeAlias = wire.Record

_VARINT = re.compile(rb"[\x80-\xff]*+[\0-\x7f]")


def whole(data: bytes) -> Piece:
    return Piece(0, wire.LENGTH_DELIMITED, 0, 0, 0, len(data), len(data))


def joined(pieces: Iterable[Piece]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for piece in pieces:
        start = runs.pop()[0] if runs and runs[-1][1] == piece.start else piece.start
        runs.append((start, piece.end))
    return runs


def by_field(
    data: bytes, pieces: list[Piece], descriptor: Any
) -> dict[FieldDescriptor | int, list[Piece]]:
    """Return the records that count, of a message in pieces. Unknown fields go by number."""
    fields = {field.number: field for field in descriptor.all_fields}
    found: dict[FieldDescriptor | int, list[Piece]] = {}
    for piece in pieces:
        for record in wire.read_records(
            data, piece.payload_start, piece.payload_end, DEPTH_CEILING
        ):
            if descriptor.is_message_set and record[:2] == wire.MESSAGE_SET_ITEM:
                record = _as_field(data, record)
            field = fields.get(record.number)
            if field is None or not _is_read_as(field, record):
                found.setdefault(record.number, []).append(record)
                continue
            if not field.is_repeated:
                for other in field.containing_oneof.fields if field.containing_oneof else [field]:
                    if other is not field or field.message_type is None:
                        found.pop(other, None)
            found.setdefault(field, []).append(record)
    return found


def _as_field(data: bytes, item: Piece) -> Piece:
    """An item of a MessageSet is read as a record of its extension."""
    number, content = wire.read_item(data, item)
    if content is None or not number:
        return item
    return content._replace(number=number, start=item.start, end=item.end)


def _is_read_as(field: FieldDescriptor, record: Piece) -> bool:
    if record.wire_type != field.wire_type:
        return accepts(field, record.wire_type)
    return field.enum_type is None or _is_member(record.value, field)


def _is_member(number: int, field: FieldDescriptor) -> bool:
    """What a closed enum lacks is an unknown field."""
    enum = field.enum_type
    signed = (number + 2**31) % 2**32 - 2**31
    return enum is None or not enum.is_closed or signed in enum.values_by_number


def of_elements(
    data: bytes, pieces: list[Piece], field: FieldDescriptor | None, keys: Sequence[Any]
) -> "list[Piece] | _Packed":
    if field is not None and field.is_map and field.message_type:
        parse = GetMessageClass(field.message_type).FromString
        latest = {}
        for piece in pieces:
            content = data[piece.payload_start : piece.payload_end]
            latest[parse(content, max_recursion_depth=DEPTH_CEILING).key] = piece
        return [latest[key] for key in keys]
    if field is None or all(piece.wire_type == field.wire_type for piece in pieces):
        return pieces
    return _Packed(data, pieces, field)


class _Packed:
    """The elements of a list of numbers. There may be millions, so only a slice has pieces."""

    def __init__(self, data: bytes, pieces: list[Piece], field: FieldDescriptor) -> None:
        self._data, self._pieces, self._field = data, pieces, field
        self._width = wire.FIXED_WIDTHS.get(field.wire_type)
        self._starts = list(map(self._starts_in, pieces))
        self._firsts = list(accumulate(map(len, self._starts), initial=0))

    def _starts_in(self, piece: Piece) -> Sequence[int]:
        data, field, start, end = self._data, self._field, piece.payload_start, piece.payload_end
        if piece.wire_type == field.wire_type:
            return [piece.start]
        if self._width:
            return range(start, end, self._width)
        starts: Iterable[int] = map(re.Match.start, _VARINT.finditer(data, start, end))
        if field.enum_type is not None:
            starts = (at for at in starts if _is_member(wire.read_varint(data, at, end)[0], field))
        return array("q", starts)

    def __getitem__(self, places: slice) -> list[Piece]:
        """Return a piece for each record that has some of these elements."""
        found = []
        for run in range(bisect_right(self._firsts, places.start) - 1, len(self._pieces)):
            piece, first = self._pieces[run], self._firsts[run]
            if first >= places.stop:
                break
            if starts := self._starts[run][max(places.start - first, 0) : places.stop - first]:
                found.append(piece._replace(start=starts[0], end=self._end(starts[-1], piece)))
        return found

    def _end(self, start: int, piece: Piece) -> int:
        if piece.wire_type == self._field.wire_type:
            return piece.end
        if self._width:
            return start + self._width
        return wire.read_varint(self._data, start, piece.end)[1]
