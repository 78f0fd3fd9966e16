"""Writes a message as JSON. It specifies `from_bytes`, and takes what that leaves."""

from binascii import b2a_base64
from collections.abc import Callable
from functools import partial
from math import isfinite
from typing import Any

from dynproto._support.floats import shortest_float32
from dynproto._support.recursion import Steps, run_steps
from dynproto._support.unknown import UNKNOWN_KEY
from dynproto.descriptor import FieldDescriptor
from dynproto.json_format._errors import SerializeToJsonError, inside_field, inside_item
from dynproto.json_format._printing import rules
from dynproto.json_format._printing.options import JsonOptions
from dynproto.json_format._printing.output import Scalar, TextOutput, ValueOutput
from dynproto.reflection._core.cursor import read_level
from dynproto.reflection._core.layout import Field, Layout, layout_of

_Converter = Callable[[Any], Scalar]


def print_from_values(message: Any, options: JsonOptions, out: TextOutput | ValueOutput) -> Any:
    descriptor = type(message).DESCRIPTOR
    printer = _Printer(options, options.pool or descriptor.file.pool, out)
    run_steps(printer.message(layout_of(descriptor), message, options.limit))
    return out.result()


class _Printer:
    """`room` is how many more levels of messages may start. An unset field's content is None."""

    def __init__(self, options: JsonOptions, pool: Any, out: TextOutput | ValueOutput) -> None:
        self._pool = pool
        self._options = options
        self._out = out
        self._members_seen: dict[Field, tuple[str, _Converter | None]] = {}
        self._converters: dict[Field, _Converter | None] = {}

    def message(self, layout: Layout, message: Any, room: int) -> Steps[None]:
        if room <= 0:
            raise rules.too_deep_error(self._options.limit)
        name = layout.descriptor.well_known_name
        if name:
            return self._well_known(name, layout, message, room)
        self._out.open("{")
        return self._members(layout, message, room)

    def _well_known(self, name: str, layout: Layout, message: Any, room: int) -> Steps[None]:
        layout.update()
        fields, unknown = read_level(message)
        if unknown and self._options.keeps_unknown:
            raise rules.no_place_for_unknown(layout)
        held = {field.number: content for field, content in fields}
        if name == "Value":
            yield from self._value(layout, held, room)
        elif name == "Any":
            yield from self._any(held.get(1, ""), held.get(2, b""), room)
        elif name in ("Timestamp", "Duration"):
            self._out.scalar(rules.time_text(name, held.get(1, 0), held.get(2, 0)))
        elif name == "FieldMask":
            self._out.scalar(rules.mask_text(held.get(1, [])))
        else:
            # The wrappers, Struct and ListValue stand for their one field.
            yield from self._content(layout.by_number[1], held.get(1), room)

    def _members(self, layout: Layout, message: Any, room: int) -> Steps[None]:
        """Write the rest of an object that is open."""
        fields, unknown = read_level(message)
        if self._options.without_presence:
            layout.update()
            present = {field.number for field, _ in fields}
            fields += [
                (layout.by_number[declared.number], None)
                for declared in layout.descriptor.fields
                if not declared.has_presence and declared.number not in present
            ]
        out = self._out
        for field, content in fields:
            key, convert = self._members_seen.get(field) or self._member(layout, field)
            out.key(key)
            try:
                if content is None or field.is_container or convert is None:
                    yield from self._content(field, content, room)
                else:
                    out.scalar(convert(content))
            except SerializeToJsonError as error:
                inside_field(error, rules.keys_of(layout, field.descriptor)[1])
                raise
        if unknown and self._options.keeps_unknown:
            self._unknown(unknown)
        out.close("}")

    def _unknown(self, data: bytes) -> None:
        self._out.key(UNKNOWN_KEY)
        self._out.scalar(_base64(data))

    def _member(self, layout: Layout, field: Field) -> tuple[str, _Converter | None]:
        key = rules.keys_of(layout, field.descriptor)[bool(self._options.proto_names)]
        return self._members_seen.setdefault(field, (key, self._converter(field)))

    def _converter(self, field: Field) -> _Converter | None:
        """Return what makes JSON of one value, or None for a message."""
        if field not in self._converters:
            self._converters[field] = _converter(field.descriptor, self._options)
        return self._converters[field]

    def _content(self, field: Field, content: Any, room: int) -> Steps[None]:
        out = self._out
        if field.is_map:
            yield from self._map(field.value, content or {}, room)
            return
        convert = self._converter(field)
        if not field.is_list:
            if convert is None:
                yield self.message(field.child, content, room - 1)
            else:
                out.scalar(convert(field.default if content is None else content))
            return
        out.open("[")
        for index, item in enumerate(content or ()):
            out.next_item()
            try:
                if convert is None:
                    yield self.message(field.child, item, room - 1)
                else:
                    out.scalar(convert(item))
            except SerializeToJsonError as error:
                inside_item(error, index)
                raise
        out.close("]")

    def _map(self, of_values: Field, entries: dict[Any, Any], room: int) -> Steps[None]:
        self._out.open("{")
        for key, item in entries.items():
            if isinstance(key, bytes):
                raise rules.invalid_text("a key")
            self._out.key("true" if key is True else "false" if key is False else str(key))
            try:
                yield from self._content(of_values, item, room)
            except SerializeToJsonError as error:
                inside_item(error, key)
                raise
        self._out.close("}")

    def _value(self, layout: Layout, held: dict[int, Any], room: int) -> Steps[None]:
        number, content = next(iter(held.items()), (1, None))
        if number == 1:
            self._out.scalar(None)
        elif isinstance(content, float) and not isfinite(content):
            raise rules.not_finite(content)
        else:
            yield from self._content(layout.by_number[number], content, room)

    def _any(self, url: str, data: bytes, room: int) -> Steps[None]:
        self._out.open("{")
        if url or data:
            if room <= 1:
                raise rules.too_deep_error(self._options.limit)
            payload = rules.expanded_payload(self._options, self._pool, url, data)
            self._out.key("@type")
            self._out.scalar(url)
            if payload is None:
                self._unknown(data)
            elif payload.DESCRIPTOR.well_known_name:
                self._out.key("value")
                yield self.message(layout_of(payload.DESCRIPTOR), payload, room - 1)
            else:
                yield self._members(layout_of(payload.DESCRIPTOR), payload, room - 1)
                return
        self._out.close("}")


