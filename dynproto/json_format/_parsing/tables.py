"""What reading JSON needs to know about each message type, worked out once."""

from __future__ import annotations

from typing import Any

from dynproto.json_format._names import extension_key, json_names, other_key
from dynproto.reflection._core.enum_names import value_names
from dynproto.reflection._core.layout import Field, Layout, building_lock, reading_key
from dynproto.reflection._core.names import NameIndex


class JsonField:
    """One field as a member of a JSON object. A map has the members `key` and `value`."""

    def __init__(self, field: Field, json_name: str) -> None:
        self.field = field
        descriptor = field.descriptor
        enum, oneof = descriptor.enum_type, descriptor.containing_oneof
        self.json_name = json_name
        self.oneof = oneof if oneof is not None and len(oneof.fields) > 1 else None
        self.key: Any = JsonField(field.key, "") if field.is_map else None
        self.value: Any = JsonField(field.value, "") if field.is_map else None
        self.child: Any = json_table_of(field.child) if field.is_message else None
        self.names: Any = None if enum is None else value_names(enum, with_json_names=True)
        # Whether null is a value of this type. Elsewhere it stands for "not set".
        if enum is None:
            self.takes_null = self.child is not None and self.child.is_value
        else:
            self.takes_null = enum.full_name == "google.protobuf.NullValue"


class JsonTable:
    """The members of one message type. It has none until `update`."""

    def __init__(self, layout: Layout) -> None:
        name = layout.descriptor.well_known_name
        self.layout = layout
        self.is_object = not name
        self.is_any = name == "Any"
        self.is_value = name == "Value"
        self.is_empty = layout.descriptor.full_name == "google.protobuf.Empty"
        self.is_duration = name == "Duration"
        self.is_time = self.is_duration or name == "Timestamp"
        # The other well-known types, the wrappers, Struct and ListValue, stand for their one field.
        self.is_text = self.is_time or name == "FieldMask"
        self.is_whole = False
        # In order of number, and then the extensions.
        self.members: list[JsonField] = []
        self.by_json_name: dict[str, JsonField] = {}
        self.by_other_name: dict[str, JsonField] = {}
        self.index = NameIndex()

    def update(self) -> None:
        """Take in the fields, and the extensions that the pool has by now."""
        if self.is_whole:
            return
        self.layout.update()
        if len(self.members) != len(self.layout.by_number):
            with building_lock:
                self._catch_up()
        self.is_whole = not self.layout.is_extendable

    def _catch_up(self) -> None:
        known = len(self.members)
        names = {} if known else json_names(self.layout.descriptor)
        members = []
        for field in self.layout.latest_fields(known):
            name = extension_key(field.descriptor) if field.is_extension else names[field.name]
            member = JsonField(field, name)
            members.append(member)
            self.by_json_name[name] = member
            self.index.add(name, member)
            other_name = other_key(field.descriptor)
            self.by_other_name[other_name] = member
            if other_name not in self.by_json_name:
                self.index.add(other_name, member)
        # Last, so that another thread never takes a half-built table for a whole one.
        self.members[known:] = members


def json_table_of(layout: Layout) -> JsonTable:
    """Return the table of a type. Its layout owns it."""
    key = reading_key("json reading")
    table: JsonTable | None = layout.format_tables.get(key)
    if table is None:
        table = layout.format_tables.setdefault(key, JsonTable(layout))
    return table
