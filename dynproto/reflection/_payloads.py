"""Finding and opening what a google.protobuf.Any holds."""

from typing import Any

from dynproto._errors import DecodeError
from dynproto._limits import DEPTH_CEILING
from dynproto.descriptor import Descriptor, DescriptorPool, default_pool
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection.well_known import well_known_name

TYPE_URL, VALUE = 1, 2


def is_any(descriptor: Descriptor) -> bool:
    return well_known_name(descriptor) == "Any"


def find_message_type(pool: DescriptorPool, full_name: str) -> Descriptor | None:
    """Look a type up without the cost of wording a miss."""
    found = pool._tables.symbols.get(full_name)
    # A schema need not import a standard type for an Any to hold one.
    if found is None and full_name.startswith("google.protobuf."):
        found = default_pool._tables.symbols.get(full_name)
    return found if isinstance(found, Descriptor) else None


def payload_type(message: Any, pool: DescriptorPool | None = None) -> Descriptor | None:
    """Return the type that an Any names, if `pool`, by default the Any's own, has it."""
    url = message.GetField(TYPE_URL)
    if not isinstance(url, str) or "/" not in url:
        return None
    return find_message_type(pool or message.DESCRIPTOR.file.pool, url.rpartition("/")[2])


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
