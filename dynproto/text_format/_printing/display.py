"""`str` and `repr` of a message. Both hide `debug_redact` values and cut off what is too deep."""

from keyword import iskeyword
from math import isfinite
from typing import Any

from dynproto._support.floats import format_float32
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING, with_headroom
from dynproto.descriptor import Descriptor
from dynproto.reflection._message import unknown_bytes
from dynproto.reflection.well_known._any_payloads import VALUE, unpack_any
from dynproto.text_format._printing.printer import Printer
from dynproto.text_format._tables import TextField, table_of

# The root and the levels below it that a binary parse allows.
_SHOWN_DEPTH = DEFAULT_DEPTH + 1
# A name and not a string, so that evaluating it fails instead of giving a different message.
_HIDDEN = "REDACTED"


def to_str(message: Any) -> str:
    return with_headroom(Printer(limit=_SHOWN_DEPTH, for_display=True).render, message)


def to_repr(message: Any) -> str:
    """Return an expression that makes an equal message where the classes are in scope."""
    return with_headroom(_ExpressionWriter().message, message, 1)


class _ExpressionWriter:
    def __init__(self) -> None:
        # Running counts, by which a message can tell what happened inside it.
        self._omissions = 0
        self._invalid_strings = 0

    def message(self, message: Any, depth: int) -> str:
        name = _class_name(message.DESCRIPTOR)
        if depth > _SHOWN_DEPTH:
            self._omissions += 1
            return f"{name}(...)"
        omissions, invalid_strings = self._omissions, self._invalid_strings
        call = f"{name}({self._arguments(message, depth)})"
        # No constructor takes a string that is not UTF-8, or unknown fields.
        if self._invalid_strings > invalid_strings and self._omissions == omissions:
            self._invalid_strings = invalid_strings
            data = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
            return f"{name}.FromString({data!r})"
        if unknown := unknown_bytes(message):
            known = f"{call}.SerializePartialToString() + " if message.ListFields() else ""
            return f"{name}.FromString({known}{unknown!r})"
        return call

    def _arguments(self, message: Any, depth: int) -> str:
        table = table_of(message._layout_)
        hides_payload = table.is_any and self._holds_secrets(message, depth)
        keywords, spread = [], []
        for descriptor, value in message.ListFields():
            entry = table.by_number[str(descriptor.number)]
            if entry.is_redacted or (hides_payload and descriptor.number == VALUE):
                self._omissions += 1
                shown = _HIDDEN
            else:
                shown = self._field(entry, value, depth)
            name = f"[{descriptor.full_name}]" if descriptor.is_extension else descriptor.name
            if descriptor.is_extension or iskeyword(name) or name == "__debug__":
                spread.append(f"{name!r}: {shown}")
            else:
                keywords.append(f"{name}={shown}")
        if spread:
            keywords.append(f"**{{{', '.join(spread)}}}")
        return ", ".join(keywords)

    def _holds_secrets(self, message: Any, depth: int) -> bool:
        """Say whether the bytes of an Any would give away what its own `repr` leaves out."""
        packed = unpack_any(message)
        if packed is None:
            return False
        inside = _ExpressionWriter()
        inside.message(packed, depth + 1)
        return inside._omissions > 0

    def _field(self, entry: TextField, value: Any, depth: int) -> str:
        if entry.field.is_map:
            keys, values = table_of(entry.field.child).by_slot
            pairs = [
                f"{self._value(keys, key, depth)}: {self._value(values, item, depth)}"
                for key, item in value.items()
            ]
            return f"{{{', '.join(pairs)}}}"
        if entry.field.is_list:
            return f"[{', '.join([self._value(entry, item, depth) for item in value])}]"
        return self._value(entry, value, depth)

    def _value(self, entry: TextField, value: Any, depth: int) -> str:
        if entry.field.is_message:
            return self.message(value, depth + 1)
        if isinstance(value, float) and not isfinite(value):
            return f"float('{value}')"
        if entry.is_float:
            return format_float32(value)
        if entry.enum_names is not None:
            return repr(entry.enum_names.get(value, value))
        if entry.is_text and isinstance(value, bytes):
            self._invalid_strings += 1
        return repr(value)


def _class_name(descriptor: Descriptor) -> str:
    """Return the name without its package, which reaches a nested class through the outer one."""
    outer = descriptor.containing_type
    return f"{_class_name(outer)}.{descriptor.name}" if outer else descriptor.name
