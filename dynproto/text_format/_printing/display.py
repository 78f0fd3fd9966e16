"""`str` and `repr` of a message. Both hide `debug_redact` values and cut off what is too deep."""

from keyword import iskeyword
from math import isfinite
from typing import Any

from dynproto._support.floats import format_float32
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto._support.recursion import Steps, run_steps
from dynproto.descriptor import Descriptor, FieldDescriptor
from dynproto.reflection._core.cursor import read_level
from dynproto.reflection._core.layout import Field
from dynproto.reflection.well_known._any_payloads import TYPE_URL, VALUE
from dynproto.text_format._printing.anys import hides_damaged, parse_payload
from dynproto.text_format._printing.style import Style
from dynproto.text_format._printing.writing import to_text

# The root and the levels below it that a binary parse allows.
_SHOWN_DEPTH = DEFAULT_DEPTH + 1
_DISPLAY = Style(limit=_SHOWN_DEPTH, for_display=True)
# A name and not a string, so that evaluating it fails instead of giving a different message.
_HIDDEN = "REDACTED"


def to_str(message: Any) -> str:
    return to_text(message, _DISPLAY)


def to_repr(message: Any) -> str:
    """Return an expression that makes an equal message where the classes are in scope."""
    return run_steps(_ExpressionWriter().message(message, 1))


class _ExpressionWriter:
    def __init__(self) -> None:
        # Running counts, by which a message can tell what happened inside it.
        self._omissions = 0
        self._invalid_strings = 0

    def message(self, message: Any, depth: int) -> Steps[str]:
        fields, unknown = read_level(message)
        descriptor = type(message).DESCRIPTOR
        name = _class_name(descriptor)
        if depth > _SHOWN_DEPTH:
            self._omissions += 1
            return f"{name}(...)"
        omissions, invalid_strings = self._omissions, self._invalid_strings
        call = f"{name}({(yield from self._arguments(descriptor, fields, depth))})"
        # No constructor takes a string that is not UTF-8, or unknown fields.
        if self._invalid_strings > invalid_strings and self._omissions == omissions:
            self._invalid_strings = invalid_strings
            data = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
            return f"{name}.FromString({data!r})"
        if unknown:
            known = f"{call}.SerializePartialToString() + " if fields else ""
            return f"{name}.FromString({known}{unknown!r})"
        return call

    def _arguments(
        self, holder: Descriptor, fields: list[tuple[Field, Any]], depth: int
    ) -> Steps[str]:
        is_any = holder.well_known_name == "Any"
        hides_payload = is_any and (yield from _holds_secrets(holder, fields, depth))
        keywords, spread = [], []
        for field, content in fields:
            descriptor = field.descriptor
            if descriptor.is_redacted or (hides_payload and field.number == VALUE):
                self._omissions += 1
                shown = _HIDDEN
            elif field.is_container or field.is_message:
                shown = yield from self._content(field, content, depth)
            else:
                shown = self._scalar(descriptor, content)
            name = f"[{descriptor.full_name}]" if descriptor.is_extension else descriptor.name
            if descriptor.is_extension or iskeyword(name) or name == "__debug__":
                spread.append(f"{name!r}: {shown}")
            else:
                keywords.append(f"{name}={shown}")
        if spread:
            keywords.append(f"**{{{', '.join(spread)}}}")
        return ", ".join(keywords)

    def _content(self, field: Field, content: Any, depth: int) -> Steps[str]:
        item = field.value if field.is_map else field
        values = content.values() if field.is_map else content if field.is_list else [content]
        shown = []
        for value in values:
            if item.is_message:
                shown.append((yield self.message(value, depth + 1)))
            else:
                shown.append(self._scalar(item.descriptor, value))
        if field.is_map:
            keys = [self._scalar(field.key.descriptor, key) for key in content]
            return f"{{{', '.join(map('{}: {}'.format, keys, shown))}}}"
        return f"[{', '.join(shown)}]" if field.is_list else str(shown[0])

    def _scalar(self, field: FieldDescriptor, value: Any) -> str:
        if isinstance(value, float) and not isfinite(value):
            return f"float('{value}')"
        if field.type == FieldDescriptor.TYPE_FLOAT:
            return format_float32(value)
        if field.enum_type is not None and value in field.enum_type.values_by_number:
            return repr(field.enum_type.values_by_number[value].name)
        if field.type == FieldDescriptor.TYPE_STRING and isinstance(value, bytes):
            self._invalid_strings += 1
        return repr(value)


def _holds_secrets(holder: Descriptor, fields: list[tuple[Field, Any]], depth: int) -> Steps[bool]:
    """Say whether the bytes of an Any would give away what its own `repr` leaves out."""
    content = {field.number: value for field, value in fields}
    held = holder.file.pool.type_for_url(content.get(TYPE_URL, ""))
    payload = None if held is None else parse_payload(held, content.get(VALUE, b""))
    inside = _ExpressionWriter()
    if payload is not None:
        yield inside.message(payload, depth + 1)
    elif held is not None:
        return hides_damaged(held)
    return inside._omissions > 0


def _class_name(descriptor: Descriptor) -> str:
    """Return the name without its package, which reaches a nested class through the outer one."""
    package = descriptor.file.package
    return descriptor.full_name.removeprefix(f"{package}.") if package else descriptor.full_name
