"""The one call from descriptors up to messages, which `dynproto.reflection` fills in."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dynproto.descriptor._descriptors import Descriptor

message_class: Callable[["Descriptor"], type[Any]]
