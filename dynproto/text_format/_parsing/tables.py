"""What reading text needs to know about each message type, worked out once."""

from __future__ import annotations

from typing import Any

from dynproto.reflection._core.enum_names import value_names
from dynproto.reflection._core.layout import Field, Layout, building_lock, reading_key
from dynproto.reflection._core.names import NameIndex
from dynproto.text_format._names import plain_spelling, spelling

_BITS = [2**place for place in list(range(64))]


class TextField:
    """One field or extension. `name` is how the text spells it, brackets included."""

    def __init__(self, field: Field) -> None:
        self.field = field
        descriptor = field.descriptor
        enum, oneof = descriptor.enum_type, descriptor.containing_oneof
        self.name = spelling(descriptor)
        # The fields of a map's entry have the presence that their file's syntax gives them.
        self.has_presence = descriptor.has_presence
        self.checks_utf8 = field.checks_utf8 or (
            field.is_string and not descriptor.file.pool._policy.reads_any_bytes_as_text
        )
        # What may be given only once in a message. Most have a bit that stands for them.
        self.choice = oneof or descriptor
        has_rivals = oneof is not None and len(oneof.fields) > 1
        self.bit = 0 if has_rivals or field.slot >= len(_BITS) else _BITS[field.slot]
        self.child: Any = None if field.child is None else text_table_of(field.child)
        self.names: Any = None if enum is None else value_names(enum, with_json_names=False)


class TextTable:
    """A type's fields by every spelling that is read. It has none until `update`."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.is_any = layout.descriptor.well_known_name == "Any"
        self.reserved_names = frozenset(layout.descriptor.reserved_names)
        self.is_whole = False
        # In order of number, and then the extensions.
        self.entries: list[TextField] = []
        self.by_number: dict[str, TextField] = {}
        self.index = NameIndex()

    def update(self) -> None:
        """Take in the fields, and the extensions that the pool has by now."""
        self.layout.update()
        if len(self.entries) != len(self.layout.by_number):
            with building_lock:
                self._catch_up()
        self.is_whole = not self.layout.is_extendable

    def _catch_up(self) -> None:
        known = len(self.entries)
        entries = [TextField(field) for field in self.layout.latest_fields(known)]
        for entry in entries:
            self.by_number[str(entry.field.number)] = entry
            self.index.add(plain_spelling(entry.field.descriptor), entry)
            if entry.name not in self.index.by_name:
                self.index.add(entry.name, entry)
        # Last, so that another thread never takes a half-built table for a whole one.
        self.entries[known:] = entries


def text_table_of(layout: Layout) -> TextTable:
    """Return the table of a type. Its layout owns it."""
    key = reading_key("text reading")
    table: TextTable | None = layout.format_tables.get(key)
    if table is None:
        table = layout.format_tables.setdefault(key, TextTable(layout))
    return table
