"""DynamicMessage, its containers and operations, and the binary format."""

from dynproto.descriptor import _hooks as descriptor_hooks
from dynproto.reflection._classes import DynamicMessage, GetMessageClass, UnknownFieldSet

descriptor_hooks.message_class = GetMessageClass

__all__ = ["DynamicMessage", "GetMessageClass", "UnknownFieldSet"]
