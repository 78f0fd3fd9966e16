"""One value on one short line, which shows nothing that is redacted."""

from contextlib import suppress
from typing import Any

from dynproto import DynamicMessage, FieldDescriptor
from dynproto._support.floats import format_float32
from dynproto.tools._types import is_any

HIDDEN = "[REDACTED]"
_LONGEST_TEXT, _LONGEST_BYTES, _LONGEST_PREVIEW = 100, 24, 80


def counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'s' * (count != 1)}"


def scalar_text(value: Any, field: FieldDescriptor | None) -> str:
    if isinstance(value, str | bytes):
        most, unit = (
            (_LONGEST_TEXT, "character") if type(value) is str else (_LONGEST_BYTES, "byte")
        )
        rest = f"… {counted(len(value), unit)}" if len(value) > most else ""
        return repr(value[:most]) + rest
    if field is not None and field.type == field.TYPE_FLOAT:
        return format_float32(value)
    if field is not None and field.enum_type and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return repr(value)


def preview(message: DynamicMessage, *, is_numbered: bool = False) -> str:
    """Return the first scalars of a message, by which to tell it from its neighbours."""
    descriptor = message.DESCRIPTOR
    if is_any(descriptor):
        return scalar_text(message.GetField("type_url"), None)
    if descriptor.well_known_name in ("Timestamp", "Duration"):
        with suppress(ValueError):
            return str(message.ToJsonString())
    text = ""
    for field, value in message.ListFields():
        if len(text) > _LONGEST_PREVIEW:
            break
        if not (field.is_repeated or field.message_type or field.is_redacted):
            text += f"{field.number if is_numbered else field.name}={scalar_text(value, field)}, "
    return cut(text.removesuffix(", "), _LONGEST_PREVIEW)


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
