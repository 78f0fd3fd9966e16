"""The `Extensions` view of a message."""

from collections.abc import Iterator
from typing import Any

from dynproto.descriptor import FieldDescriptor
from dynproto.reflection._fields.lookup import find_extension


class Extensions:
    """Gets, sets and clears extensions by descriptor. It iterates over those that are present."""

    __slots__ = ("_message",)

    def __init__(self, message: Any) -> None:
        self._message = message

    def _checked(self, key: FieldDescriptor) -> FieldDescriptor:
        return find_extension(self._message._layout_, key).descriptor

    def _present(self) -> list[FieldDescriptor]:
        return [field for field, _ in self._message.ListFields() if field.is_extension]

    def __getitem__(self, key: FieldDescriptor) -> Any:
        return self._message.GetField(self._checked(key))

    def __setitem__(self, key: FieldDescriptor, value: object) -> None:
        self._message.SetField(self._checked(key), value)

    def __delitem__(self, key: FieldDescriptor) -> None:
        self._message.ClearExtension(key)

    def __contains__(self, key: FieldDescriptor) -> bool:
        return self._checked(key) in self._present()

    def __iter__(self) -> Iterator[FieldDescriptor]:
        return iter(self._present())

    def __len__(self) -> int:
        return len(self._present())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Extensions) and other._message is self._message
