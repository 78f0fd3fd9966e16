"""Writes a message as JSON. It specifies what `direct` does faster, and takes what that leaves."""

from binascii import b2a_base64
from math import isfinite
from typing import Any

from dynproto._support.floats import shortest_float32
from dynproto._support.recursion import Steps, run_steps
from dynproto.descriptor import FieldDescriptor
from dynproto.json_format._errors import SerializeToJsonError, inside_field, inside_item
from dynproto.json_format._printing import rules
from dynproto.json_format._printing.output import Scalar, TextOutput, ValueOutput
from dynproto.reflection._storage.cursor import read_level
from dynproto.reflection._storage.layout import Field, Layout, layout_of

_QUOTED = (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64)
_REAL = (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE)


def print_by_levels(message: Any, options: rules.Options, out: TextOutput | ValueOutput) -> Any:
    descriptor = type(message).DESCRIPTOR
    printer = _Printer(options._replace(pool=options.pool or descriptor.file.pool), out)
    run_steps(printer.message(layout_of(descriptor), message, options.limit))
    return out.result()


class _Printer:
    """`room` is how many more levels of messages may start. An unset field's content is None."""

    def __init__(self, options: rules.Options, out: TextOutput | ValueOutput) -> None:
        self._options = options
        self._out = out

    def message(self, layout: Layout, message: Any, room: int) -> Steps[None]:
        if room <= 0:
            raise rules.too_deep_error(self._options.limit)
        name = layout.descriptor.well_known_name
        if not name:
            self._out.open("{")
            yield from self._members(layout, message, room)
            self._out.close("}")
            return
        layout.update()
        held = {field.number: content for field, content in read_level(message)[0]}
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
        fields = read_level(message)[0]
        if self._options.without_presence:
            layout.update()
            present = {field.number for field, _ in fields}
            fields += [
                (layout.by_number[declared.number], None)
                for declared in layout.descriptor.fields
                if not declared.has_presence and declared.number not in present
            ]
        for field, content in fields:
            json_name, proto_name = rules.keys_of(layout, field.descriptor)
            self._out.key(proto_name if self._options.proto_names else json_name)
            try:
                if content is None or field.is_container or field.is_message:
                    yield from self._content(field, content, room)
                else:
                    self._out.scalar(self._scalar(field.descriptor, content))
            except SerializeToJsonError as error:
                inside_field(error, proto_name)
                raise

    def _content(self, field: Field, content: Any, room: int) -> Steps[None]:
        if field.is_map:
            yield from self._map(field.value, content or {}, room)
        elif field.is_list:
            yield from self._list(field, content or [], room)
        elif field.is_message:
            yield self.message(field.child, content, room - 1)
        else:
            value = field.default if content is None else content
            self._out.scalar(self._scalar(field.descriptor, value))

    def _list(self, field: Field, items: list[Any], room: int) -> Steps[None]:
        self._out.open("[")
        for index, item in enumerate(items):
            self._out.next_item()
            try:
                if field.is_message:
                    yield self.message(field.child, item, room - 1)
                else:
                    self._out.scalar(self._scalar(field.descriptor, item))
            except SerializeToJsonError as error:
                inside_item(error, index)
                raise
        self._out.close("]")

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

    def _scalar(self, field: FieldDescriptor, value: Any) -> Scalar:
        cpp_type = field.cpp_type
        if cpp_type == FieldDescriptor.CPPTYPE_STRING:
            if field.type == FieldDescriptor.TYPE_BYTES:
                return b2a_base64(value, newline=False).decode("ascii")
            if isinstance(value, bytes):
                raise rules.invalid_text("the string")
        elif cpp_type in _QUOTED:
            return value if self._options.unquote_int64 and float(value) == value else str(value)
        elif cpp_type in _REAL:
            return self._real(field, value)
        elif cpp_type == FieldDescriptor.CPPTYPE_ENUM and not self._options.enum_numbers:
            name = rules.enum_name(field, value)
            return None if rules.is_null(field) else value if name is None else name
        plain: Scalar = value
        return plain

    def _real(self, field: FieldDescriptor, number: float) -> float | str:
        if self._options.float_precision:
            number = float(format(number, f".{self._options.float_precision}g"))
        elif field.cpp_type == FieldDescriptor.CPPTYPE_FLOAT:
            number = shortest_float32(number)
        if isfinite(number):
            return number
        return "NaN" if number != number else "Infinity" if number > 0 else "-Infinity"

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
            assert self._options.pool is not None
            held = rules.payload_layout(self._options.pool, url)
            self._out.key("@type")
            self._out.scalar(url)
            if room <= 1:
                raise rules.too_deep_error(self._options.limit)
            payload = rules.parse_payload(held, data, self._options.limit)
            if held.descriptor.well_known_name:
                self._out.key("value")
                yield self.message(held, payload, room - 1)
            else:
                yield self._members(held, payload, room - 1)
        self._out.close("}")
