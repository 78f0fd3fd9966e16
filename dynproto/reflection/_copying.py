"""Moving content between messages: copy, merge and swap. None of it recurses."""

from __future__ import annotations

from functools import partial
from sys import maxsize
from typing import Any
from weakref import ref

from dynproto._support.limits import DEPTH_CEILING
from dynproto.reflection._core.layout import Field, Layout
from dynproto.reflection._core.store import (
    ContainerStore,
    MessageStore,
    Node,
    new_container,
    new_message,
)


def clone(source: MessageStore) -> MessageStore:
    """Return a deep copy that has no owner."""
    copy = source._quick_copy_()
    if copy is not None:
        return copy
    pending: list[tuple[MessageStore, MessageStore]] = []
    promise = partial(_promise_copy, pending)
    copy = promise(source)
    while pending:
        target, original = pending.pop()
        for field, value in original._listed_():
            if field.is_container:
                _add_items(target._get_(field), value, promise)
            else:
                target._put_(field, promise(value) if field.is_message else value)
        _copy_unknown(target, original)
    return copy


def clone_container(source: ContainerStore) -> ContainerStore:
    """Return a deep copy that belongs to no message."""
    copy = new_container(source._field)
    _add_items(copy, source, clone)
    return copy


def copy_of_items(container: ContainerStore) -> Any:
    """Return a list's items in a new sequence of their type.

    Python 3.11 takes a slice's bounds before it allocates, when the collector can change the list.
    """
    empty = container._field.empty_array
    copy = [] if empty is None else empty[:]
    copy.extend(container._all_())
    return copy


def _promise_copy(pending: list[Any], original: MessageStore) -> MessageStore:
    copy = new_message(original._layout_)
    pending.append((copy, original))
    return copy


def _add_items(target: ContainerStore, source: ContainerStore, convert: Any) -> None:
    """Add another container's items, each message as `convert` returns it, or else as it is."""
    field = target._field
    if field.is_map:
        converts = convert is not None and field.value.is_message
        for key, value in list(source._all_().items()):
            target._enter_(key, convert(value) if converts else value)
    elif field.is_message:
        for value in copy_of_items(source):
            target._push_(value if convert is None else convert(value))
    else:
        target._splice_(maxsize, maxsize, copy_of_items(source))


def _copy_unknown(target: MessageStore, source: MessageStore) -> None:
    unknown = source._unknown_()
    if unknown:
        target._add_unknown_(unknown)


def is_foreign_twin(layout: Layout, value: Any) -> bool:
    """Say whether a value is a message of the same full name, from any pool or library."""
    if not layout.policy.converts_by_name:
        return False
    descriptor = getattr(type(value), "DESCRIPTOR", None)
    return getattr(descriptor, "full_name", None) == layout.descriptor.full_name


def copy_as(layout: Layout, source: Any) -> MessageStore | None:
    """Return a copy of a message of the layout's full name, or None for any other value."""
    if isinstance(source, MessageStore):
        ours = source
        if ours._layout_ is layout:
            return clone(ours)
    if not is_foreign_twin(layout, source):
        return None
    if isinstance(source, MessageStore):
        data = ours._encode_(False, DEPTH_CEILING, False)
    else:
        data = source.SerializePartialToString()
    copy = new_message(layout)
    copy._merge_bytes_(data or b"", DEPTH_CEILING, False)
    return copy


def absorb(root: MessageStore, private: MessageStore) -> None:
    """Merge in a message of the same layout that nobody else holds, and use it up."""
    if private is root or private._parent_() is not None:
        raise ValueError("only a private message can be used up")
    root._touch_()
    if root._is_blank_():
        root._exchange_(private)
        return
    if root._quick_absorb_(private):
        return
    pending = [(root, private)]
    while pending:
        target, source = pending.pop()
        for field, value in source._listed_():
            held = target._peek_(field) if field.is_container or field.is_message else None
            if held is None:
                target._put_(field, value)
            elif field.is_container:
                _add_items(held, value, None)
            else:
                child: MessageStore = held
                child._touch_()
                pending.append((child, value))
        _copy_unknown(target, source)


def swap(left: MessageStore, right: MessageStore) -> None:
    """Exchange the content of two messages of one layout, and make both present."""
    if left is right:
        return
    if left._layout_ is not right._layout_:
        raise TypeError("only messages of one type can be swapped")
    if _is_inside(left, right) or _is_inside(right, left):
        raise ValueError("cannot swap a message with its own ancestor or descendant")
    left._touch_()
    right._touch_()
    left_unset, right_unset = _take_unset_children(left), _take_unset_children(right)
    left._exchange_(right)
    for field, child in left_unset:
        _give_back(left, field, child)
    for field, child in right_unset:
        _give_back(right, field, child)


def _is_inside(node: Node, ancestor: Node) -> bool:
    while node is not None and node is not ancestor:
        node = node._parent_()
    return node is not None


def _take_unset_children(message: MessageStore) -> list[tuple[Field, MessageStore]]:
    taken = []
    for field in message._stored_():
        if field.is_message and not field.is_list:
            child = message._peek_(field)
            if child is not None and child._is_unset_():
                message._drop_(field)
                taken.append((field, child))
    return taken


def _give_back(owner: MessageStore, field: Field, child: MessageStore) -> None:
    """Return an unset child to its owner. It takes on any content that the swap brought there.

    Only one object can stand for a field, so if the child that came is held too, that one wins.
    """
    arrived = owner._peek_(field)
    if arrived is None:
        owner._keep_unset_(field, child)
        return
    content = new_message(field.child)
    content._exchange_(arrived)
    survivor = ref(arrived)
    owner._drop_(field)
    del arrived
    held = survivor()
    if held is None:
        owner._put_(field, child)
        absorb(child, content)
    else:
        owner._put_(field, held)
        content._exchange_(held)
