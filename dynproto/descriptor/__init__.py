"""Descriptors, and the pool that reads, links and validates them."""

# This comes first, since its extension imports the modules below, which import from it in turn.
import dynproto.descriptor._stored  # noqa: F401  # isort: skip

from dynproto.descriptor._descriptors import (
    Descriptor,
    EnumDescriptor,
    EnumValueDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)
from dynproto.descriptor._field import FieldDescriptor
from dynproto.descriptor._pool import DescriptorPool, default_pool

__all__ = [
    "Descriptor",
    "DescriptorPool",
    "EnumDescriptor",
    "EnumValueDescriptor",
    "FieldDescriptor",
    "FileDescriptor",
    "MethodDescriptor",
    "OneofDescriptor",
    "ServiceDescriptor",
    "default_pool",
]
