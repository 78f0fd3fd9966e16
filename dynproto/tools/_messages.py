"""Ways into a message that several tools need."""

from collections.abc import Iterable
from typing import Any

from dynproto import (
    DecodeError,
    Descriptor,
    DynamicMessage,
    FieldDescriptor,
    GetMessageClass,
    UnknownFieldSet,
    wire,
)
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto._support.recursion import Nested, flatten
from dynproto.tools._types import is_any


def require_message(value: object, descriptor: Descriptor | None = None) -> None:
    if not isinstance(value, DynamicMessage):
        raise TypeError(f"expected a dynproto message, got {type(value).__name__}")
    if descriptor is not None and value.DESCRIPTOR is not descriptor:
        found = value.DESCRIPTOR.full_name
        whose = " of another pool" if found == descriptor.full_name else ""
        raise TypeError(f"expected a {descriptor.full_name}, got a {found}{whose}")


def require_descriptor(message_type: object) -> Descriptor:
    descriptor = getattr(message_type, "DESCRIPTOR", message_type)
    if not isinstance(descriptor, Descriptor):
        raise TypeError(f"expected a message class or descriptor, got {message_type!r}")
    return descriptor


def serialize(message: DynamicMessage, *, deterministic: bool = False) -> bytes:
    """Serialize whatever can be: the tools take incomplete and deep messages too."""
    return message.SerializePartialToString(
        deterministic=deterministic, max_recursion_depth=DEPTH_CEILING
    )


def parse_or_none(descriptor: Descriptor, data: bytes) -> DynamicMessage | None:
    message_class: type[DynamicMessage] = GetMessageClass(descriptor)
    try:
        return message_class.FromString(data, max_recursion_depth=DEPTH_CEILING)
    except DecodeError:
        return None


def elements(field: FieldDescriptor, container: Any) -> Iterable[tuple[Any, Any]]:
    """Return the keys and values of a map, or the indexes and values of a list."""
    return container.items() if field.is_map else enumerate(container)


def open_any(message: DynamicMessage, anys_above: int = 0) -> DynamicMessage | None:
    """Return a copy of an Any's payload; None for another type or a payload that is unreadable.

    Each Any inside an Any costs a copy of its bytes, so a chain is followed only so far.
    """
    if not is_any(message.DESCRIPTOR) or anys_above >= DEFAULT_DEPTH:
        return None
    descriptor = message.DESCRIPTOR.file.pool.type_for_url(message.GetField("type_url"))
    return None if descriptor is None else parse_or_none(descriptor, message.GetField("value"))


def unknown_fields(message: DynamicMessage) -> dict[int, list[tuple[int, int | bytes]]]:
    """Return wire types and values by field number. A group's value is its encoded content."""
    by_number: dict[int, list[tuple[int, int | bytes]]] = {}
    for field in UnknownFieldSet(message):
        value: Any = field.data
        if field.wire_type == wire.START_GROUP:
            value = b"".join(flatten(_encoded(value)))
        by_number.setdefault(field.field_number, []).append((field.wire_type, value))
    return by_number


def _encoded(fields: Iterable[Any]) -> "Nested[bytes]":
    for field in fields:
        yield wire.encode_tag(field.field_number, field.wire_type)
        if field.wire_type == wire.START_GROUP:
            yield _encoded(field.data)
            yield wire.encode_tag(field.field_number, wire.END_GROUP)
        elif field.wire_type == wire.LENGTH_DELIMITED:
            yield wire.encode_varint(len(field.data)) + field.data
        elif field.wire_type == wire.VARINT:
            yield wire.encode_varint(field.data)
        else:
            yield field.data.to_bytes(wire.FIXED_WIDTHS[field.wire_type], "little")
