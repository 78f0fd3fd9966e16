"""Writes messages in the text format, in small pieces. It specifies what `direct` does faster.

It also takes what `direct` leaves: custom formats, and messages whose bytes would not do.
"""

from collections.abc import Iterator
from typing import Any

from dynproto._support.floats import format_double, format_float32
from dynproto._support.quoting import escape_bytes, escape_text
from dynproto._support.recursion import Nested, flatten
from dynproto._support.shortening import LIST_START, LONG_LIST, LONG_STRING, STRING_START
from dynproto.descriptor import Descriptor, FieldDescriptor
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection._storage.cursor import read_level
from dynproto.reflection._storage.layout import Field
from dynproto.reflection._storage.scalar_checks import is_zero, sorted_keys
from dynproto.reflection.well_known._any_payloads import TYPE_URL, VALUE
from dynproto.text_format._names import spelling
from dynproto.text_format._printing.anys import expansion, parse_payload
from dynproto.text_format._printing.style import REDACTED, Style
from dynproto.text_format._printing.unknown import SLICE, UnknownPrinter


def declared_position(field: FieldDescriptor) -> int:
    """Return the field's rank under `use_index_order`."""
    return field.number if field.is_extension else field.index


class Printer:
    """`pad` is the indentation of a line. `was_cut` says whether anything has been left out."""

    def __init__(self, style: Style) -> None:
        self._style = style
        self._line_end = style.line_end
        self._step = style.step
        self._margin = " " * style.indent
        self._names: dict[FieldDescriptor, str] = {}
        self.was_cut = False

    def message(self, message: Any) -> Iterator[str]:
        return flatten(self._message(message, self._margin, 1))

    def field(self, field: FieldDescriptor, value: Any) -> Iterator[str]:
        """Yield the line or lines of one value, with the field's name."""
        return flatten(iter([self._item(field, value, self._margin, 0)]))

    def value(self, field: FieldDescriptor, value: Any) -> Iterator[str]:
        if field.message_type is not None:
            return flatten(self._bracketed(value, self._margin, 0))
        if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
            return self._quoted(field, value)
        return iter([self._bare(field, value)])

    def _message(self, message: Any, pad: str, depth: int) -> "Nested[str]":
        style, descriptor = self._style, type(message).DESCRIPTOR
        if depth > style.limit:
            yield style.stop(pad)
            return
        if style.message_formatter and (custom := self._formatted(message, pad)):
            yield custom
            return
        fields, unknown = read_level(message)
        is_any = descriptor.well_known_name == "Any"
        if is_any and (held := self._any(descriptor, fields, pad, depth)):
            yield held
            return
        if style.use_index_order:
            fields.sort(key=lambda pair: declared_position(pair[0].descriptor))
        for field, content in fields:
            yield self._content(field, content, pad, depth)
        if unknown and style.print_unknown_fields:
            printer = UnknownPrinter(unknown, style)
            yield from printer.pieces(descriptor.is_message_set, pad, depth)
            self.was_cut |= printer.was_cut

    def _formatted(self, message: Any, pad: str) -> str | None:
        assert self._style.message_formatter is not None
        text = self._style.message_formatter(message, len(pad), self._style.as_one_line)
        return None if text is None else pad + text + self._line_end

    def _any(
        self, holder: Descriptor, fields: list[tuple[Field, Any]], pad: str, depth: int
    ) -> "Nested[str] | None":
        content = {field.number: value for field, value in fields}
        found = expansion(holder, content.get(TYPE_URL, ""), self._style)
        payload = None if found is None else parse_payload(found[0], content.get(VALUE, b""))
        if found is None or payload is None:
            return None
        return self._child(found[1], payload, pad, depth)

    def _content(self, field: Field, content: Any, pad: str, depth: int) -> "Nested[str] | str":
        style, descriptor = self._style, field.descriptor
        if style.for_display and descriptor.is_redacted:
            return f"{pad}{self._name(descriptor)}: {REDACTED}{self._line_end}"
        if depth == style.shown_depth and descriptor.message_type is not None:
            count = len(content) if field.is_container else 1
            return self._folded(self._name(descriptor), count, pad)
        if field.is_map:
            return self._map(field, content, pad, depth)
        if field.is_list:
            return self._list(descriptor, content, pad, depth)
        return self._item(descriptor, content, pad, depth)

    def _folded(self, name: str, count: int, pad: str) -> str:
        self.was_cut = True
        return self._style.folded_line(pad, name, count)

    def _list(
        self, field: FieldDescriptor, values: list[Any], pad: str, depth: int
    ) -> "Nested[str]":
        style, is_message = self._style, field.message_type is not None
        is_bare = not is_message and field.cpp_type != FieldDescriptor.CPPTYPE_STRING
        if style.use_short_repeated_primitives and is_bare:
            before = f"{pad}{self._name(field)}: ["
            for value in values:
                yield before + self._bare(field, value)
                before = ", "
            yield f"]{self._line_end}"
            return
        is_cut = style.shortens and not is_message and len(values) > LONG_LIST
        for value in values[:LIST_START] if is_cut else values:
            yield self._item(field, value, pad, depth)
        if is_cut:
            self.was_cut = True
            yield style.cut_line(pad, len(values) - LIST_START, spelling(field))

    def _map(self, field: Field, entries: dict[Any, Any], pad: str, depth: int) -> "Nested[str]":
        style, inner = self._style, pad + self._step
        if depth >= style.limit:
            yield style.stop(pad)
            return
        parts = field.key.descriptor, field.value.descriptor
        for key in sorted_keys(entries):
            yield self._opener(self._name(field.descriptor), pad)
            custom = None
            if style.message_formatter:
                entry_class = GetMessageClass(field.child.descriptor)
                custom = self._formatted(entry_class(key=key, value=entries[key]), inner)
            for part, value in () if custom else zip(parts, (key, entries[key]), strict=True):
                if part.has_presence or value or not is_zero(value):
                    yield self._item(part, value, inner, depth + 1)
            yield (custom or "") + self._closer(pad) + self._line_end

    def _item(
        self, field: FieldDescriptor, value: Any, pad: str, depth: int
    ) -> "Nested[str] | str":
        if field.message_type is not None:
            return self._child(self._name(field), value, pad, depth)
        label = f"{pad}{self._name(field)}: "
        if field.cpp_type != FieldDescriptor.CPPTYPE_STRING:
            return label + self._bare(field, value) + self._line_end
        if len(value) > LONG_STRING:
            return self._long_string(field, value, label, pad)
        return f'{label}"{self._escaped(field, value)}"{self._line_end}'

    def _long_string(
        self, field: FieldDescriptor, value: str | bytes, label: str, pad: str
    ) -> "Nested[str]":
        yield label
        yield from self._quoted(field, value[:STRING_START] if self._style.shortens else value)
        yield self._line_end
        if self._style.shortens:
            self.was_cut = True
            unit = "characters" if isinstance(value, str) else "bytes"
            yield self._style.cut_line(pad, len(value) - STRING_START, unit)

    def _child(self, name: str, child: Any, pad: str, depth: int) -> "Nested[str]":
        if 0 < depth == self._style.shown_depth:
            yield self._folded(name, 1, pad)
            return
        yield self._opener(name, pad)
        yield self._message(child, pad + self._step, depth + 1)
        yield self._closer(pad) + self._line_end

    def _bracketed(self, child: Any, pad: str, depth: int) -> "Nested[str]":
        yield self._style.brackets[0] + self._line_end
        yield self._message(child, pad + self._step, depth + 1)
        yield self._closer(pad)

    def _opener(self, name: str, pad: str) -> str:
        colon = ":" if self._style.force_colon else ""
        return f"{pad}{name}{colon} {self._style.brackets[0]}{self._line_end}"

    def _closer(self, pad: str) -> str:
        return ("" if self._style.as_one_line else pad) + self._style.brackets[1]

    def _name(self, field: FieldDescriptor) -> str:
        name = self._names.get(field)
        if name is None:
            name = str(field.number) if self._style.use_field_number else spelling(field)
            self._names[field] = name
        return name

    def _bare(self, field: FieldDescriptor, value: Any) -> str:
        style, cpp_type = self._style, field.cpp_type
        if cpp_type == FieldDescriptor.CPPTYPE_FLOAT:
            spec = style.float_format
            return format_float32(value) if spec is None else format(value, spec)
        if cpp_type == FieldDescriptor.CPPTYPE_DOUBLE:
            spec = style.float_format if style.double_format is None else style.double_format
            return format_double(value) if spec is None else format(value, spec)
        if cpp_type == FieldDescriptor.CPPTYPE_BOOL:
            return "true" if value else "false"
        if field.enum_type is not None and value in field.enum_type.values_by_number:
            return field.enum_type.values_by_number[value].name
        return str(value)

    def _quoted(self, field: FieldDescriptor, value: str | bytes) -> Iterator[str]:
        if field.type == FieldDescriptor.TYPE_STRING and isinstance(value, bytes):
            # Slicing the bytes could split a character.
            value = value.decode(errors="surrogateescape")
        yield '"'
        for offset in range(0, len(value), SLICE // 4):
            yield self._escaped(field, value[offset : offset + SLICE // 4])
        yield '"'

    def _escaped(self, field: FieldDescriptor, value: Any) -> str:
        if field.type == FieldDescriptor.TYPE_BYTES:
            return escape_bytes(value)
        return escape_text(value, self._style.as_utf8)
