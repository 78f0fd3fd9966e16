"""Unknown fields: a read-only view of them, and when two sets of them are the same."""

from __future__ import annotations

from collections.abc import Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from dynproto import wire


class UnknownField(NamedTuple):
    """`data` is an unsigned int, bytes or, for a group, an UnknownFieldSet."""

    field_number: int
    wire_type: int
    data: Any


class UnknownFields:
    """A sequence of the fields in some well-formed bytes."""

    __slots__ = ("_fields",)

    def _read(self, data: bytes, is_message_set: bool) -> None:
        self._fields: list[UnknownField] = []
        groups = [self]
        position = 0
        while position < len(data):
            token = wire.read_token(data, position, len(data))
            position = token.end
            if is_message_set and len(groups) == 1 and token[:2] == wire.MESSAGE_SET_ITEM:
                item = wire.read_record(data, token.start, len(data), len(data))
                number, payload = wire.read_item(data, item)
                if payload is not None:
                    token, position = payload._replace(number=number), item.end
            if token.wire_type == wire.END_GROUP:
                groups.pop()
                continue
            parent = groups[-1]
            value: Any = _value_of(data, token)
            if token.wire_type == wire.START_GROUP:
                value = object.__new__(type(self))
                value._fields = []
                groups.append(value)
            parent._fields.append(UnknownField(token.number, token.wire_type, value))

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, index: int) -> UnknownField:
        return self._fields[index]

    def __iter__(self) -> Iterator[UnknownField]:
        return iter(self._fields)


def _value_of(data: bytes, token: wire.Record) -> int | bytes:
    if token.wire_type == wire.LENGTH_DELIMITED:
        return data[token.payload_start : token.payload_end]
    return token.value


def _in_order_of_tag(data: bytes) -> Iterator[tuple[int, int, Any]]:
    fields = UnknownFields()
    fields._read(data, is_message_set=False)
    pending = [UnknownField(0, wire.START_GROUP, fields)]
    while pending:
        number, wire_type, value = pending.pop()
        if wire_type == wire.START_GROUP:
            pending += sorted(value, key=itemgetter(0, 1))
            value = len(value)
        yield number, wire_type, value


def same_unknown(left: bytes, right: bytes) -> bool:
    """Compare values, in which padding and the order of different fields play no part."""
    return left == right or list(_in_order_of_tag(left)) == list(_in_order_of_tag(right))
