"""Finding and opening what a google.protobuf.Any holds."""

from copy import copy
from typing import Any

from dynproto._support.errors import DecodeError
from dynproto._support.limits import DEPTH_CEILING
from dynproto.descriptor import Descriptor, DescriptorPool
from dynproto.reflection._classes import GetMessageClass

TYPE_URL, VALUE = 1, 2


def is_any(descriptor: Descriptor) -> bool:
    return descriptor.well_known_name == "Any"


def payload_type(message: Any, pool: DescriptorPool | None = None) -> Descriptor | None:
    """Return the type that an Any names, if `pool`, by default the Any's own, has it."""
    return (pool or message.DESCRIPTOR.file.pool).type_for_url(message.GetField(TYPE_URL))


def unpack_any(message: Any, pool: DescriptorPool | None = None) -> Any:
    """Return the message in an Any, or None if its type is unknown or its bytes are damaged."""
    descriptor = payload_type(message, pool)
    if descriptor is None:
        return None
    cls = GetMessageClass(descriptor)
    try:
        return cls.FromString(message.GetField(VALUE), max_recursion_depth=DEPTH_CEILING)
    except DecodeError:
        return None


def is_rebuilt_exactly(payload: Any, data: bytes) -> bool:
    """Say whether an Any's bytes can be given back by its expanded form with the unknown fields.

    Those are written last, so any that stood among the known ones would move.
    """
    if payload.SerializePartialToString(max_recursion_depth=DEPTH_CEILING) == data:
        return True
    known = copy(payload)
    known.DiscardUnknownFields()
    return bool(known == payload)
