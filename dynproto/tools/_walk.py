"""Visiting everything that a message holds."""

from collections.abc import Iterator
from typing import Any

from dynproto import DynamicMessage, FieldDescriptor
from dynproto.tools._messages import require_message
from dynproto.tools._visiting import Visits


def walk(message: DynamicMessage) -> Iterator[tuple[str, FieldDescriptor, Any]]:
    """Yield `(path, field, value)` for every value that is set, a message before its content.

    Lists and maps come one element at a time. An Any's own two fields are followed by those of
    its payload, which is a copy; every other message yielded is the one held, and can be changed.
    """
    require_message(message)
    return Visits(message)
