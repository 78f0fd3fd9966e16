"""DynamicMessage, its containers and operations, and the binary format."""

from dynproto import descriptor
from dynproto.descriptor import _hooks as descriptor_hooks
from dynproto.reflection import _hooks
from dynproto.reflection._classes import (
    DynamicMessage,
    GetMessageClass,
    MessageClass,
    UnknownFieldSet,
)
from dynproto.reflection._pickles.former_modules import register_former_modules

__all__ = ["DynamicMessage", "GetMessageClass", "UnknownFieldSet"]

descriptor_hooks.message_class = GetMessageClass
_hooks.pickle_with("reduce_class", MessageClass)
_hooks.pickle_with("reduce_pool", descriptor.DescriptorPool)
_hooks.pickle_with(
    "reduce_descriptor",
    *(getattr(descriptor, name) for name in descriptor.__all__ if name.endswith("Descriptor")),
)
register_former_modules()
