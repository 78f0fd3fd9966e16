"""The functions that a pickle calls when it is loaded. `_pickles` writes the calls.

This is a stored format. A pickle names this module and its `load_` functions, so those keep their
names and arguments for ever. A change in what follows a version takes a new one. Format 2 added
`load_plain_message`, and `load_pool` still has the arguments of format 1.
"""

from typing import Any

from dynproto._support.errors import SchemaError
from dynproto._support.limits import DEPTH_CEILING
from dynproto.descriptor import Descriptor, DescriptorPool, FileDescriptor
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection._pickles import pool_reuse

POOL_VERSION = 1
PLAIN_VERSION = 2


def address_of(descriptor: Any) -> tuple[str, str, bool]:
    """Return a descriptor's kind, its name in the pool, and whether it is a placeholder."""
    name = descriptor.name if isinstance(descriptor, FileDescriptor) else descriptor.full_name
    return type(descriptor).__name__, name, descriptor._home.is_placeholder


def _expect(version: int, known: int) -> None:
    if version != known:
        raise SchemaError(f"this pickle has format {version}; upgrade dynproto to read it")


def load_pool(version: int, *content: Any) -> DescriptorPool:
    _expect(version, POOL_VERSION)
    return pool_reuse.receive(*content)


def load_descriptor(pool: DescriptorPool, kind: str, name: str, is_placeholder: bool) -> Any:
    tables = pool._tables
    if is_placeholder:
        types = list(tables.placeholders.values())
        imports = [each for file in pool.files for each in file.dependencies]
        for candidate in (*types, *imports, *(each.file for each in types)):
            if address_of(candidate) == (kind, name, True):
                return candidate
    return tables.files[name] if kind == "FileDescriptor" else tables.symbols[name]


def load_class(descriptor: Descriptor) -> type[Any]:
    return GetMessageClass(descriptor)


def load_plain_message(schema: list[Any], data: bytes) -> Any:
    """Load a message whose type is given as plain data, which is quicker to pickle than calls.

    The messages of one pickle share `schema`, so the first leaves the class in it for the rest.
    """
    if not isinstance(schema[-1], type):
        _expect(schema[0], PLAIN_VERSION)
        _, origin, name, *files = schema
        pairs = list(zip(files[::2], files[1::2], strict=True))
        schema.append(pool_reuse.receive(origin, pairs, False, False).message_class(name))
    return load_message(schema[-1], data)


def load_message(cls: Any, data: bytes) -> Any:
    return cls.FromString(data, max_recursion_depth=DEPTH_CEILING)
