"""Visiting everything that a message holds."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from dynproto import DynamicMessage, FieldDescriptor
from dynproto._support.recursion import Nested, flatten
from dynproto.tools._messages import elements, open_any, require_message
from dynproto.tools._paths import field_name, join, payload_name, subscript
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


def to_python(message: DynamicMessage, *, enum_names: bool = False) -> dict[str, Any]:
    """Return the fields that are set as plain dicts and lists, sharing nothing with the message.

    Keys are the steps of a path: `name`, `(pkg.extension)`, and `(pkg.Type)` in place of the
    `value` of an Any that can be opened. Unknown fields are left out.
    """
    require_message(message)
    pending: list[tuple[DynamicMessage, dict[str, Any], int]] = []

    def convert(field: FieldDescriptor, value: Any, anys: int) -> Any:
        if field.message_type is not None:
            pending.append((value, {}, anys))
            return pending[-1][1]
        if enum_names and field.enum_type is not None:
            member = field.enum_type.values_by_number.get(value)
            return value if member is None else member.name
        return value

    root: dict[str, Any] = {}
    pending.append((message, root, 0))
    while pending:
        source, target, anys = pending.pop()
        for field, held in source.ListFields():
            if field.is_map:
                of_values = value_field(field)
                plain: Any = {key: convert(of_values, value, anys) for key, value in held.items()}
            elif not field.is_repeated:
                plain = convert(field, held, anys)
            elif field.message_type is None and field.enum_type is None:
                plain = list(held)
            else:
                plain = [convert(field, value, anys) for value in held]
            target[field_name(field)] = plain
        if (payload := open_any(source, anys)) is not None:
            target.pop("value", None)
            content = target[payload_name(payload.DESCRIPTOR)] = {}
            pending.append((payload, content, anys + 1))
    return root
