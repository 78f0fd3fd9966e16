"""Writes a message as JSON text."""

from __future__ import annotations

from binascii import b2a_base64
from math import isfinite
from typing import Any

from dynproto._support.errors import DecodeError
from dynproto._support.floats import format_double, format_float32
from dynproto._support.limits import depth_limit, too_deep
from dynproto.descriptor import DescriptorPool
from dynproto.json_format._any_types import AnyTypes
from dynproto.json_format._errors import SerializeToJsonError, inside_field, inside_item
from dynproto.json_format._printing.output import Output
from dynproto.json_format._tables import Member, Table, table_of
from dynproto.reflection._storage.store import ContainerStore, MessageStore


class Printer:
    """One call's options. `room` is how many more levels of messages may start."""

    def __init__(
        self,
        pool: DescriptorPool | None,
        limit: int,
        proto_names: bool,
        enum_numbers: bool,
        without_presence: bool,
        unquote_int64: bool,
    ) -> None:
        self._pool = pool
        self._limit = limit
        self._proto_names = proto_names
        self._enum_numbers = enum_numbers
        self._without_presence = without_presence
        self._unquote_int64 = unquote_int64
        self._types: Any = None

    def print(self, message: MessageStore, indent: str | None, ensure_ascii: bool) -> str:
        self._out = Output(indent, ensure_ascii)
        self._root = table_of(message._layout_)
        self._message(self._root, message, self._limit)
        return self._out.text()

    def _message(self, table: Table, message: MessageStore, room: int) -> None:
        self._enter(table, room)
        if table.is_object:
            self._out.open("{")
            self._members(table, message, room)
            self._out.close("}")
        elif table.is_value:
            self._value(table, message, room)
        elif table.is_any:
            self._any(message, room)
        elif table.is_text:
            self._out.string(_format_text(message))
        else:
            member = table.members[0]
            self._content(member, message._present_(member.field), room)

    def _enter(self, table: Table, room: int) -> None:
        if room <= 0:
            raise SerializeToJsonError(too_deep(self._limit))
        table.update()

    def _members(self, table: Table, message: MessageStore, room: int) -> None:
        for member in table.members:
            content = message._present_(member.field)
            if content is not None:
                self._member(member, content, room)
        if self._without_presence:
            for member in table.without_presence:
                if message._present_(member.field) is None:
                    self._member(member, None, room)

    def _member(self, member: Member, content: Any, room: int) -> None:
        self._out.key(member.proto_name if self._proto_names else member.json_name)
        try:
            self._content(member, content, room)
        except SerializeToJsonError as error:
            inside_field(error, member.proto_name)
            raise

    def _content(self, member: Member, content: Any, room: int) -> None:
        """Write what a field holds. None stands for its default."""
        if not member.field.is_container:
            self._item(member, member.field.default if content is None else content, room)
        elif content is None:
            self._out.literal("{}" if member.field.is_map else "[]")
        elif member.field.is_map:
            self._map(member, content, room)
        else:
            self._list(member, content, room)

    def _list(self, member: Member, container: ContainerStore, room: int) -> None:
        self._out.open("[")
        index = 0
        try:
            for item in container._items:
                self._out.next_item()
                self._item(member, item, room)
                index += 1
        except SerializeToJsonError as error:
            inside_item(error, index)
            raise
        self._out.close("]")

    def _map(self, member: Member, container: ContainerStore, room: int) -> None:
        self._out.open("{")
        entries = container._items
        for key, item in entries.items():
            self._out.key(key if type(key) is str else _format_key(key))
            try:
                self._item(member, item, room)
            except SerializeToJsonError as error:
                inside_item(error, key)
                raise
        self._out.close("}")

    def _item(self, member: Member, item: Any, room: int) -> None:
        if member.child is not None:
            self._message(member.child, item, room - 1)
        elif member.is_string:
            if type(item) is not str:
                raise SerializeToJsonError("the string is not valid UTF-8, which JSON must be")
            self._out.string(item)
        elif member.is_integer:
            is_bare = not member.is_quoted or (self._unquote_int64 and float(item) == item)
            self._out.integer(item, not is_bare)
        elif member.is_real:
            self._real(member, item)
        elif member.is_enum:
            self._enum(member, item)
        elif member.is_bool:
            self._out.literal("true" if item else "false")
        else:
            self._out.string(b2a_base64(item, newline=False).decode("ascii"))

    def _real(self, member: Member, item: float) -> None:
        number = item
        # Zero for a finite number only, and cheaper than a call.
        if number - number == 0:
            self._out.literal(format_float32(item) if member.is_float else format_double(item))
        elif number != number:
            self._out.literal('"NaN"')
        else:
            self._out.literal('"Infinity"' if number > 0 else '"-Infinity"')

    def _enum(self, member: Member, number: int) -> None:
        name = None if self._enum_numbers else member.names.get(number)
        if member.takes_null and not self._enum_numbers:
            self._out.literal("null")
        elif name is None:
            self._out.integer(number, False)
        else:
            self._out.string(name)

    def _value(self, table: Table, message: MessageStore, room: int) -> None:
        for member in table.members:
            content = message._present_(member.field)
            if content is None or member.is_enum:
                continue
            if member.is_real and not isfinite(content):
                raise SerializeToJsonError(
                    f"a Value cannot hold {content} in JSON: it would read back as a string"
                )
            self._item(member, content, room)
            return
        self._out.literal("null")

    def _any(self, message: Any, room: int) -> None:
        url, data = message.type_url, message.value
        self._out.open("{")
        if url or data:
            if self._types is None:
                self._types = AnyTypes(self._pool or self._root.layout.descriptor.file.pool)
            try:
                held = self._types.table(url)
            except ValueError as error:
                raise SerializeToJsonError(str(error)) from None
            self._out.key("@type")
            self._out.string(url)
            self._payload(held, data, room - 1)
        self._out.close("}")

    def _payload(self, held: Table, data: bytes, room: int) -> None:
        self._enter(held, room)
        payload = held.layout.new_message()
        try:
            # In binary, a map's entry is a level too.
            payload._merge_bytes_(data, depth_limit(2 * self._limit), False)
        except DecodeError as error:
            name = held.layout.descriptor.full_name
            raise SerializeToJsonError(f"the Any does not hold a valid {name}: {error}") from None
        if held.is_object:
            self._members(held, payload, room)
        else:
            self._out.key("value")
            self._message(held, payload, room)


def _format_text(message: Any) -> str:
    try:
        text: str = message.ToJsonString()
    except ValueError as error:
        raise SerializeToJsonError(str(error)) from None
    return text


def _format_key(key: object) -> str:
    if isinstance(key, bytes):
        raise SerializeToJsonError("a key is not valid UTF-8, which JSON must be")
    return "true" if key is True else "false" if key is False else str(key)
