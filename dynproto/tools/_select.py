"""Reading the values that a path names."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from dynproto import DynamicMessage, FieldDescriptor
from dynproto.tools._messages import open_any, require_message, unknown_fields
from dynproto.tools._paths import (
    ANY_PAYLOAD,
    EVERY,
    Key,
    Step,
    Wildcard,
    checked_key,
    find_field,
    payload_name,
    resolve_path,
)
from dynproto.tools._types import is_any, value_field


class Found(NamedTuple):
    """A value, with the field that gives its type: None for an unknown field or a whole message."""

    value: Any
    field: FieldDescriptor | None = None
    is_container: bool = False


def select(message: DynamicMessage, path: str) -> list[Any]:
    """Return the values at a path, in order. The message is left as it is.

    An unset field, a missing key and an index past the end give no value. A path that the
    schema rules out raises KeyError, and one that cannot be read, ValueError.
    """
    require_message(message)
    return [found.value for found in follow(message, resolve_path(message.DESCRIPTOR, path))]


def follow(message: DynamicMessage, steps: tuple[Step, ...]) -> list[Found]:
    reached = [Found(message)]
    for count, step in enumerate(steps, 1):
        reached = [
            found
            for holder in reached
            if isinstance(holder.value, DynamicMessage)
            for found in _take_step(holder.value, step, is_last=count == len(steps))
        ]
    return reached


def _take_step(message: DynamicMessage, step: Step, *, is_last: bool) -> Iterator[Found]:
    field = step.field or find_field(message.DESCRIPTOR, step.name)
    if field is not None:
        key = EVERY if step.key is None and field.is_repeated and not is_last else step.key
        yield from _read_field(message, field, key)
    elif step.name.isdigit():
        values = [value for _, value in unknown_fields(message).get(int(step.name), ())]
        if step.key is not None:
            yield from map(Found, _pick(values, step.key))
        elif values:
            yield Found(values, is_container=True)
    elif is_any(message.DESCRIPTOR) and (payload := open_any(message)) is not None:
        if step.name in (ANY_PAYLOAD, payload_name(payload.DESCRIPTOR)):
            yield Found(payload)
        elif not is_any(payload.DESCRIPTOR):
            yield from _take_step(payload, step, is_last=is_last)


def _read_field(
    message: DynamicMessage, field: FieldDescriptor, key: Key | Wildcard | None
) -> Iterator[Found]:
    held = message.GetField(field)
    if key is None:
        if not field.has_presence or message.HasField(field):
            yield Found(held, field, field.is_repeated)
        return
    key = checked_key(field, key)
    if not field.is_map:
        values = _pick(held, key)
    else:
        values = held.values() if key is EVERY else _map_value(held, key)
    of_values = value_field(field)
    for value in values:
        yield Found(value, of_values)


def _pick(values: Any, key: Key | Wildcard) -> Iterable[Any]:
    if key is EVERY:
        return list(values)
    return [values[key]] if isinstance(key, int) and -len(values) <= key < len(values) else []


def _map_value(entries: Any, key: Key | Wildcard) -> list[Any]:
    try:
        # Indexing alone would add the key.
        return [entries[key]] if key in entries else []
    except ValueError:  # outside the range of the key's type
        return []
