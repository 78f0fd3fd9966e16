"""`HasField` as upb has it. proto-plus calls it for every read, and expects most calls to fail."""

from typing import Any

from dynproto.reflection._message import Message


def HasField(self: Any, field_name: Any, /) -> bool:
    field = self._layout_.by_name.get(field_name) if type(field_name) is str else None
    if field is not None and not field.has_presence:
        raise ValueError(f"Field {field.descriptor.full_name} does not have presence.")
    return Message.HasField(self, field_name)
