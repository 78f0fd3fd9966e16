"""What upb does with the values, names and bytes that dynproto refuses: its errors, or lenience."""

import math
import warnings
from operator import index
from typing import Any

import dynproto
from dynproto import FieldDescriptor as Field
from dynproto.dropin import _google as google

# The room in one of upb's messages.
_MOST_BYTES = 2**16

DecodeError, EncodeError = google.message.DecodeError, google.message.EncodeError


def codec_error(message_type: dynproto.Descriptor, error: Any) -> Any:
    name = message_type.full_name
    if isinstance(error, dynproto.DecodeError):
        raised = DecodeError(f"Error parsing message with type '{name}': {error}")
    elif error.missing:
        raised = EncodeError(
            f"Message {name} is missing required fields: {','.join(error.missing)}"
        )
    else:
        raised = EncodeError(f"Failed to serialize proto: {error}")
    vars(raised).update(vars(error))
    return raised


def check_widths(file: dynproto.FileDescriptor) -> None:
    """Refuse a type that upb is sure to have no room for, so a schema tried here works there."""
    waiting = list(file.message_types_by_name.values())
    while waiting:
        message_type = waiting.pop()
        waiting += message_type.nested_types
        if len(message_type.fields) * 4 > _MOST_BYTES and _least_width(message_type) > _MOST_BYTES:
            raise dynproto.SchemaError(f"{message_type.full_name} has more fields than upb takes")


def _least_width(message_type: dynproto.Descriptor) -> int:
    fields = [field for field in message_type.fields if field.containing_oneof is None]
    return sum(1 if field.type == Field.TYPE_BOOL else 4 for field in fields)


def field_key(key: object) -> object:
    if isinstance(key, bytes):
        return key.decode(errors="replace")
    if not isinstance(key, str | Field):
        raise ValueError(f"Expected a field name, but got non-string argument {key}.")
    return key


def refused_value(field: Field, value: Any, error: Exception) -> Any:
    """Python's own conversions word most of upb's errors, so they are let raise."""
    if isinstance(error, TypeError) and _is_split(field, value):
        return list(value)
    if field.integer_range is not None:
        return _refused_integer(field, field.integer_range, value)
    if field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE):
        math.isnan(value)
    elif field.type == Field.TYPE_BOOL:
        index(value)
        raise OverflowError("Python int too large to convert to C long")
    elif field.type == Field.TYPE_BYTES:
        raise TypeError(f"expected bytes, {type(value).__name__} found")
    elif field.type == Field.TYPE_STRING:
        if not isinstance(value, str | bytes):
            raise TypeError("bad argument type for built-in operation")
        _ = value.encode() if isinstance(value, str) else value.decode()
    raise error


def _is_split(field: Field, value: object) -> bool:
    """Say whether a str or bytes stands for its elements, as any iterable does for a list."""
    if not field.is_repeated or not isinstance(value, str | bytes):
        return False
    return not value or (field.type == Field.TYPE_STRING and isinstance(value, str))


def _refused_integer(field: Field, allowed: range, value: Any) -> int:
    if isinstance(value, bool):
        complaint = f"Field {field.full_name}: Expected an int, got a boolean."
        if google.MAJOR_VERSION >= 7:
            raise TypeError(complaint)
        if google.MAJOR_VERSION == 6:
            warnings.warn(f"{complaint} protobuf 7 refuses it.", DeprecationWarning, stacklevel=2)
        return int(value)
    if isinstance(value, str) and field.enum_type is not None:
        value.encode()
        raise ValueError(f'unknown enum label "{value[:]}"')
    number = index(value)
    if number not in allowed:
        raise ValueError(f"Value out of range: {number}")
    raise ValueError(f"invalid enumerator {number}")
