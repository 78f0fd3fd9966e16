"""What Google's Python package expects to find in its C backend, `google._upb._message`."""

from dynproto.dropin._backend.containers import RepeatedCompositeContainer, RepeatedScalarContainer
from dynproto.dropin._backend.descriptors import (
    Descriptor,
    EnumDescriptor,
    EnumValueDescriptor,
    FieldDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)
from dynproto.dropin._backend.extensions import ExtensionDict
from dynproto.dropin._backend.messages import (
    Message,
    MessageMeta,
    SetAllowOversizeProtos,
    UnknownFieldSet,
)
from dynproto.dropin._backend.pool import DescriptorPool, default_pool

_IS_UPB = True


def _AllocationCount_IsAvailable() -> bool:
    return False


__all__ = [
    "_IS_UPB",
    "Descriptor",
    "DescriptorPool",
    "EnumDescriptor",
    "EnumValueDescriptor",
    "ExtensionDict",
    "FieldDescriptor",
    "FileDescriptor",
    "Message",
    "MessageMeta",
    "MethodDescriptor",
    "OneofDescriptor",
    "RepeatedCompositeContainer",
    "RepeatedScalarContainer",
    "ServiceDescriptor",
    "SetAllowOversizeProtos",
    "UnknownFieldSet",
    "_AllocationCount_IsAvailable",
    "default_pool",
]
