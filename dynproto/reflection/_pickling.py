"""The functions that a pickle calls when it is loaded. `_pickles` writes the calls.

This is a stored format. A pickle names this module and its `load_` functions, so those keep their
names and arguments for ever. A change in what follows the version in `load_pool` takes a new one.
"""

from typing import Any

from dynproto._support.errors import SchemaError
from dynproto._support.limits import DEPTH_CEILING
from dynproto.descriptor import Descriptor, DescriptorPool, FileDescriptor
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection._pickles import pool_reuse

VERSION = 1


def address_of(descriptor: Any) -> tuple[str, str, bool]:
    """Return a descriptor's kind, its name in the pool, and whether it is a placeholder."""
    name = descriptor.name if isinstance(descriptor, FileDescriptor) else descriptor.full_name
    return type(descriptor).__name__, name, descriptor._home.is_placeholder


def load_pool(version: int, *content: Any) -> DescriptorPool:
    if version != VERSION:
        raise SchemaError(f"this pickle has format {version}; upgrade dynproto to read it")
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


def load_message(cls: Any, data: bytes) -> Any:
    return cls.FromString(data, max_recursion_depth=DEPTH_CEILING)
