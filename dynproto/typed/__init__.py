"""What the packages that `dynproto schema --to typed` writes call.

Those packages are a stored format, so every name here stays as it is.
"""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any
from weakref import WeakValueDictionary

from dynproto._support.errors import SchemaError
from dynproto.descriptor import (
    Descriptor,
    DescriptorPool,
    EnumDescriptor,
    EnumValueDescriptor,
    FileDescriptor,
)
from dynproto.reflection import GetMessageClass
from dynproto.reflection._fields.enums import EnumType

__all__ = ["FORMAT", "add_file", "definition"]

FORMAT = 1

# Each package has a pool to itself, which its modules keep alive.
_pools: WeakValueDictionary[str, DescriptorPool] = WeakValueDictionary()


def add_file(
    version: int, module: str, path: str, *, name: str, imports: Sequence[str], serialized: bytes
) -> FileDescriptor:
    """Import the modules of a file's imports, then add the file to the pool of its package.

    `module` and `path` are the caller's `__name__` and `__file__`. `name` and `imports` are
    module names within the package.
    """
    if version != FORMAT:
        reason = f"the module has format {version!r}, and this version of dynproto reads {FORMAT}"
        raise SchemaError(reason, file=path, hint="upgrade dynproto")
    package = module.removesuffix(name)
    root = os.path.normpath(os.path.join(path, *[os.pardir] * len(name.split("."))))
    new_pool = DescriptorPool(allow_unresolved=True, strict=False)
    pool = _pools.setdefault(f"{package}:{root}", new_pool)
    for each in imports:
        # With the package's own folder on sys.path, this name is Google's. The pool has the file.
        if package or not each.startswith("google.protobuf."):
            import_module(package + each)
    return pool.AddSerializedFile(serialized)


def definition(file: FileDescriptor, name: str) -> Any:
    """Return a top-level message class, enum, extension, or enum value's number."""
    symbol = file.pool._tables.symbols[f"{file.package}.{name}".removeprefix(".")]
    if isinstance(symbol, Descriptor):
        return GetMessageClass(symbol)
    if isinstance(symbol, EnumDescriptor):
        return EnumType(symbol)
    return symbol.number if isinstance(symbol, EnumValueDescriptor) else symbol
