"""What messages and containers are stored in, on the pure engine.

`store.pyx` is the native twin, and this file is its specification. There these methods are C
functions: only a compiled module can call them, on a variable that its `.pxd` types. Names on a
message are `_sunder_` so that they cannot clash with fields.

Each node knows its owner without keeping it alive. A message that was only read from its owner is
*unset*: it sits in the owner's slot, but counts as absent until it is touched.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from typing import Any, ClassVar
from weakref import ref

from dynproto.descriptor import FieldDescriptor
from dynproto.reflection._core.compare import equal
from dynproto.reflection._core.decode import decode, merge_valid
from dynproto.reflection._core.encode import encode, encoded_size
from dynproto.reflection._core.layout import Field, Layout
from dynproto.reflection._core.scalar_checks import check_scalar, is_zero


class Node:
    """A message or a container."""

    __slots__ = ("__weakref__", "_owner_")
    _owner_: ref[Any] | None

    def _parent_(self) -> Any:
        """Return the message or container that holds this node, or None."""
        return None if self._owner_ is None else self._owner_()

    def _disown_(self, child: Node) -> None:
        """Must be called for each node that leaves this one. Only this module does so."""
        if child._parent_() is self:
            child._owner_ = None

    def _check_(self, field: Field, value: object) -> Any:
        """Return a user's scalar as it is stored, or raise TypeError or ValueError."""
        return check_scalar(field, value)


class ContainerStore(Node):
    """Its items are a dict for a map, an array for numbers, and otherwise a list.

    Only `_splice_`, `_remove_`, `_push_` and `_enter_` change them, so the native engine hears of
    every change. There an element of a list of messages may not be an object until it is asked for.
    """

    __slots__ = ("_field", "_items")
    _field: Field
    _items: Any

    def __init__(self) -> None:
        raise TypeError("a container comes from a message's field")

    def _length_(self) -> int:
        return len(self._items)

    def _at_(self, index: int) -> Any:
        """Return an item of a list, or raise IndexError."""
        return self._items[index]

    def _iterate_(self, backwards: bool) -> Any:
        return reversed(self._items) if backwards else iter(self._items)

    def _all_(self) -> Any:
        """Return the items, only to be read."""
        return self._items

    def _touch_(self) -> None:
        """Make the owner present."""
        owner = self._parent_()
        if owner is not None and owner._unset_:
            owner._touch_()

    def _splice_(self, start: int, stop: int, accepted: Any) -> None:
        """Replace a range of a list, whose bounds may be past its end, and make the owner present.

        `accepted` is None, or a new sequence of the items' type that is used up. It holds checked
        scalars, or messages that have no owner or come from the range.
        """
        self._touch_()
        if self._field.is_message:
            for message in self._items[start:stop]:
                self._disown_(message)
            for message in accepted or ():
                message._owner_ = ref(self)
        if accepted is None:
            del self._items[start:stop]
        else:
            self._items[start:stop] = accepted

    def _remove_(self, key: Any) -> Any:
        """Take an entry from a map and return its value, or raise KeyError."""
        value = self._items.pop(key)
        self._touch_()
        if self._field.value.is_message:
            self._disown_(value)
        return value

    def _push_(self, value: Any) -> None:
        """Append a checked scalar, or a message that has no owner, to a list. Touches nothing."""
        if self._field.is_message:
            value._owner_ = ref(self)
        self._items.append(value)

    def _enter_(self, key: Any, value: Any) -> None:
        """Store a checked scalar, or a message that has no owner, in a map. Touches nothing."""
        if self._field.value.is_message:
            if key in self._items:
                self._disown_(self._items[key])
            value._owner_ = ref(self)
        self._items[key] = value

    def _check_all_(self, values: Iterable[object]) -> Any:
        """Return a user's scalars, checked, in a new sequence of the type of `_items`."""
        field = self._field
        checked = [check_scalar(field, value) for value in values]
        return checked if field.empty_array is None else array(field.empty_array.typecode, checked)


