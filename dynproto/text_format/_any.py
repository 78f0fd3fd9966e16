"""Finding and opening what a google.protobuf.Any holds."""

import re
from typing import Any

from dynproto._errors import DecodeError
from dynproto._limits import DEPTH_CEILING
from dynproto.descriptor import Descriptor, DescriptorPool, FieldDescriptor

TYPE_URL, VALUE = 1, 2

# The type URLs that may stand between brackets. The group is the type's name.
match_type_url = re.compile(
    r"(?!/)(?!.*%(?![0-9A-Fa-f]{2}))[-\w.~!$&()*+,;=/%]+/([A-Za-z_][\w.]*)", re.ASCII
).fullmatch

_FIELDS = {TYPE_URL: FieldDescriptor.TYPE_STRING, VALUE: FieldDescriptor.TYPE_BYTES}


def is_any(descriptor: Descriptor) -> bool:
    """A schema may give the name to a type of another shape, which is then an ordinary one."""
    fields = {
        field.number: None if field.is_repeated else field.type for field in descriptor.fields
    }
    return descriptor.full_name == "google.protobuf.Any" and fields == _FIELDS


def find_message_type(pool: DescriptorPool, full_name: str) -> Descriptor | None:
    """Look a type up without the cost of wording a miss."""
    found = pool._tables.symbols.get(full_name)
    return found if isinstance(found, Descriptor) else None


def unpack_any(message: Any, pool: DescriptorPool | None) -> Any:
    """Return the message in an Any, or None if its type is unknown or its bytes are damaged."""
    url = message.GetField(TYPE_URL)
    if not isinstance(url, str) or "/" not in url:
        return None
    types: DescriptorPool = pool or message.DESCRIPTOR.file.pool
    name = url.rpartition("/")[2]
    if find_message_type(types, name) is None:
        return None
    cls = types.message_class(name)
    try:
        return cls.FromString(message.GetField(VALUE), max_recursion_depth=DEPTH_CEILING)
    except DecodeError:
        return None
