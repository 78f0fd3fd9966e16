"""The methods of google.protobuf.Struct and google.protobuf.ListValue."""

from __future__ import annotations

from collections.abc import (
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    MutableMapping,
    MutableSequence,
)
from typing import Any

from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.suggestions import did_you_mean
from dynproto.reflection.well_known._struct_encoding import encode_plain, type_name


class _MissingKeyError(KeyError, ValueError):
    """Also a ValueError, which is what callers of Google's library catch."""


class _Collection:
    """Makes a message equal to the plain Python value that would fill it."""

    __slots__ = ()

    def _assign_python(self, value: object) -> bool:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, dict | list):
            return super().__eq__(other)
        converted = type(self)()
        try:
            return converted._assign_python(other) and super().__eq__(converted)
        except (TypeError, ValueError):
            return False

    def __ne__(self, other: object) -> bool:
        return not self == other


class Struct(_Collection):
    """A JSON object, used like a dict. A refused value leaves it unchanged."""

    __slots__ = ()

    def _assign_python(self, value: object) -> bool:
        if not isinstance(value, Mapping) or _spells_out_fields(value):
            return False
        _fill(self, value)
        return True

    def __getitem__(self: Any, key: str) -> Any:
        if key not in self.fields:
            raise _MissingKeyError(f"Struct has no key {key!r}{did_you_mean(key, self.fields)}")
        return _content(self.fields[key])

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def __delitem__(self: Any, key: str) -> None:
        del self.fields[key]

    def __len__(self: Any) -> int:
        return len(self.fields)

    def __iter__(self: Any) -> Iterator[str]:
        keys: Iterator[str] = iter(self.fields)
        return keys

    def __contains__(self: Any, key: object) -> bool:
        return isinstance(key, str) and key in self.fields

    def keys(self: Any) -> KeysView[str]:
        return KeysView(self)

    def values(self) -> list[Any]:
        return [self[key] for key in self]

    def items(self) -> list[tuple[str, Any]]:
        return [(key, self[key]) for key in self]

    def update(self: Any, dictionary: Mapping[str, Any]) -> None:
        """Store a copy of each value under its key."""
        _fill(self, dictionary)

    def get_or_create_list(self: Any, key: str) -> Any:
        """Return the list under `key`, first putting an empty one in place of anything else."""
        return _present(self.fields[key].list_value)

    def get_or_create_struct(self: Any, key: str) -> Any:
        """Return the Struct under `key`, first putting an empty one in place of anything else."""
        return _present(self.fields[key].struct_value)


class ListValue(_Collection):
    """A JSON array, used like a list. A refused value leaves it unchanged."""

    __slots__ = ()

    def _assign_python(self, value: object) -> bool:
        if not isinstance(value, list | tuple):
            return False
        _fill(self, value)
        return True

    def __getitem__(self: Any, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [_content(value) for value in self.values[index]]
        return _content(self.values[index])

    def __setitem__(self: Any, index: int, value: Any) -> None:
        self.values[index].CopyFrom(_list_like(self, [value]).values[0])

    def __delitem__(self: Any, key: int | slice) -> None:
        del self.values[key]

    def __len__(self: Any) -> int:
        return len(self.values)

    def __iter__(self: Any) -> Iterator[Any]:
        return map(_content, self.values)

    def __contains__(self, item: object) -> bool:
        return item in iter(self)

    def items(self) -> Iterator[Any]:
        return iter(self)

    def append(self, value: Any) -> None:
        """Add a copy of the value."""
        self.extend([value])

    def extend(self: Any, elem_seq: Iterable[Any]) -> None:
        """Add a copy of each value."""
        _fill(self, elem_seq)

    def add_list(self: Any) -> Any:
        """Add an empty list and return it."""
        return _present(self.values.add().list_value)

    def add_struct(self: Any) -> Any:
        """Add an empty Struct and return it."""
        return _present(self.values.add().struct_value)


MutableMapping.register(Struct)
MutableSequence.register(ListValue)


def _present(child: Any) -> Any:
    child.SetInParent()
    return child


def _content(value: Any) -> Any:
    kind = value.WhichOneof("kind")
    if kind is None:
        raise ValueError("the google.protobuf.Value has no kind set")
    return None if kind == "null_value" else value.GetField(kind)


def _spells_out_fields(value: Mapping[Any, Any]) -> bool:
    """Return whether a dict holds constructor keywords: {"fields": {key: a Value message}}."""
    fields = value.get("fields")
    return (
        len(value) == 1
        and isinstance(fields, Mapping)
        and any(type_name(item) == "google.protobuf.Value" for item in fields.values())
    )


def _list_like(model: Any, items: Iterable[Any]) -> Any:
    result = type(model)()
    _fill(result, items)
    return result


def _fill(target: Any, source: Any) -> None:
    """Add a Python value's content to a Struct or a ListValue: all of it, or none."""
    target.MergeFromString(encode_plain(target, source), max_recursion_depth=DEPTH_CEILING)
