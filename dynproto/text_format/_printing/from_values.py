"""Writes messages in the text format, in small pieces. It specifies `from_bytes`.

It also takes what that leaves: custom formats, and messages whose bytes would not do.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from dynproto._support.floats import format_double, format_float32, round_to_float32
from dynproto._support.limits import LIST_START, LONG_LIST, LONG_STRING, STRING_START
from dynproto._support.quoting import BYTE_ESCAPES, escape_bytes, escape_text
from dynproto._support.recursion import Nested, flatten
from dynproto.descriptor import Descriptor, FieldDescriptor
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection._core.cursor import read_level
from dynproto.reflection._core.layout import Field
from dynproto.reflection._core.scalar_checks import is_zero, sorted_keys
from dynproto.reflection.well_known._any_payloads import TYPE_URL, VALUE
from dynproto.text_format._names import declared_position, plain_spelling, spelling
from dynproto.text_format._printing.anys import expansion, hides_damaged, parse_payload
from dynproto.text_format._printing.style import Style
from dynproto.text_format._printing.unknown import SLICE, UnknownPrinter

# A character takes up to four bytes.
_LONGEST_SLICE = SLICE // 4
_LATIN = "latin-1"
_BARE_QUOTES = dict(enumerate(BYTE_ESCAPES)) | {ord(each): each for each in "\"'\\"}


class _Label(NamedTuple):
    """`spell` is None for a message, and gives a string in its quotes."""

    field: FieldDescriptor
    name: str
    spell: Callable[[Any], str] | None
    is_string: bool
    is_hidden: bool


class Printer:
    """`pad` is the indentation of a line. `was_cut` says whether anything has been left out."""

    def __init__(self, style: Style) -> None:
        self._style = style
        self._line_end = style.line_end
        self._step = style.step
        self._margin = " " * style.indent
        self._opener = f"{':' * style.force_colon} {style.brackets[0]}{style.line_end}"
        self._closer = style.brackets[1] + style.line_end
        self._labels: dict[FieldDescriptor, _Label] = {}
        self._sorts_maps = True
        self.was_cut = False

    def message(self, message: Any) -> Iterator[str]:
        return flatten(self._message(message, self._margin, 1))

    def field(self, field: FieldDescriptor, value: Any) -> Iterator[str]:
        """Yield the line or lines of one value, with the field's name."""
        return flatten(self._items(self._label(field), [value], self._margin, 0))

    def value(self, field: FieldDescriptor, value: Any) -> Iterator[str]:
        label, brackets = self._label(field), self._style.brackets
        if label.spell is None:
            yield brackets[0] + self._line_end
            yield from flatten(self._message(value, self._margin + self._step, 1))
            yield self._outdent(self._margin) + brackets[1]
        else:
            yield from self._quoted(label, value) if label.is_string else [label.spell(value)]

    def _message(self, message: Any, pad: str, depth: int) -> "Nested[str]":
        style, descriptor = self._style, type(message).DESCRIPTOR
        if depth > style.limit:
            yield style.stop(pad)
            return
        if style.message_formatter and (custom := self._formatted(message, pad)):
            yield custom
            return
        fields, unknown = read_level(message)
        is_any = descriptor.well_known_name == "Any" and not style.upb_order
        if is_any and (held := self._any(descriptor, fields, pad, depth)):
            yield held
            fields, unknown = [], unknown if style.keeps_unknown else b""
        if style.use_index_order:
            fields.sort(key=lambda pair: declared_position(pair[0].descriptor))
        elif style.upb_order:
            fields.sort(key=lambda pair: pair[0].is_extension)
        for field, content in fields:
            label = self._labels.get(field.descriptor) or self._label(field.descriptor)
            if label.is_hidden:
                yield style.redacted_line(pad, label.name)
            elif field.is_container:
                yield from self._container(field, label, content, pad, depth)
            elif label.spell and not (label.is_string and len(content) > LONG_STRING):
                yield f"{pad}{label.name}: {label.spell(content)}{self._line_end}"
            else:
                yield from self._items(label, [content], pad, depth)
        if unknown and (style.print_unknown_fields or style.keeps_unknown):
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
        if found is None:
            return None
        held, name = found
        payload = parse_payload(held, content.get(VALUE, b""), self._style)
        if payload is not None:
            return self._payload(name, payload, pad, depth)
        if self._style.for_display and hides_damaged(held):
            return (line for line in [self._style.redacted_line(pad, name)])
        return None

    def _payload(self, name: str, payload: Any, pad: str, depth: int) -> "Nested[str]":
        """The order of a map's entries is part of an Any's bytes."""
        sorted_maps = self._sorts_maps
        self._sorts_maps = not self._style.keeps_unknown
        yield self._children(name, [payload], pad, depth)
        self._sorts_maps = sorted_maps

    def _container(
        self, field: Field, label: _Label, content: Any, pad: str, depth: int
    ) -> "Nested[str]":
        if field.is_map:
            return self._map(field, label.name, content, pad, depth)
        if self._style.use_short_repeated_primitives and label.spell and not label.is_string:
            return self._short_list(label.name, map(label.spell, content), pad)
        if self._style.shortens and label.spell and len(content) > LONG_LIST:
            return self._cut_list(label, content, pad)
        return self._items(label, content, pad, depth)

    def _items(self, label: _Label, values: list[Any], pad: str, depth: int) -> "Nested[str]":
        if label.spell is None:
            return self._children(label.name, values, pad, depth)
        return self._scalars(label, label.spell, values, pad)

    def _children(self, name: str, children: list[Any], pad: str, depth: int) -> "Nested[str]":
        if 0 < depth == self._style.shown_depth:
            yield self._folded(name, len(children), pad)
            return
        opener, closer = pad + name + self._opener, self._outdent(pad) + self._closer
        for child in children:
            yield opener
            yield self._message(child, pad + self._step, depth + 1)
            yield closer

    def _scalars(
        self, label: _Label, spell: Callable[[Any], str], values: list[Any], pad: str
    ) -> Iterator[str]:
        before, shortens = f"{pad}{label.name}: ", self._style.shortens
        for value in values:
            if not label.is_string or len(value) <= LONG_STRING:
                yield before + spell(value) + self._line_end
                continue
            yield before
            yield from self._quoted(label, value[:STRING_START] if shortens else value)
            yield self._line_end
            if shortens:
                unit = "characters" if isinstance(value, str) else "bytes"
                yield self._cut(len(value) - STRING_START, unit, pad)

    def _short_list(self, name: str, values: Iterator[str], pad: str) -> Iterator[str]:
        yield f"{pad}{name}: [{next(values)}"
        for value in values:
            yield f", {value}"
        yield f"]{self._line_end}"

    def _cut_list(self, label: _Label, values: list[Any], pad: str) -> "Nested[str]":
        yield self._items(label, values[:LIST_START], pad, 0)
        yield self._cut(len(values) - LIST_START, spelling(label.field), pad)

    def _map(
        self, field: Field, name: str, entries: dict[Any, Any], pad: str, depth: int
    ) -> "Nested[str]":
        style, inner = self._style, pad + self._step
        if depth == style.shown_depth or depth >= style.limit:
            is_folded = depth == style.shown_depth
            yield self._folded(name, len(entries), pad) if is_folded else style.stop(pad)
            return
        labels = self._label(field.key.descriptor), self._label(field.value.descriptor)
        keys = sorted_keys(entries, style.upb_order) if self._sorts_maps else list(entries)
        for key in reversed(keys) if style.upb_order else keys:
            yield pad + name + self._opener
            custom = None
            if style.message_formatter:
                entry_class = GetMessageClass(field.child.descriptor)
                custom = self._formatted(entry_class(key=key, value=entries[key]), inner)
            for label, value in () if custom else zip(labels, (key, entries[key]), strict=True):
                if label.field.has_presence or style.upb_order or value or not is_zero(value):
                    yield from self._items(label, [value], inner, depth + 1)
            yield (custom or "") + self._outdent(pad) + self._closer

    def _cut(self, count: int, what: str, pad: str) -> str:
        self.was_cut = True
        return self._style.cut_line(pad, count, what)

    def _folded(self, name: str, count: int, pad: str) -> str:
        self.was_cut = True
        return self._style.folded_line(pad, name, count)

    def _outdent(self, pad: str) -> str:
        return pad if self._step else ""

    def _label(self, field: FieldDescriptor) -> _Label:
        if field not in self._labels:
            style = self._style
            self._labels[field] = _Label(
                field,
                _name_of(field, style),
                None if field.message_type is not None else _speller(field, style),
                field.cpp_type == FieldDescriptor.CPPTYPE_STRING,
                style.for_display and field.is_redacted,
            )
        return self._labels[field]

    def _quoted(self, label: _Label, value: str | bytes) -> Iterator[str]:
        assert label.spell is not None
        if label.field.type == FieldDescriptor.TYPE_STRING and isinstance(value, bytes):
            # Slicing the bytes could split a character.
            value = value.decode(errors="surrogateescape")
        yield '"'
        for offset in range(0, len(value), _LONGEST_SLICE):
            yield label.spell(value[offset : offset + _LONGEST_SLICE])[1:-1]
        yield '"'


