"""What JSON needs to know about each message type, worked out once."""

from __future__ import annotations

from typing import Any

from dynproto.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from dynproto.reflection._storage.layout import Field, Layout
from dynproto.reflection._storage.scalar_checks import INTEGER_RANGES


class Member:
    """One field as a member of a JSON object.

    The `is_` facts and `child` describe one value: the field's own, a list's item or a map's value.
    """

    def __init__(self, field: Field, json_name: str) -> None:
        self.field = field
        self.json_name = json_name
        self.proto_name = json_name if field.is_extension else field.name
        self.key = Member(field.key, "") if field.is_map else None
        self.item = field.value if field.is_map else field
        kind = self.item.kind
        self.is_string = kind == FieldDescriptor.TYPE_STRING
        self.is_bytes = kind == FieldDescriptor.TYPE_BYTES
        self.is_bool = kind == FieldDescriptor.TYPE_BOOL
        self.is_enum = kind == FieldDescriptor.TYPE_ENUM
        self.is_float = kind == FieldDescriptor.TYPE_FLOAT
        self.is_real = self.is_float or kind == FieldDescriptor.TYPE_DOUBLE
        self.is_integer = kind in INTEGER_RANGES and not self.is_enum
        allowed = INTEGER_RANGES.get(kind, range(1))
        self.lowest, self.highest = allowed[0], allowed[-1]
        self.is_quoted = self.highest.bit_length() > 32
        self.child: Any = table_of(self.item.child) if self.item.is_message else None
        # Whether null is a value of this type. Elsewhere it stands for "not set".
        self.takes_null = self.child is not None and self.child.is_value
        self.names: dict[int, str] = {}
        self.numbers: dict[str, int] = {}
        if self.item.descriptor.enum_type is not None:
            self._take_enum(self.item.descriptor.enum_type)

    def _take_enum(self, enum: EnumDescriptor) -> None:
        self.takes_null = enum.full_name == "google.protobuf.NullValue"
        for value in enum.values:
            self.names.setdefault(value.number, value.name)
            self.numbers[value.name] = value.number


class Table:
    """The members of one message type. It has none until `update`."""

    def __init__(self, layout: Layout) -> None:
        name = layout.descriptor.well_known_name
        self.layout = layout
        self.is_object = not name
        self.is_any = name == "Any"
        self.is_value = name == "Value"
        # The other well-known types, the wrappers, Struct and ListValue, stand for their one field.
        self.is_text = name in ("Timestamp", "Duration", "FieldMask")
        self.fields: tuple[Field, ...] | None = None
        self.members: tuple[Member, ...] = ()
        self.without_presence: tuple[Member, ...] = ()
        self.by_json_name: dict[str, Member] = {}
        self.by_other_name: dict[str, Member] = {}

    def update(self) -> None:
        """Take in the fields, and the extensions that the pool has by now."""
        self.layout.update()
        if self.fields is not self.layout.fields:
            self._build(self.layout.fields)

    def _build(self, fields: tuple[Field, ...]) -> None:
        descriptor = self.layout.descriptor
        names = _json_names(descriptor)
        members = {}
        for field in fields:
            name = f"[{field.descriptor.full_name}]" if field.is_extension else names[field.name]
            members[field.number] = Member(field, name)
        self.members = tuple(members.values())
        self.without_presence = tuple(
            [
                members[declared.number]
                for declared in descriptor.fields
                if not declared.has_presence
            ]
        )
        self.by_json_name = {member.json_name: member for member in members.values()}
        self.by_other_name = {
            _other_name(member, self.layout): member for member in members.values()
        }
        # Last, so that another thread never takes a half-built table for a whole one.
        self.fields = fields


def table_of(layout: Layout) -> Table:
    """Return the one table of a type. Its layout owns it."""
    table: Table | None = layout.format_tables.get("json")
    if table is None:
        table = layout.format_tables.setdefault("json", Table(layout))
    return table


def _json_names(descriptor: Descriptor) -> dict[str, str]:
    """Map each field's name to its key. proto2 lets JSON names clash; then fields use their own."""
    owners = {field.json_name: field for field in descriptor.fields}
    names = {field.name: field.json_name for field in descriptor.fields}
    displaced = [field for field in descriptor.fields if owners[field.json_name] is not field]
    while displaced:
        field = displaced.pop()
        names[field.name] = field.name
        if field.name in owners:
            displaced.append(owners.pop(field.name))
    return names


def _other_name(member: Member, layout: Layout) -> str:
    """Return the second key that parsers accept for a member."""
    descriptor = member.field.descriptor
    if layout.is_message_set and descriptor.extension_scope is descriptor.message_type is not None:
        return f"[{descriptor.message_type.full_name}]"
    return member.proto_name
