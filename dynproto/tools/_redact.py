"""Copies of messages without their sensitive fields."""

from collections.abc import Callable
from functools import cache, partial
from operator import attrgetter

from dynproto import DescriptorPool, DynamicMessage, FieldDescriptor
from dynproto.tools._messages import elements, open_any, require_message, serialize
from dynproto.tools._types import is_any, value_field

_DEBUG_REDACT = "debug_redact"


def redact(message: DynamicMessage, option: str = _DEBUG_REDACT) -> DynamicMessage:
    """Return a copy without the fields that carry an option, set to anything but false.

    What cannot be inspected goes too: unknown fields, and an Any that cannot be opened. An
    option that the message's pool lacks raises KeyError, since it would hide nothing.
    """
    require_message(message)
    is_marked = cache(_marker(message.DESCRIPTOR.file.pool, option))
    copy = type(message)()
    copy.CopyFrom(message)
    copy.DiscardUnknownFields()
    opened: list[tuple[DynamicMessage, DynamicMessage]] = []
    pending: list[tuple[DynamicMessage, int, Callable[[], None]]] = [(copy, 0, copy.Clear)]
    while pending:
        current, anys, remove = pending.pop()
        if (payload := open_any(current, anys)) is not None:
            payload.DiscardUnknownFields()
            opened.append((current, payload))
            pending.append((payload, anys + 1, payload.Clear))
        elif is_any(current.DESCRIPTOR):
            remove()
        for field, held in current.ListFields():
            if is_marked(field):
                current.ClearField(field)
            elif value_field(field).message_type is None:
                continue
            elif field.is_repeated:
                pending += [(child, anys, child.Clear) for _, child in elements(field, held)]
            else:
                pending.append((held, anys, partial(current.ClearField, field)))
    # An inner Any was opened after the one that holds it, so it is packed before.
    for holder, payload in reversed(opened):
        holder.SetField("value", serialize(payload))
    return copy


def _marker(pool: DescriptorPool, option: str) -> Callable[[FieldDescriptor], bool]:
    if option == _DEBUG_REDACT:
        return attrgetter("is_redacted")
    extension = pool.FindExtensionByName(option.strip("()").removeprefix("."))
    extended = extension.containing_type.full_name
    if extended != "google.protobuf.FieldOptions":
        raise ValueError(f"{option} is not a field option: it extends {extended}")
    return lambda field: any(
        each.full_name == extension.full_name and value is not False
        for each, value in field.GetOptions().ListFields()
    )
