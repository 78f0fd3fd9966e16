"""`HasField` as upb has it. proto-plus calls it for every read, and expects most calls to fail."""

from __future__ import annotations

from typing import Any

from dynproto.reflection._message import Message
from dynproto.reflection._storage.layout import Field


def _declared(message: Message, name: Any) -> Field | None:
    return message._layout_.by_name.get(name) if type(name) is str else None


class Presence(Message):
    __slots__ = ()

    def HasField(self, field_name: Any) -> bool:
        field = _declared(self, field_name)
        if field is None:
            return Message.HasField(self, field_name)
        if not field.has_presence:
            raise ValueError(f"Field {field.descriptor.full_name} does not have presence.")
        return self._present_(field) is not None
