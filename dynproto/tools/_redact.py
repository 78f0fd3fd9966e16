"""Copies of messages without their sensitive fields."""

from collections.abc import Callable
from functools import cache, lru_cache, partial

from dynproto import DescriptorPool, DynamicMessage, FieldDescriptor, FileDescriptor, default_pool
from dynproto.tools._messages import elements, open_any, require_message, serialize
from dynproto.tools._types import is_any, value_field

_DEBUG_REDACT = "debug_redact"


def redact(message: DynamicMessage, option: str = _DEBUG_REDACT) -> DynamicMessage:
    """Return a copy without the fields that carry an option, set to anything but false.

    What cannot be inspected goes too: unknown fields, an Any that cannot be opened, and a field
    with an option that a missing import may define. An option that the message's pool lacks
    raises KeyError, since it would hide nothing.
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
            if is_marked(field) or (field.has_options and _lacks_imports(field.file)):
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


@lru_cache(maxsize=256)
def _lacks_imports(file: FileDescriptor) -> bool:
    """The compiler leaves out an option whose definition, or whose type's, it cannot find."""
    File = default_pool.message_class("google.protobuf.FileDescriptorProto")
    files = {each.name: each for each in file.pool.files}
    seen, pending = {file}, [file]
    while pending:
        current = pending.pop()
        for_options = File.FromString(current.serialized_pb).option_dependency
        if current.missing_imports or not files.keys() >= {*for_options}:
            return True
        imported = {*current.dependencies, *map(files.__getitem__, for_options)}
        pending += imported - seen
        seen |= imported
    return False


def _has_unread_options(field: FieldDescriptor) -> bool:
    """Any option may lead to an enum value that carries the mark."""
    if not field.has_options:
        return False
    options = field.GetOptions()
    known = type(options)()
    known.CopyFrom(options)
    known.DiscardUnknownFields()
    return bool(known != options or options.uninterpreted_option)


def _marker(pool: DescriptorPool, option: str) -> Callable[[FieldDescriptor], bool]:
    if option == _DEBUG_REDACT:
        return lambda field: field.is_redacted or _has_unread_options(field)
    extension = pool.FindExtensionByName(option.strip("()").removeprefix("."))
    extended = extension.containing_type.full_name
    if extended != "google.protobuf.FieldOptions":
        raise ValueError(f"{option} is not a field option: it extends {extended}")
    return lambda field: any(
        each.full_name == extension.full_name and value is not False
        for each, value in field.GetOptions().ListFields()
    )
