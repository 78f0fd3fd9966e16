"""The calls from descriptors up to messages, and from both up to what a notebook shows."""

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

_NOTEBOOK = "dynproto.tools._viewing.notebook"


def repr_html(value: Any, field: Any = None) -> str:
    """`field` is that of a list or a map."""
    return str(import_module(_NOTEBOOK).to_html(value, field))


def repr_pretty(value: Any, printer: Any, is_cycle: bool, field: Any = None) -> None:
    import_module(_NOTEBOOK).pretty(value, printer, field)