def _name_of(field: FieldDescriptor, style: Style) -> str:
    if style.upb_order:
        return plain_spelling(field)
    return str(field.number) if style.use_field_number else spelling(field)


def _real_as_upb(is_float: bool, value: float) -> str:
    short = format(value, ".6g" if is_float else ".15g")
    is_exact = (round_to_float32(float(short)) if is_float else float(short)) == value
    return short if is_exact else format(value, ".9g" if is_float else ".17g")


def _speller(field: FieldDescriptor, style: Style) -> Callable[[Any], str]:
    if field.type == FieldDescriptor.TYPE_STRING:
        return lambda value: f'"{escape_text(value, style.as_utf8)}"'
    if field.type == FieldDescriptor.TYPE_BYTES and style.has_bare_quotes:
        return lambda value: f'"{value.decode(_LATIN).translate(_BARE_QUOTES)}"'
    if field.type == FieldDescriptor.TYPE_BYTES:
        return lambda value: f'"{escape_bytes(value)}"'
    if field.type == FieldDescriptor.TYPE_BOOL:
        return lambda value: "true" if value else "false"
    if field.enum_type is not None:
        members = field.enum_type.values_by_number
        return lambda value: members[value].name if value in members else str(value)
    if field.type not in (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE):
        return str
    is_float = field.type == FieldDescriptor.TYPE_FLOAT
    if style.upb_order:
        return partial(_real_as_upb, is_float)
    spec = style.float_format if is_float or style.double_format is None else style.double_format
    if spec is None:
        return format_float32 if is_float else format_double
    return lambda value: format(value, spec)
