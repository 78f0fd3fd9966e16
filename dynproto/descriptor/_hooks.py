"""The one call from descriptors up to messages."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dynproto.descriptor._descriptors import Descriptor


def _first_message_class(descriptor: "Descriptor") -> type[Any]:
    import_module("dynproto.reflection")
    return message_class(descriptor)


# `dynproto.reflection` puts GetMessageClass here as it is imported.
message_class: Callable[["Descriptor"], type[Any]] = _first_message_class
