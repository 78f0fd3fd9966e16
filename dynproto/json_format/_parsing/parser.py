"""Turns dicts and lists into a message."""

from __future__ import annotations

from binascii import a2b_base64
from collections.abc import Mapping
from typing import Any

from dynproto._support.errors import EncodeError
from dynproto._support.floats import round_to_float32
from dynproto._support.limits import depth_limit, too_deep
from dynproto._support.suggestions import did_you_mean
from dynproto.descriptor import DescriptorPool
from dynproto.json_format._any_types import AnyTypes
from dynproto.json_format._errors import ParseError, describe, expected, inside_field, inside_item
from dynproto.json_format._parsing.scalars import (
    is_array,
    is_number,
    read_array,
    read_bool_key,
    read_object,
    read_scalar,
)
from dynproto.json_format._tables import Member, Table, table_of
from dynproto.reflection._storage.store import ContainerStore, MessageStore, new_message


class Parser:
    """One call's options. `room` is how many more levels of messages may start."""

    def __init__(
        self, pool: DescriptorPool | None, ignore_unknown: bool, limit: int, from_text: bool
    ) -> None:
        self._pool = pool
        self._ignore_unknown = ignore_unknown
        self._limit = limit
        # The scanner has already refused unpaired surrogates.
        self._from_text = from_text
        self._types: Any = None

    def parse(self, value: Any, target: MessageStore) -> None:
        """Merge the value into the target or, on ParseError, change nothing."""
        self._root = table_of(target._layout_)
        parsed = self._message(self._root, value, self._limit)
        target._touch_()
        if target._is_blank_() or not self._root.is_object:
            target._exchange_(parsed)
        else:
            self._merge(self._root, value, parsed, target)

    def _merge(self, table: Table, value: Any, parsed: MessageStore, target: MessageStore) -> None:
        """Move `parsed` over. Only its JSON knows of the zeros, nulls and empty lists in it."""
        for key, written in read_object(value).items():
            member = table.by_json_name.get(key) or table.by_other_name.get(key)
            if member is None:
                continue
            field = member.field
            content = parsed._present_(field)
            if content is None:
                if written is None or field.is_container or self._is_known(member, written):
                    target._drop_(field)
            elif field.is_message and not field.is_container:
                child = target._get_(field)
                child._touch_()
                if member.child.is_object:
                    self._merge(member.child, written, content, child)
                else:
                    child._exchange_(content)
            else:
                parsed._drop_(field)
                target._put_(field, content)

    def _is_known(self, member: Member, value: Any) -> bool:
        return self._item(member, value, 0) is not None

    def _message(self, table: Table, value: Any, room: int) -> MessageStore:
        if room <= 0:
            raise ParseError(too_deep(self._limit))
        table.update()
        message = new_message(table.layout)
        if table.is_object:
            self._members(
                table, value if type(value) is dict else read_object(value), message, room
            )
        elif table.is_value:
            self._store(self._kind_of(table, value), value, message, room)
        elif table.is_any:
            self._any(table, read_object(value), message, room)
        elif table.is_text:
            _parse_text(value, message)
        else:
            self._store(table.members[0], value, message, room)
        return message

    def _members(
        self, table: Table, members: dict[Any, Any], message: MessageStore, room: int
    ) -> None:
        for key, value in members.items():
            member = table.by_json_name.get(key)
            if member is None:
                member = self._by_other_name(table, key, members)
            if member is None:
                self._skip(value, room - 1)
                continue
            try:
                self._member(member, value, message, room)
            except ParseError as error:
                inside_field(error, key)
                raise

    def _member(self, member: Member, value: Any, message: MessageStore, room: int) -> None:
        if value is not None or (member.takes_null and not member.field.is_container):
            if member.field.rivals:
                self._check_oneof(member, value, message)
            self._store(member, value, message, room)

    def _by_other_name(self, table: Table, key: Any, members: dict[Any, Any]) -> Member | None:
        member = table.by_other_name.get(key)
        if member is None and not self._ignore_unknown:
            raise _no_such_field(table, key)
        if member is not None and member.json_name in members:
            raise ParseError(f"the keys {member.json_name!r} and {key!r} name the same field")
        return member

    def _check_oneof(self, member: Member, value: Any, message: MessageStore) -> None:
        for rival in member.field.rivals:
            if message._present_(rival) is None:
                continue
            if not member.is_enum or self._is_known(member, value):
                oneof: Any = rival.descriptor.containing_oneof
                raise ParseError(
                    f"expected one field of the oneof {oneof.full_name}, "
                    f"got both {rival.name} and {member.field.name}"
                )

    def _store(self, member: Member, value: Any, message: MessageStore, room: int) -> None:
        field = member.field
        if field.is_list:
            items = value if type(value) is list else read_array(value)
            self._list(member, items, message._get_(field), room)
        elif field.is_map:
            entries = value if type(value) is dict else read_object(value)
            self._map(member, entries, message._get_(field), room)
        else:
            item = self._item(member, value, room)
            if item is not None:
                message._put_(field, item)

    def _list(self, member: Member, values: list[Any], target: ContainerStore, room: int) -> None:
        index = 0
        try:
            for value in values:
                item = self._item(member, value, room)
                if item is not None:
                    target._push_(item)
                index += 1
        except ParseError as error:
            inside_item(error, index)
            raise

    def _map(
        self, member: Member, entries: dict[Any, Any], target: ContainerStore, room: int
    ) -> None:
        key_member: Any = member.key
        for written, value in entries.items():
            try:
                if key_member.is_bool:
                    key = read_bool_key(written)
                else:
                    key = self._item(key_member, written, room)
                if not key_member.is_string and key in target._items:
                    raise ParseError(f"duplicate key {describe(key)}")
                item = self._item(member, value, room)
            except ParseError as error:
                inside_item(error, written)
                raise
            if item is not None:
                target._enter_(key, item)

    def _item(self, member: Member, value: Any, room: int) -> Any:
        """Return one value as it is stored, or None for an enum value that is to be ignored."""
        if member.child is not None:
            return self._message(member.child, value, room - 1)
        item = None
        if type(value) is str:
            item = self._usual_string(member, value)
        elif type(value) is int:
            item = self._usual_integer(member, value)
        elif type(value) is float:
            item = self._usual_real(member, value)
        elif member.is_bool and (value is True or value is False):
            item = value
        return read_scalar(member, value, self._ignore_unknown) if item is None else item

    # These three are short cuts. Each returns None to leave the value to `read_scalar`.

    def _usual_string(self, member: Member, text: str) -> Any:
        if member.is_string:
            return text if self._from_text or text.isascii() else None
        if member.is_enum:
            return member.numbers.get(text)
        if member.is_bytes:
            try:
                return a2b_base64(text, strict_mode=True)
            except ValueError:
                return None
        if member.is_integer and 0 < len(text) <= 20:
            for letter in text:
                if letter not in "-0123456789":
                    return None
            try:
                return self._usual_integer(member, int(text))
            except ValueError:
                return None
        return None

    def _usual_integer(self, member: Member, number: int) -> Any:
        if member.is_integer:
            return number if member.lowest <= number <= member.highest else None
        if member.is_enum:
            return number if number in member.names else None
        return self._usual_real(member, float(number)) if -(10**9) < number < 10**9 else None

    def _usual_real(self, member: Member, number: float) -> Any:
        if member.is_real and -1e38 < number < 1e38:
            return round_to_float32(number) if member.is_float else number
        return None

    def _kind_of(self, table: Table, value: Any) -> Member:
        """Return the member of google.protobuf.Value that holds this kind of JSON value."""
        if value is None:
            name = "null_value"
        elif isinstance(value, str):
            name = "string_value"
        elif isinstance(value, bool):
            name = "bool_value"
        elif isinstance(value, list):
            name = "list_value"
        elif isinstance(value, dict):
            name = "struct_value"
        elif isinstance(value, (int, float)) or is_number(value):
            name = "number_value"
        elif isinstance(value, Mapping) or is_array(value):
            name = "list_value" if is_array(value) else "struct_value"
        else:
            raise expected("a JSON value", value)
        return table.by_other_name[name]

    def _any(self, table: Table, members: dict[Any, Any], message: MessageStore, room: int) -> None:
        if not members:
            return
        if "@type" not in members:
            raise ParseError('expected a "@type" key in the Any')
        if self._types is None:
            self._types = AnyTypes(self._pool or self._root.layout.descriptor.file.pool)
        url = members.pop("@type")
        try:
            held = self._types.table(url)
        except ValueError as error:
            raise ParseError(str(error)) from None
        if held.is_object:
            payload = self._message(held, members, room - 1)
        else:
            payload = self._under_value(held, members, room - 1)
        try:
            # In binary, a map's entry is a level too.
            data = payload._encode_(False, depth_limit(2 * room), False)
        except EncodeError as error:
            raise ParseError(str(error)) from None
        self._store(table.members[0], url, message, room)
        message._put_(table.members[1].field, data)

    def _under_value(self, held: Table, members: dict[Any, Any], room: int) -> MessageStore:
        """Read a well-known type out of an Any, which gives it the key "value"."""
        name = held.layout.descriptor.full_name
        if "value" not in members:
            raise ParseError(f'expected a "value" key in an Any that holds a {name}')
        value = members.pop("value")
        if members and not self._ignore_unknown:
            raise expected(f'only "@type" and "value" for a {name}', next(iter(members)))
        self._skip(members, room + 1)
        try:
            return self._message(held, value, room)
        except ParseError as error:
            inside_field(error, "value")
            raise

    def _skip(self, value: Any, room: int) -> None:
        """Hold an unknown value to the depth limit, as if it were messages and lists of them."""
        is_list = isinstance(value, (list, tuple))
        if not is_list and not isinstance(value, dict):
            return
        if room < (0 if is_list else 1):
            raise ParseError(too_deep(self._limit))
        for item in value if is_list else value.values():
            self._skip(item, room if is_list and isinstance(item, dict) else room - 1)


def _parse_text(value: object, message: Any) -> None:
    if not isinstance(value, str):
        raise expected(f"a {message.DESCRIPTOR.name} as a string", value)
    try:
        message.FromJsonString(value)
    except ValueError as error:
        raise ParseError(str(error)) from None


def _no_such_field(table: Table, key: object) -> ParseError:
    name = table.layout.descriptor.full_name
    if not isinstance(key, str):
        return expected(f"the name of a field of {name}", key)
    hint = did_you_mean(key, table.by_other_name if "_" in key else table.by_json_name)
    kind = "known extension" if key.startswith("[") else "field"
    return ParseError(f"{name} has no {kind} {describe(key)}{hint}")
