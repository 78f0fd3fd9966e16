"""Repeated fields. A change marks the owner present; one that fails changes nothing."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from operator import attrgetter
from operator import index as as_index
from sys import maxsize
from typing import Any

from dynproto.descriptor._hooks import repr_html, repr_pretty
from dynproto.reflection._copying import clone_container, copy_of_items
from dynproto.reflection._core.store import ContainerStore, new_message
from dynproto.reflection._fields.assigning import fill, message_from, scalars_from
from dynproto.reflection._fields.numpy_arrays import to_array

_slice_parts = attrgetter("start", "stop", "step")


class Repeated(ContainerStore):
    """What lists of scalars and of messages have in common. A slice is a plain list."""

    __slots__ = ()

    def _accept(self, value: Any) -> Any:
        """Return a value checked, or a message copied, ready to be stored."""
        raise NotImplementedError

    def _accept_all(self, values: Iterable[Any]) -> Any:
        raise NotImplementedError

    def _sequence_of(self, stored: list[Any]) -> Any:
        """Return values that are already checked as `_splice_` takes them."""
        empty = self._field.empty_array
        return stored if empty is None else array(empty.typecode, stored)

    def _position(self, index: Any) -> Any:
        """Return an index as one from the start. `__index__` is asked once, and first."""
        position = as_index(index)
        length = self._length_()
        if not -length <= position < length:
            raise IndexError("list index out of range")
        return position + length if position < 0 else position

    def _range(self, bounds: slice) -> Any:
        parts = [None if part is None else as_index(part) for part in _slice_parts(bounds)]
        return range(self._length_())[parts[0] : parts[1] : parts[2]]

    def _set_slice(self, bounds: slice, accepted: Any) -> None:
        """Replace a slice, or with None delete it."""
        places = self._range(bounds)
        if places.step == 1:
            self._splice_(places.start, max(places.start, places.stop), accepted)
            return
        items = copy_of_items(self)
        bounds = slice(places.start, places.stop if places.stop >= 0 else None, places.step)
        if accepted is None:
            del items[bounds if places else slice(0)]
        elif len(accepted) != len(places):
            raise ValueError(
                f"attempt to assign sequence of size {len(accepted)} "
                f"to extended slice of size {len(places)}"
            )
        elif places:
            items[bounds] = accepted
        self._splice_(0, maxsize, items)

    def __len__(self) -> int:
        return self._length_()

    def __iter__(self) -> Any:
        return self._iterate_(False)

    def __reversed__(self) -> Any:
        return self._iterate_(True)

    def __contains__(self, value: object) -> bool:
        return value in (self._iterate_(False) if self._field.is_message else self._all_())

    def __getitem__(self, index: Any) -> Any:
        if type(index) is int:
            try:
                return self._at_(index)
            except OverflowError:
                raise IndexError("list index out of range") from None
        if not isinstance(index, slice):
            return self._at_(self._position(index))
        places = self._range(index)
        if places.step == 1 and not self._field.is_message and 2 * len(places) > self._length_():
            return list(self._all_())[places.start : places.stop]
        return [self._at_(position) for position in places]

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            self._set_slice(index, self._accept_all(value))
        else:
            accepted = self._sequence_of([self._accept(value)])
            position = self._position(index)
            self._splice_(position, position + 1, accepted)

    def __delitem__(self, index: Any) -> None:
        if isinstance(index, slice):
            self._set_slice(index, None)
        else:
            position = self._position(index)
            self._splice_(position, position + 1, None)

    def __iadd__(self, values: Iterable[Any]) -> Any:
        self.extend(values)
        return self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (Repeated, list)):
            return other is self or list(self) == list(other)
        return NotImplemented

    def __repr__(self) -> str:
        return repr(list(self))

    def _repr_html_(self) -> str:
        return repr_html(self, self._field.descriptor)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        repr_pretty(self, printer, is_cycle, self._field.descriptor)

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
        self._splice_(maxsize, maxsize, self._accept_all(values))

    def MergeFrom(self, other: Iterable[Any]) -> None:
        self.extend(other)

    def insert(self, index: int, value: Any) -> None:
        accepted = self._sequence_of([self._accept(value)])
        position = self._range(slice(as_index(index), None)).start
        self._splice_(position, position, accepted)

    def pop(self, index: int = -1) -> Any:
        position = self._position(index)
        value = self._at_(position)
        self._splice_(position, position + 1, None)
        return value

    def remove(self, value: Any) -> None:
        del self[self._all_().index(value)]

    def clear(self) -> None:
        if self._length_():
            self._splice_(0, maxsize, None)

    def index(self, value: Any, *bounds: int) -> int:
        position: int = self._all_().index(value, *bounds)
        return position

    def count(self, value: Any) -> int:
        total: int = self._all_().count(value)
        return total

    def reverse(self) -> None:
        self._splice_(0, maxsize, copy_of_items(self)[::-1])

    def sort(self, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        before = list(self._all_())
        after = sorted(before, key=key, reverse=reverse)
        if self._field.is_message and list(map(id, before)) != list(map(id, self._all_())):
            raise ValueError("the repeated field changed during the sort")
        if after:
            self._splice_(0, maxsize, self._sequence_of(after))


class RepeatedScalars(Repeated):
    """A repeated field of numbers, booleans, enums, strings or bytes."""

    __slots__ = ()

    def _accept(self, value: Any) -> Any:
        return self._check_(self._field, value)

    def _accept_all(self, values: Iterable[Any]) -> Any:
        return scalars_from(self, values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return to_array(self._field, self._all_(), dtype, copy)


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
