"""Visiting everything that a message holds."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from dynproto import DynamicMessage, FieldDescriptor
from dynproto._support.recursion import Nested, flatten
from dynproto.tools._messages import elements, open_any, require_message
from dynproto.tools._paths import field_name, join, payload_name, subscript
from dynproto.tools._to_python import to_python as to_python  # Stored pickles name it here.
from dynproto.tools._types import value_field

_Visit: TypeAlias = tuple[str, FieldDescriptor, Any]


def walk(message: DynamicMessage) -> Iterator[_Visit]:
    """Yield `(path, field, value)` for every value that is set, a message before its content.

    Lists and maps come one element at a time. An Any's own two fields are followed by those of
    its payload, which is a copy; every other message yielded is the one held, and can be changed.
    """
    require_message(message)
    return flatten(_visits(message, "", 0))


def _visits(message: DynamicMessage, path: str, anys: int) -> "Nested[_Visit]":
    for field, held in message.ListFields():
        field_path = join(path, field_name(field))
        holds_messages = value_field(field).message_type is not None
        for key, value in elements(field, held) if field.is_repeated else [(None, held)]:
            value_path = field_path if key is None else field_path + subscript(key)
            yield value_path, field, value
            if holds_messages:
                yield _visits(value, value_path, anys)
    if (payload := open_any(message, anys)) is not None:
        yield _visits(payload, join(path, payload_name(payload.DESCRIPTOR)), anys + 1)
