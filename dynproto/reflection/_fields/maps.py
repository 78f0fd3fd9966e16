"""Map fields. A change marks the owner present; one that fails changes nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dynproto.descriptor._hooks import repr_html, repr_pretty
from dynproto.reflection._copying import clone_container
from dynproto.reflection._core.store import ContainerStore, new_message
from dynproto.reflection._fields.assigning import message_from, pairs_of

_NOT_GIVEN: Any = object()


class Map(ContainerStore):
    """A map in insertion order. As in Google's library, indexing a missing key adds it."""

    __slots__ = ()

    def _key(self, key: Any) -> Any:
        # A proto2 key that is not UTF-8 reads as bytes, and can be looked up as such.
        if type(key) is bytes and key in self._all_():
            return key
        return self._check_(self._field.key, key)

    def _accept(self, value: Any) -> Any:
        field = self._field.value
        return message_from(field, value) if field.is_message else self._check_(field, value)

    def __len__(self) -> int:
        return self._length_()

    def __iter__(self) -> Any:
        return iter(self._all_())

    def __contains__(self, key: object) -> bool:
        try:
            return self._key(key) in self._all_()
        except (TypeError, ValueError):
            return False

    def __getitem__(self, key: Any) -> Any:
        key = self._key(key)
        value = self._all_().get(key)
        if value is None:
            field = self._field.value
            value = new_message(field.child) if field.is_message else field.default
            self._touch_()
            self._enter_(key, value)
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        key, value = self._key(key), self._accept(value)
        self._touch_()
        self._enter_(key, value)

    def __delitem__(self, key: Any) -> None:
        self._remove_(self._key(key))

    def __eq__(self, other: object) -> bool:
        if other is self:
            return True
        if isinstance(other, Mapping):
            return bool(self._all_() == dict(other.items()))
        return NotImplemented

    def __repr__(self) -> str:
        return repr(self._all_())

    def _repr_html_(self) -> str:
        return repr_html(self, self._field.descriptor)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        repr_pretty(self, printer, is_cycle, self._field.descriptor)

    def __deepcopy__(self, memo: object = None) -> Any:
        return clone_container(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as a plain dict, since a container means nothing without its message."""
        return dict, (list(self._all_().items()),)

    def keys(self) -> Any:
        return self._all_().keys()

    def values(self) -> Any:
        return self._all_().values()

    def items(self) -> Any:
        return self._all_().items()

    def get(self, key: Any, default: Any = None) -> Any:
        """Return the value for a key, without adding it."""
        return self._all_().get(self._key(key), default)

    def get_or_create(self, key: Any) -> Any:
        return self[key]

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if self._key(key) not in self._all_():
            if default is None:
                raise ValueError(f"{self._field.descriptor.full_name}: setdefault needs a value")
            self[key] = default
        return self[key]

    def pop(self, key: Any, default: Any = _NOT_GIVEN) -> Any:
        key = self._key(key)
        return self._remove_(key) if default is _NOT_GIVEN or key in self._all_() else default

    def popitem(self) -> tuple[Any, Any]:
        if not self._all_():
            raise KeyError("the map is empty")
        key = next(reversed(self._all_()))
        return key, self._remove_(key)

    def update(self, other: Any = (), /, **named: Any) -> None:
        # Two lists, because a tuple for each entry would keep the collector busy.
        keys, values = [], []
        for key, value in pairs_of(self._field, other):
            keys.append(key)
            values.append(value)
        keys += named
        values += named.values()
        keys = [self._key(key) for key in keys]
        values = [self._accept(value) for value in values]
        for index in range(len(keys)):
            self._touch_()
            self._enter_(keys[index], values[index])

    def MergeFrom(self, other: Any) -> None:
        """Copy in another map's entries, replacing those with the same keys."""
        self.update(other)

    def clear(self) -> None:
        self._touch_()
        for key in list(self._all_()):
            self._remove_(key)

    def GetEntryClass(self) -> Any:
        return type(self._field.child.new_message())
