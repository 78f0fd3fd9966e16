"""Turning users' values into fields. Each value is checked and copied before anything changes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from dynproto._support.limits import DEPTH_CEILING, too_deep
from dynproto._support.stack import is_stack_low
from dynproto.reflection._copying import copy_as, copy_of_items
from dynproto.reflection._core.layout import Field, Layout
from dynproto.reflection._core.scalar_checks import wrong_type
from dynproto.reflection._core.store import (
    ContainerStore,
    MessageStore,
    new_container,
    new_message,
)
from dynproto.reflection._fields.lookup import find_bracketed
from dynproto.reflection._fields.numpy_arrays import numbers_from_array

# Dicts are read by recursion to this depth at most, and then through a list of those that wait.
_DEEPEST_RECURSION = 8
_Waiting = list[tuple[MessageStore, dict[str, Any], int]] | None


def fill(message: MessageStore, values: dict[str, Any]) -> None:
    """Set a new message's fields from constructor keywords. None leaves a field unset."""
    _fill(message, values, 0, None)


def assign(message: MessageStore, field: Field, value: Any) -> None:
    """Replace a field. A child or container that is held keeps its old values."""
    if not field.is_container and not field.is_message:
        message._set_(field, value)
    elif value is None or value is not message._peek_(field):
        node = _node_from(field, value, 0, None)
        message._touch_()
        message._put_(field, node)


def message_from(field: Field, value: Any) -> MessageStore:
    """Return a new message for a field, from a message or from a Python value such as a dict."""
    return _message_from(field, value, 0, None)


def scalars_from(container: ContainerStore, values: Iterable[Any]) -> Any:
    """Return checked scalars in a new sequence of the kind that the container stores."""
    if type(values) is not list:
        if isinstance(values, ContainerStore):
            other = values
            if other._field is container._field:
                return copy_of_items(other)
        numbers = numbers_from_array(container._field, values)
        if numbers is not None:
            return numbers
    return container._check_all_(values)


def pairs_of(field: Field, values: Any) -> Any:
    """Return the keys and values of a mapping, or of an iterable of pairs."""
    if type(values) is dict or hasattr(values, "keys"):
        return values.items()
    pairs = list(values) if isinstance(values, Iterable) else [values]
    for pair in pairs:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise wrong_type(field, "a mapping", values)
    return pairs


def _fill(message: MessageStore, values: dict[str, Any], depth: int, waiting: _Waiting) -> None:
    layout: Layout = message._layout_
    for name, value in values.items():
        field = layout.by_name.get(name)
        if field is None:
            field = find_bracketed(layout, name)
        if value is None and not _takes_none(field):
            continue
        if not field.is_container and not field.is_message:
            message._set_(field, value)
        elif depth or not _is_nested(message, field) or not message._quick_fill_(field, value):
            message._put_(field, _node_from(field, value, depth, waiting))


def _is_nested(message: MessageStore, field: Field) -> bool:
    """Say whether a field holds messages, and has none yet."""
    return field.is_message and message._peek_(field) is None


def _takes_none(field: Field) -> bool:
    return (
        field.is_message
        and not field.is_list
        and field.child.descriptor.full_name == "google.protobuf.Value"
        and hasattr(field.child.new_message(), "_assign_python")
    )


def _node_from(field: Field, value: Any, depth: int, waiting: _Waiting) -> Any:
    if not field.is_container:
        return _message_from(field, value, depth, waiting)
    if isinstance(value, str) or (isinstance(value, bytes) and field.empty_array is None):
        refusal = wrong_type(field, "a mapping" if field.is_map else "a list of values", value)
        value = field.descriptor.file.pool._policy.refused_value(field.descriptor, value, refusal)
    container = new_container(field)
    if field.is_map:
        for key, item in pairs_of(field, value):
            container._enter_(
                container._check_(field.key, key),
                _message_from(field.value, item, depth, waiting)
                if field.value.is_message
                else container._check_(field.value, item),
            )
    elif type(value) is not list and not hasattr(value, "__iter__"):
        raise wrong_type(field, "a list of values", value)
    elif field.is_message:
        for item in value:
            container._push_(_message_from(field, item, depth, waiting))
    else:
        container._splice_(0, 0, scalars_from(container, value))
    return container


def _message_from(field: Field, value: Any, depth: int, waiting: _Waiting) -> MessageStore:
    if depth >= DEPTH_CEILING:
        raise ValueError(f"{field.descriptor.full_name}: {too_deep(DEPTH_CEILING)}")
    message = None if type(value) is dict else copy_as(field.child, value)
    if message is not None:
        return message
    layout: Layout = field.child
    message = new_message(layout)
    convert = layout.convert_python
    if convert is not None and convert(message, value):
        return message
    if type(value) is not dict:
        if not isinstance(value, Mapping):
            raise wrong_type(field, f"a {field.child.descriptor.full_name} or a dict", value)
        value = dict(value)
    if waiting is not None:
        # An iterator may hand out the same dict again, with other values.
        waiting.append((message, dict(value), depth + 1))
    elif depth < _DEEPEST_RECURSION and not is_stack_low():
        _fill(message, value, depth + 1, None)
    else:
        waiting = [(message, value, depth + 1)]
        while waiting:
            inner, value, depth = waiting.pop()
            _fill(inner, value, depth, waiting)
    return message
