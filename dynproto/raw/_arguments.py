"""Checks of what the public functions are given."""

from typing import Any

from dynproto import Descriptor


def as_bytes(data: Any) -> bytes:
    if type(data) is bytes:
        return data
    try:
        return memoryview(data).tobytes()
    except TypeError:
        raise TypeError(f"expected bytes, got {type(data).__name__}") from None


def as_descriptor(message_type: object) -> Descriptor:
    descriptor = getattr(message_type, "DESCRIPTOR", message_type)
    if not isinstance(descriptor, Descriptor):
        raise TypeError(f"expected a message class or descriptor, got {message_type!r}")
    return descriptor
