"""A message's `Extensions`, with the look-ups that Google's JSON and text parsers call."""

from operator import index
from typing import Any

from dynproto import FieldDescriptor
from dynproto.dropin import _google as google
from dynproto.reflection._fields.extensions import Extensions


class ExtensionDict(Extensions):
    __module__ = google.UPB
    __slots__ = ()

    def __setitem__(self, key: FieldDescriptor, value: object) -> None:
        self[key]  # Refuses what is not an extension of this message.
        if key.is_repeated or key.message_type is not None:
            raise TypeError(f'Cannot assign to extension "{key.full_name}": it is not a scalar.')
        super().__setitem__(key, value)

    def _FindExtensionByName(self, name: str) -> Any:
        try:
            return self._message.DESCRIPTOR.file.pool.FindExtensionByName(name)
        except KeyError:
            return None

    def _FindExtensionByNumber(self, number: int) -> Any:
        message_type, number = self._message.DESCRIPTOR, index(number)
        try:
            return message_type.file.pool.FindExtensionByNumber(message_type, number)
        except KeyError:
            return None
