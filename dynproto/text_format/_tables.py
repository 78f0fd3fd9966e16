"""What the text format needs to know about a message type, worked out once per type."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from dynproto import wire
from dynproto.descriptor import FieldDescriptor
from dynproto.reflection._storage.layout import Field, Layout
from dynproto.reflection._storage.message_set import item_framing
from dynproto.reflection._storage.scalar_checks import INTEGER_RANGES
from dynproto.reflection.well_known._any_payloads import is_any

_ZIGZAG_TYPES = (FieldDescriptor.TYPE_SINT32, FieldDescriptor.TYPE_SINT64)
_FIXED_WIDTHS = {wire.FIXED32: 4, wire.FIXED64: 8}


class TextField:
    """One field or extension. `name` is how the text spells it, brackets included."""

    def __init__(self, field: Field) -> None:
        descriptor = field.descriptor
        self.field = field
        self.name = _spelling(descriptor)
        self.label = f"{self.name}: "
        self.quoted_label = f'{self.label}"'
        self.is_redacted = descriptor.is_redacted
        # The fields of a map's entry have the presence that their file's syntax gives them.
        self.has_presence = descriptor.has_presence
        # What may be given only once in a message.
        self.choice = descriptor.containing_oneof or descriptor

        cpp_type = descriptor.cpp_type
        self.is_text = field.kind == FieldDescriptor.TYPE_STRING
        self.is_quoted = cpp_type == FieldDescriptor.CPPTYPE_STRING
        self.is_bool = cpp_type == FieldDescriptor.CPPTYPE_BOOL
        self.is_float = cpp_type == FieldDescriptor.CPPTYPE_FLOAT
        self.is_double = cpp_type == FieldDescriptor.CPPTYPE_DOUBLE
        self.is_group = field.kind == FieldDescriptor.TYPE_GROUP
        self.is_zigzag = field.kind in _ZIGZAG_TYPES
        self.width = _FIXED_WIDTHS.get(field.wire_type, 0)
        allowed = INTEGER_RANGES.get(field.kind, range(2))
        self.lowest, self.highest = allowed[0], allowed[-1]

        self.enum_numbers: dict[str, int] | None = None
        self.enum_names: dict[int, str] | None = None
        if descriptor.enum_type is not None:
            values = descriptor.enum_type.values
            self.enum_numbers = {value.name: value.number for value in values}
            self.enum_names = {value.number: value.name for value in reversed(values)}

        # What stands before and after each value on the wire.
        self.head = wire.encode_tag(field.number, field.wire_type)
        self.tail = wire.encode_tag(field.number, wire.END_GROUP) if self.is_group else b""
        if field.is_extension and descriptor.containing_type.is_message_set:
            self.head, self.tail = item_framing(field.number)
            self.is_group = False


class TextTable:
    """A type's fields by every spelling that is read, and in the order of their slots."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.source = layout.fields
        self.by_slot = [TextField(field) for field in sorted(self.source, key=attrgetter("slot"))]
        self.in_order = [self.by_slot[field.slot] for field in self.source]
        self.as_declared = sorted(self.in_order, key=_declared_position)
        self.by_name = {entry.name: entry for entry in self.by_slot}
        self.by_number = {str(entry.field.number): entry for entry in self.by_slot}
        for entry in self.by_slot:
            self.by_name[_plain_spelling(entry.field.descriptor)] = entry
        self.is_any = is_any(layout.descriptor)

    @staticmethod
    def of(layout: Layout) -> TextTable:
        """Return a type's table, with the extensions that its pool has by now."""
        layout.update()
        table: TextTable | None = layout.format_tables.get("text")
        if table is None or table.source is not layout.fields:
            table = layout.format_tables["text"] = TextTable(layout)
        return table


def table_of(layout: Layout) -> TextTable:
    """`TextTable.of` for modules that are not compiled."""
    return TextTable.of(layout)


def _declared_position(entry: TextField) -> int:
    field = entry.field
    return field.number if field.is_extension else field.descriptor.index


def _plain_spelling(field: FieldDescriptor) -> str:
    return f"[{field.full_name}]" if field.is_extension else field.name


def _spelling(field: FieldDescriptor) -> str:
    """A MessageSet item and a group that is declared in place go by the names of their types."""
    held: Any = field.message_type
    if field.is_extension:
        if field.containing_type.is_message_set and held and held is field.extension_scope:
            return f"[{field.full_name.rpartition('.')[0]}]"
    elif (
        field.type == FieldDescriptor.TYPE_GROUP
        and held.containing_type is field.containing_type
        and held.name.lower() == field.name
    ):
        return str(held.name)
    return _plain_spelling(field)
