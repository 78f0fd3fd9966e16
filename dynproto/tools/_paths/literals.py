"""The values that a filter compares: those of fields, and literals read by a field's type."""

from typing import Any

from dynproto import Descriptor, DynamicMessage, FieldDescriptor, GetMessageClass, json_format
from dynproto._support.floats import round_to_float32
from dynproto._support.suggestions import did_you_mean
from dynproto.tools._paths.syntax import Literal
from dynproto.tools._types import type_name

_F = FieldDescriptor
_TIMES = {"Timestamp": '"2024-05-01T12:00:00Z"', "Duration": '"1.5s"'}


def comparable(value: Any) -> Any:
    """Return a time as a pair, a wrapper as its value, and a string that is not UTF-8 as text."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if not isinstance(value, DynamicMessage):
        return value
    if value.DESCRIPTOR.well_known_name in _TIMES:
        return value.GetField("seconds"), value.GetField("nanos")
    wrapped = _wrapped(value.DESCRIPTOR)
    return value if wrapped is None else comparable(value.GetField(wrapped))


def _wrapped(descriptor: Descriptor) -> FieldDescriptor | None:
    return (
        descriptor.fields_by_name.get("value")
        if descriptor.well_known_name.endswith("Value")
        else None
    )


def is_text(field: FieldDescriptor) -> bool:
    scalar = _wrapped(field.message_type) if field.message_type else field
    return scalar is not None and scalar.cpp_type == _F.CPPTYPE_STRING


def family(field: FieldDescriptor) -> object:
    """Return what two fields have in common if their values can be compared."""
    scalar = _wrapped(field.message_type) if field.message_type else field
    if scalar is None:
        return field.message_type
    return scalar.cpp_type if scalar.cpp_type in (_F.CPPTYPE_STRING, _F.CPPTYPE_BOOL) else "number"


def read_literal(literal: Literal, field: FieldDescriptor | None) -> Any:
    """Return the literal as `comparable` gives the field's values, or raise ValueError."""
    value = comparable(literal.value)
    if field is None:
        return value
    name = field.name
    if (descriptor := field.message_type) and (field := _wrapped(descriptor)) is None:
        return _read_time(literal, name, descriptor)
    if field.enum_type is not None and isinstance(value, str):
        members = field.enum_type.values_by_name
        if value not in members:
            hint = did_you_mean(value, members)
            raise ValueError(f"{field.enum_type.full_name} has no value {value!r}{hint}")
        return members[value].number
    wanted = _wanted(field, value)
    if wanted:
        raise ValueError(f"{name} is {type_name(field)}, so it takes {wanted}, not {literal.text}")
    if field.type == _F.TYPE_FLOAT:
        return round_to_float32(float(literal.text))
    return value


def _wanted(field: FieldDescriptor, value: Any) -> str:
    """Say what the field takes, or "" if that includes the value."""
    if field.cpp_type == _F.CPPTYPE_STRING:
        return "" if isinstance(value, str) else "a quoted string"
    if field.type == _F.TYPE_BOOL:
        return "" if isinstance(value, bool) else "true or false"
    if type(value) not in (int, float):
        return "a number"
    room = field.integer_range
    if room is None or (room.start <= value < room.stop and value == int(value)):
        return ""
    return f"a whole number from {room.start} to {room.stop - 1}"


def _read_time(literal: Literal, name: str, descriptor: Descriptor) -> Any:
    example = _TIMES.get(descriptor.well_known_name)
    if example is None:
        raise ValueError(f"{name} is a message; compare one of its fields with {literal.text}")
    try:
        return comparable(json_format.ParseDict(literal.value, GetMessageClass(descriptor)()))
    except json_format.ParseError:
        raise ValueError(f"{name} takes a string such as {example}, not {literal.text}") from None
