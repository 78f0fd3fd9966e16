"""dynproto's containers under upb's names, since proto-plus and others go by a container's type.

Only what upb does otherwise is overridden.
"""

from __future__ import annotations

import warnings
from importlib import import_module
from typing import Any

from dynproto import FieldDescriptor
from dynproto.dropin._backend.naming import name_as_upb
from dynproto.dropin._google import MAJOR_VERSION
from dynproto.reflection._fields.maps import Map
from dynproto.reflection._fields.repeated import Repeated, RepeatedMessages, RepeatedScalars

_EMPTY_DTYPES = {FieldDescriptor.TYPE_STRING: str, FieldDescriptor.TYPE_BYTES: bytes}


def _pop(container: Any, index: Any) -> Any:
    size = len(container)
    if size and not -size <= index < size:
        warnings.warn("pop index out of range; the last item is taken", FutureWarning, stacklevel=2)
        index = -1
    return Repeated.pop(container, index)


class RepeatedScalarContainer(RepeatedScalars):
    __slots__ = ()

    def pop(self, index: int = -1) -> Any:
        return _pop(self, index)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if dtype is None and MAJOR_VERSION < 7:
            # upb's list is then only a sequence to numpy, which widens its numbers.
            return import_module("numpy").array(list(self))
        if dtype is None and not len(self):
            dtype = _EMPTY_DTYPES.get(self._field.kind)
        return RepeatedScalars.__array__(self, dtype, copy)

    def __reduce__(self) -> Any:
        from pickle import PickleError  # noqa: PLC0415 - a slow import, for a rare error

        raise PickleError("can't pickle repeated message fields, convert to list first")


class RepeatedCompositeContainer(RepeatedMessages):
    __slots__ = ()

    def pop(self, index: int = -1) -> Any:
        return _pop(self, index)

    def extend(self, values: Any) -> None:
        """The messages before one that is refused stay."""
        for value in list(values) if values is self else values:
            accepted = self._accept(value)
            self._touch_()
            self._push_(accepted)
        self._touch_()

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError("does not support assignment")

    def __delitem__(self, index: Any) -> None:
        Repeated.__delitem__(self, index)


class _Keys:
    """An iterator that fails once its map has been cleared from its message."""

    __slots__ = ("_keys", "_map", "_owner")

    def __init__(self, source: _UpbMap) -> None:
        self._map = source
        self._keys = iter(self._map._all_())
        # Held, so that a message that is merely dropped does not look like one that was cleared.
        self._owner = self._map._parent_()

    def __iter__(self) -> _Keys:
        return self

    def __next__(self) -> Any:
        if self._owner is not None and self._map._parent_() is None:
            raise RuntimeError("Map modified during iteration.")
        key = next(self._keys, None)
        if key is None:
            raise StopIteration
        return key


class _UpbMap(Map):
    __slots__ = ()

    def __iter__(self) -> Any:
        return _Keys(self)

    def __contains__(self, key: object) -> bool:
        return self._length_() != 0 and self._key(key) in self._all_()

    def pop(self, key: Any, default: Any = None) -> Any:
        """Indexing adds a missing key, so this gives its zero value and never `default`."""
        self[key]
        return Map.pop(self, key)

    def MergeFrom(self, other: Any) -> None:
        if isinstance(other, dict):
            raise AttributeError("Merging of dict is not allowed")
        if isinstance(other, MessageMapContainer):
            for key, data in [
                (key, item.SerializePartialToString()) for key, item in other.items()
            ]:
                self[key].ParseFromString(data)
        else:
            Map.MergeFrom(self, other)


class ScalarMapContainer(_UpbMap):
    __slots__ = ()

    def setdefault(self, key: Any, default: Any = None) -> Any:
        return self[key] if MAJOR_VERSION == 5 else Map.setdefault(self, key, default)


class MessageMapContainer(_UpbMap):
    __slots__ = ()

    def __setitem__(self, key: Any, value: Any) -> None:
        raise ValueError("Message objects may not be assigned")

    def __delitem__(self, key: Any) -> None:
        Map.__delitem__(self, key)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if MAJOR_VERSION == 5:
            return self[key]
        raise NotImplementedError("Set message map value directly is not supported.")


name_as_upb(RepeatedScalarContainer)
name_as_upb(RepeatedCompositeContainer)
name_as_upb(ScalarMapContainer)
name_as_upb(MessageMapContainer)


def container_class(field: Any) -> Any:
    if field.is_map:
        return MessageMapContainer if field.map_value.message_type else ScalarMapContainer
    return RepeatedCompositeContainer if field.message_type else RepeatedScalarContainer
