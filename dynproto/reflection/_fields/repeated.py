"""Repeated fields. A change marks the owner present; one that fails changes nothing."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from typing import Any

from dynproto.reflection._copying import clone_container
from dynproto.reflection._fields.assigning import fill, message_from, scalars_from
from dynproto.reflection._fields.numpy_arrays import to_array
from dynproto.reflection._storage.store import ContainerStore, new_message


class Repeated(ContainerStore):
    """What lists of scalars and of messages have in common. A slice is a plain list."""

    __slots__ = ()

    def _accept(self, value: Any) -> Any:
        """Return a value checked, or a message copied, ready to be stored."""
        raise NotImplementedError

    def _accept_all(self, values: Iterable[Any]) -> Any:
        raise NotImplementedError

    def _changed(self, removed: Any, added: Any) -> None:
        self._touch_()
        if self._field.is_message:
            for message in removed:
                self._disown_(message)
            for message in added:
                self._adopt_(message)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Any:
        return iter(self._items)

    def __reversed__(self) -> Any:
        return reversed(self._items)

    def __contains__(self, value: object) -> bool:
        return value in self._items

    def __getitem__(self, index: Any) -> Any:
        found = self._items[index]
        return list(found) if isinstance(index, slice) else found

    def __setitem__(self, index: Any, value: Any) -> None:
        is_slice = isinstance(index, slice)
        accepted = self._accept_all(value) if is_slice else self._accept(value)
        removed = self._items[index]
        self._items[index] = accepted
        self._changed(removed if is_slice else [removed], accepted if is_slice else [accepted])

    def __delitem__(self, index: Any) -> None:
        removed = self._items[index]
        del self._items[index]
        self._changed(removed if isinstance(index, slice) else [removed], ())

    def __iadd__(self, values: Iterable[Any]) -> Any:
        self.extend(values)
        return self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (Repeated, list)):
            return other is self or list(self) == list(other)
        return NotImplemented

    def __repr__(self) -> str:
        return repr(list(self))

    def __deepcopy__(self, memo: object = None) -> Any:
        return clone_container(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as a plain list, since a container means nothing without its message."""
        return list, (list(self),)

    def append(self, value: Any) -> None:
        """Add a value, or a copy of a message."""
        accepted = self._accept(value)
        self._touch_()
        self._push_(accepted)

    def extend(self, values: Iterable[Any]) -> None:
        accepted = self._accept_all(values)
        self._items.extend(accepted)
        self._changed((), accepted)

    def MergeFrom(self, other: Iterable[Any]) -> None:
        self.extend(other)

    def insert(self, index: int, value: Any) -> None:
        accepted = self._accept(value)
        self._items.insert(index, accepted)
        self._changed((), [accepted])

    def pop(self, index: int = -1) -> Any:
        value = self._items.pop(index)
        self._changed([value], ())
        return value

    def remove(self, value: Any) -> None:
        del self[self._items.index(value)]

    def clear(self) -> None:
        if self._items:
            del self[:]

    def index(self, value: Any, *bounds: int) -> int:
        position: int = self._items.index(value, *bounds)
        return position

    def count(self, value: Any) -> int:
        total: int = self._items.count(value)
        return total

    def reverse(self) -> None:
        self._items.reverse()
        self._touch_()

    def sort(self, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        before = list(self._items)
        after = sorted(before, key=key, reverse=reverse)
        if self._field.is_message and list(map(id, before)) != list(map(id, self._items)):
            raise ValueError("the repeated field changed during the sort")
        empty = self._field.empty_array
        self._items[:] = after if empty is None else array(empty.typecode, after)
        if after:
            self._touch_()


class RepeatedScalars(Repeated):
    """A repeated field of numbers, booleans, enums, strings or bytes."""

    __slots__ = ()

    def _accept(self, value: Any) -> Any:
        return self._check_(self._field, value)

    def _accept_all(self, values: Iterable[Any]) -> Any:
        return scalars_from(self, values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return to_array(self._field, self._items, dtype, copy)


class RepeatedMessages(Repeated):
    """A repeated field of messages. It copies what it is given, and hands out its own elements."""

    __slots__ = ()

    def _accept(self, value: Any) -> Any:
        return message_from(self._field, value)

    def _accept_all(self, values: Iterable[Any]) -> Any:
        return [message_from(self._field, value) for value in values]

    def add(self, /, **values: Any) -> Any:
        """Append a new message with the given fields, and return it."""
        message = new_message(self._field.child)
        if values:
            fill(message, values)
        self._touch_()
        self._push_(message)
        return message
