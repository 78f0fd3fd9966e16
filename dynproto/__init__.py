"""A Protocol Buffers runtime in which the schema is data."""

from dynproto._engine import ENGINE  # isort: skip - it must run before the engine is imported

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from dynproto import _wiring
from dynproto._support.errors import (
    DecodeError,
    EncodeError,
    Error,
    NotFoundError,
    SchemaError,
    SchemaWarning,
)
from dynproto.descriptor import (
    Descriptor,
    DescriptorPool,
    EnumDescriptor,
    EnumValueDescriptor,
    FieldDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
    default_pool,
)
from dynproto.reflection import DynamicMessage, GetMessageClass, UnknownFieldSet

__all__ = [
    "ENGINE",
    "DecodeError",
    "Descriptor",
    "DescriptorPool",
    "DynamicMessage",
    "EncodeError",
    "EnumDescriptor",
    "EnumValueDescriptor",
    "Error",
    "FieldDescriptor",
    "FileDescriptor",
    "GetMessageClass",
    "MethodDescriptor",
    "NotFoundError",
    "OneofDescriptor",
    "SchemaError",
    "SchemaWarning",
    "ServiceDescriptor",
    "UnknownFieldSet",
    "default_pool",
    "dropin",
    "fuzz",
    "json_format",
    "load",
    "raw",
    "read_delimited",
    "records",
    "rpc",
    "schema",
    "text_format",
    "tools",
    "typed",
    "write_delimited",
]

__version__ = "0.2.0"

_wiring.connect()

if _TYPE_CHECKING:
    from dynproto import arrow as arrow
    from dynproto import (
        dropin,
        fuzz,
        json_format,
        raw,
        records,
        rpc,
        schema,
        text_format,
        tools,
        typed,
    )
    from dynproto import kafka as kafka
    from dynproto.records._delimited import read_delimited, write_delimited
    from dynproto.schema import load
else:
    # These are public too, but `import *` must work without them.
    _NEED_EXTRAS = ("arrow", "kafka")
    _HOMES = {
        "load": "schema",
        "read_delimited": "records._delimited",
        "write_delimited": "records._delimited",
    }

    def __getattr__(name: str) -> object:
        """Load what is not the core on first use."""
        if name not in __all__ and name not in _NEED_EXTRAS:
            raise AttributeError(f"module 'dynproto' has no attribute {name!r}")
        module = _import_module(f"dynproto.{_HOMES.get(name, name)}")
        return globals().setdefault(name, getattr(module, name) if name in _HOMES else module)

    def __dir__() -> list[str]:
        return __all__