def _converter(field: FieldDescriptor, options: JsonOptions) -> _Converter | None:
    cpp_type = field.cpp_type
    if cpp_type == FieldDescriptor.CPPTYPE_MESSAGE:
        return None
    if cpp_type == FieldDescriptor.CPPTYPE_STRING:
        return _base64 if field.type == FieldDescriptor.TYPE_BYTES else _checked_text
    if cpp_type in (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64):
        return _unquoted_if_exact if options.unquote_int64 else str
    if cpp_type in (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE):
        return partial(_real, cpp_type == FieldDescriptor.CPPTYPE_FLOAT, options.float_precision)
    if cpp_type == FieldDescriptor.CPPTYPE_ENUM and not options.enum_numbers:
        return (lambda number: None) if rules.is_null(field) else partial(_enum, field)
    return bool if cpp_type == FieldDescriptor.CPPTYPE_BOOL else int


def _base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode("ascii")


def _checked_text(value: str | bytes) -> str:
    if isinstance(value, bytes):
        raise rules.invalid_text("the string")
    return value


def _unquoted_if_exact(number: int) -> int | str:
    return number if float(number) == number else str(number)


def _real(is_float: bool, precision: int | None, number: float) -> float | str:
    if precision:
        number = float(format(number, f".{precision}g"))
    elif is_float:
        number = shortest_float32(number)
    if isfinite(number):
        return number
    return "NaN" if number != number else "Infinity" if number > 0 else "-Infinity"


def _enum(field: FieldDescriptor, number: int) -> int | str:
    name = rules.enum_name(field, number)
    return number if name is None else name