class MessageStore(Node):
    """A message's values. Only `_touch_`, `_set_` and `_merge_bytes_` make it present."""

    __slots__ = ("_unknown_bytes_", "_unset_", "_values_")
    _layout_: ClassVar[Layout]
    _values_: dict[int, Any]
    _unknown_bytes_: bytearray | None
    # While it is unset, the field of its owner that it stands for.
    _unset_: Field | None

    def __new__(cls, /, *arguments: Any, **values: Any) -> Any:
        message = object.__new__(cls)
        message._owner_ = message._unset_ = message._unknown_bytes_ = None
        message._values_ = {}
        return message

    def _is_unset_(self) -> bool:
        return self._unset_ is not None

    def _is_blank_(self) -> bool:
        """True only if nothing is stored, not even a child that someone might hold."""
        return not self._values_ and not self._unknown_bytes_

    def _peek_(self, field: Field) -> Any:
        """Return what is stored, which may be an unset child or an empty container, or None."""
        return self._values_.get(field.number)

    def _present_(self, field: Field) -> Any:
        """Return the value if the field is present, else None."""
        value = self._values_.get(field.number)
        if value is None:
            return None
        if field.is_container:
            return value if value._items else None
        return None if field.is_message and value._unset_ else value

    def _get_(self, field: Field) -> Any:
        """Return what a user reads: the value, its default, an unset child or a container."""
        value = self._values_.get(field.number)
        if value is not None:
            return value
        if field.is_container:
            value = new_container(field)
        elif field.is_message:
            value = field.child.new_message()
            value._unset_ = field
        else:
            return field.default
        value._owner_ = ref(self)
        return self._values_.setdefault(field.number, value)

    def _chosen_(self, members: tuple[Field, ...]) -> Field | None:
        """Return the member of a oneof that is present."""
        if len(members) > len(self._values_) + 1:
            members = tuple([field for field in self._stored_() if field.oneof is members])
        for field in members:
            if field.number in self._values_ and self._present_(field) is not None:
                return field
        return None

    def _stored_(self) -> list[Field]:
        """Return the fields for which `_peek_` finds something, in order of number."""
        by_number = self._layout_.by_number
        return [by_number[number] for number in sorted(self._values_)]

    def _listed_(self) -> list[tuple[Field, Any]]:
        """Return the present fields and their values, in order of number."""
        fields = self._stored_()
        return [(field, value) for field in fields if (value := self._present_(field)) is not None]

    def _described_(self) -> list[tuple[FieldDescriptor, Any]]:
        return [(field.descriptor, value) for field, value in self._listed_()]

    def _put_(self, field: Field, value: Any) -> None:
        """Store a checked scalar, or take over a message or container, and unset its rivals."""
        if field.oneof:
            self._drop_rival_(field)
        if field.is_container or field.is_message:
            if field.number in self._values_:
                self._drop_(field)
            value._owner_ = ref(self)
        elif not field.has_presence and not value and is_zero(value):
            self._values_.pop(field.number, None)
            return
        self._values_[field.number] = value

    def _keep_unset_(self, field: Field, child: MessageStore) -> None:
        """Take over an unset child for a field that stores nothing."""
        child._owner_ = ref(self)
        child._unset_ = field
        self._values_[field.number] = child

    def _set_(self, field: Field, value: object) -> None:
        """Assign a user's value to a singular scalar field."""
        checked = check_scalar(field, value)
        if self._unset_:
            self._touch_()
        self._put_(field, checked)

    def _drop_(self, field: Field) -> None:
        """Empty a slot. A child or container that is held keeps its values."""
        value = self._values_.pop(field.number, None)
        if isinstance(value, Node):
            self._disown_(value)
            if isinstance(value, MessageStore):
                value._unset_ = None

    def _drop_rival_(self, field: Field) -> None:
        rival = self._chosen_(field.oneof)
        if rival is not None and rival is not field:
            self._drop_(rival)

    def _clear_(self, keep_unset: bool) -> None:
        """Drop everything or, with `keep_unset`, everything that is present."""
        for number in list(self._values_):
            field = self._layout_.by_number[number]
            if not keep_unset or self._present_(field) is not None:
                self._drop_(field)
        self._unknown_bytes_ = None

    def _touch_(self) -> None:
        """Make this message and its ancestors present."""
        message = self
        while message is not None and (field := message._unset_):
            parent = message._parent_()
            if parent is not None and field.oneof:
                parent._drop_rival_(field)
            message._unset_ = None
            message = parent

    def _exchange_(self, other: MessageStore) -> None:
        """Swap all that is stored with a message of the same layout that it does not overlap."""
        self._values_, other._values_ = other._values_, self._values_
        self._unknown_bytes_, other._unknown_bytes_ = other._unknown_bytes_, self._unknown_bytes_
        for message in (self, other):
            for value in message._values_.values():
                if isinstance(value, Node):
                    value._owner_ = ref(message)

    def _unknown_(self) -> bytes:
        return bytes(self._unknown_bytes_ or b"")

    def _add_unknown_(self, records: bytes) -> None:
        """Append well-formed records."""
        if self._unknown_bytes_ is None:
            self._unknown_bytes_ = bytearray()
        self._unknown_bytes_ += records

    def _drop_unknown_(self) -> None:
        self._unknown_bytes_ = None

    def _merge_bytes_(self, data: bytes, depth_limit: int, replace: bool) -> None:
        """Merge in a serialized message or, on DecodeError, change nothing."""
        parsed = decode(self._layout_, data, depth_limit)
        self._touch_()
        if replace:
            self._clear_(False)
        if self._is_blank_():
            self._exchange_(parsed)
        else:
            # Bytes say more than the message parsed from them: a zero among them overwrites.
            merge_valid(self, data, depth_limit, self._layout_)

    def _encode_(self, deterministic: bool, depth_limit: int, complete: bool) -> bytes | None:
        """Serialize. With `complete`, return None if a required field may be missing."""
        return encode(self, deterministic, depth_limit, complete)

    def _encoded_size_(self, depth_limit: int) -> int:
        return encoded_size(self, depth_limit)

    def _equals_(self, other: MessageStore) -> bool:
        """Compare with a message of the same layout."""
        return equal(self, other)

    def _quick_copy_(self) -> MessageStore | None:
        """Return a copy if the engine has a faster way than copying field by field."""
        return None

    def _quick_absorb_(self, other: MessageStore) -> bool:
        """Merge in a copy of a message of the same layout, if the engine has a faster way."""
        return False

    def _quick_fill_(self, field: Field, value: object) -> bool:
        """Set an empty field from nested dicts and lists, if the engine has a faster way."""
        return False

    def _is_known_complete_(self) -> bool:
        """True only if the engine knows, without looking, that no required field is missing."""
        return False


def new_message(layout: Layout) -> MessageStore:
    return layout.new_message()


def new_container(field: Field) -> ContainerStore:
    container: ContainerStore = object.__new__(field.container_class)
    container._owner_ = None
    container._field = field
    if field.empty_array is not None:
        container._items = field.empty_array[:]
    else:
        container._items = {} if field.is_map else []
    return container


def finish_class(layout: Layout, cls: type) -> None:
    """Make a new class the layout's own. The engine may adapt it, as it has no instance yet."""
    layout.cls, layout.has_class = cls, True


def make_accessor(
    layout: Layout, field: Field, assign: Callable[[Any, Field, object], None]
) -> object:
    """Return the class attribute for a field. `assign` sets messages and containers."""
    number, default = field.number, field.default

    def get_scalar(message: MessageStore) -> Any:
        return message._values_.get(number, default)

    if field.is_container or field.is_message:
        return property(
            lambda message: message._get_(field),
            lambda message, value: assign(message, field, value),
        )
    return property(get_scalar, lambda message, value: message._set_(field, value))
