"""Writes messages in the text format."""

from __future__ import annotations

from typing import Any

from dynproto import wire
from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.floats import format_double, format_float32
from dynproto._support.limits import DEFAULT_DEPTH, too_deep
from dynproto.reflection._storage.scalar_checks import is_zero, sorted_keys
from dynproto.reflection._storage.store import ContainerStore, MessageStore
from dynproto.reflection._storage.unknown_fields import UnknownFields
from dynproto.reflection.well_known._any_payloads import TYPE_URL, unpack_any
from dynproto.text_format._parsing.literals import match_type_url
from dynproto.text_format._printing.escapes import BYTE_ESCAPES, escape_bytes, escape_text
from dynproto.text_format._tables import TextField, TextTable

REDACTED = "[REDACTED]"
# Up to this size, a compiled loop is quicker than the calls in `escape_bytes`.
_SHORT_BYTES = 48
# What counts as long when shortening, and how much of it is shown.
LONG_LIST, LIST_START = 16, 8
LONG_STRING, STRING_START = 256, 32


class Printer:
    """The options are those of `MessageToString`. `pad` is the indentation of a line.

    With `for_display`, `debug_redact` values are hidden and what is too deep becomes "...".
    `unknown_mark` starts each line of an unknown field. With `shortens`, long lists and strings are
    cut, and `was_shortened` says whether any was.
    """

    def __init__(
        self,
        as_utf8: bool = True,
        as_one_line: bool = False,
        use_short_repeated_primitives: bool = False,
        pointy_brackets: bool = False,
        use_index_order: bool = False,
        use_field_number: bool = False,
        pool: Any = None,
        indent: int = 0,
        print_unknown_fields: bool = False,
        force_colon: bool = False,
        limit: int = DEFAULT_DEPTH,
        for_display: bool = False,
        unknown_mark: str = "",
        shortens: bool = False,
    ) -> None:
        self.as_utf8 = as_utf8
        self.as_one_line = as_one_line
        self.use_short_repeated_primitives = use_short_repeated_primitives
        self.use_index_order = use_index_order
        self.use_field_number = use_field_number
        self.pool = pool
        self.margin = " " * indent
        self.print_unknown_fields = print_unknown_fields
        self.limit = limit
        self.for_display = for_display
        self.unknown_mark = unknown_mark
        self.shortens = shortens
        self.was_shortened = False
        self.line_end = " " if as_one_line else "\n"
        self.quoted_end = '"' + self.line_end
        self.step = "" if as_one_line else "  "
        opener = " <" if pointy_brackets else " {"
        self.opener = (":" + opener if force_colon else opener) + self.line_end
        self.closer = (">" if pointy_brackets else "}") + self.line_end

    def render(self, message: MessageStore) -> str:
        self.out: list[str] = []
        self._print_message(message, self.margin, 1)
        return "".join(self.out)

    def _print_message(self, message: MessageStore, pad: str, depth: int) -> None:
        if depth > self.limit:
            self._stop(pad)
            return
        table = TextTable.of(message._layout_)
        if table.is_any and self._print_any(message, pad, depth):
            return
        for entry in table.as_declared if self.use_index_order else table.in_order:
            value = message._present_(entry.field)
            if value is not None:
                self._print_field(entry, value, pad, depth)
        if self.print_unknown_fields and message._unknown_():
            fields = UnknownFields()
            fields._read(message._unknown_(), table.layout.is_message_set)
            self._print_unknown(fields, pad + self.unknown_mark, depth)

    def _stop(self, pad: str) -> None:
        if not self.for_display:
            raise EncodeError(too_deep(self.limit))
        self.out += (pad, "...", self.line_end)

    def _print_field(self, entry: TextField, value: Any, pad: str, depth: int) -> None:
        field = entry.field
        if entry.is_redacted and self.for_display:
            self.out += (pad, entry.label, REDACTED, self.line_end)
        elif field.is_map:
            self._print_map(entry, value, pad, depth)
        elif field.is_list:
            self._print_list(entry, value, pad, depth)
        else:
            self._print_value(entry, value, pad, depth)

    def _print_list(
        self, entry: TextField, container: ContainerStore, pad: str, depth: int
    ) -> None:
        if self.use_short_repeated_primitives and not (entry.is_quoted or entry.field.is_message):
            values = ", ".join([self._bare(entry, value) for value in container._items])
            self.out += (pad, self._label(entry), "[", values, "]", self.line_end)
        elif self.shortens and not entry.field.is_message and len(container._items) > LONG_LIST:
            for value in container._items[:LIST_START]:
                self._print_value(entry, value, pad, depth)
            self._note_cut(pad, f"{len(container._items) - LIST_START} more {entry.name}")
        else:
            for value in container._items:
                self._print_value(entry, value, pad, depth)

    def _note_cut(self, pad: str, what: str) -> None:
        self.was_shortened = True
        self.out += (pad, "# ... ", what, self.line_end)

    def _print_map(self, entry: TextField, container: ContainerStore, pad: str, depth: int) -> None:
        if depth >= self.limit:
            self._stop(pad)
            return
        key_entry, value_entry = TextTable.of(entry.field.child).by_slot
        items = container._items
        inner = pad + self.step
        for key in sorted_keys(items):
            self._open(self._name(entry), pad)
            if key or key_entry.has_presence:
                self._print_value(key_entry, key, inner, depth + 1)
            value = items[key]
            if value_entry.has_presence or value or not is_zero(value):
                self._print_value(value_entry, value, inner, depth + 1)
            self._close(pad, self.closer)

    def _print_value(self, entry: TextField, value: Any, pad: str, depth: int) -> None:
        if entry.field.is_message:
            self._print_child(self._name(entry), value, pad, depth)
            return
        if self.shortens and entry.is_quoted and len(value) > LONG_STRING:
            self._print_value(entry, value[:STRING_START], pad, depth)
            unit = "characters" if type(value) is str else "bytes"
            self._note_cut(pad, f"{len(value) - STRING_START} more {unit}")
            return
        out = self.out
        out.append(pad)
        if entry.is_quoted:
            out.append(f'{entry.field.number}: "' if self.use_field_number else entry.quoted_label)
            out.append(self._escaped(value) if entry.is_text else self._escaped_bytes(value))
            out.append(self.quoted_end)
        else:
            out.append(self._label(entry))
            out.append(self._bare(entry, value))
            out.append(self.line_end)

    def _print_child(self, name: str, child: MessageStore, pad: str, depth: int) -> None:
        self._open(name, pad)
        self._print_message(child, pad + self.step, depth + 1)
        self._close(pad, self.closer)

    def _open(self, name: str, pad: str) -> None:
        self.out.append(pad)
        self.out.append(name)
        self.out.append(self.opener)

    def _close(self, pad: str, closer: str) -> None:
        if not self.as_one_line:
            self.out.append(pad)
        self.out.append(closer)

    def _name(self, entry: TextField) -> str:
        return str(entry.field.number) if self.use_field_number else entry.name

    def _label(self, entry: TextField) -> str:
        return f"{entry.field.number}: " if self.use_field_number else entry.label

    def _bare(self, entry: TextField, value: Any) -> str:
        if entry.is_float:
            return format_float32(value)
        if entry.is_double:
            return format_double(value)
        if entry.is_bool:
            return "true" if value else "false"
        if entry.enum_names is not None:
            return entry.enum_names.get(value) or str(value)
        return str(value)

    def _escaped(self, value: Any) -> str:
        if type(value) is str:
            text = value
            for letter in text:
                if letter < " " or letter in "\"'\\\x7f" or (letter > "~" and not self.as_utf8):
                    break
            else:
                return text
        return escape_text(value, self.as_utf8)

    def _escaped_bytes(self, data: bytes) -> str:
        if len(data) > _SHORT_BYTES:
            return escape_bytes(data)
        parts = []
        for byte in data:
            parts.append(BYTE_ESCAPES[byte])
        return "".join(parts)

    def _print_any(self, message: Any, pad: str, depth: int) -> bool:
        """Print an Any as the message that it holds, unless that could not be read back."""
        packed = unpack_any(message, self.pool)
        if packed is None:
            return False
        url = message.GetField(TYPE_URL)
        if not match_type_url(url):
            # The raw bytes would show what is to be hidden.
            if not self.for_display:
                return False
            url = self._escaped(url)
        self._print_child(f"[{url}]", packed, pad, depth)
        return True

    def _print_unknown(self, fields: UnknownFields, pad: str, depth: int) -> None:
        if depth > self.limit:
            self._stop(pad)
            return
        for number, wire_type, value in fields:
            if wire_type == wire.LENGTH_DELIMITED and self.shortens and len(value) > LONG_STRING:
                self.was_shortened = True
                value = f'"{escape_bytes(value[:STRING_START])}"... ({len(value)} bytes)'
            elif wire_type == wire.LENGTH_DELIMITED:
                value = _guess_at(value, self.limit - depth)
            if isinstance(value, UnknownFields):
                self.out.append(f"{pad}{number} {{{self.line_end}")
                self._print_unknown(value, pad + self.step, depth + 1)
                self._close(pad, "}" + self.line_end)
            else:
                self.out.append(f"{pad}{number}: {value}{self.line_end}")


def _guess_at(data: bytes, levels_left: int) -> UnknownFields | str:
    """Take unknown bytes for a message if they are one and it fits, or else for a string."""
    if levels_left > 0:
        try:
            for _ in wire.read_records(data, max_depth=levels_left - 1):
                pass
        except DecodeError:
            pass
        else:
            fields = UnknownFields()
            fields._read(data, False)
            return fields
    return f'"{escape_bytes(data)}"'
