"""Points the core's hooks at the modules above it, which are imported at the first call."""

import copyreg
from collections.abc import Callable
from importlib import import_module
from typing import Any

from dynproto import _moved, descriptor
from dynproto.reflection import _hooks
from dynproto.reflection._classes import MessageClass


def _on_first_use(module: str, function: str) -> Callable[[Any], Any]:
    return lambda value: getattr(import_module(module), function)(value)


def connect() -> None:
    _moved.install()
    _hooks.to_str = _on_first_use("dynproto.text_format._printing.display", "to_str")
    _hooks.to_repr = _on_first_use("dynproto.text_format._printing.display", "to_repr")
    pickling = "dynproto.reflection._pickles.reducers"
    _hooks.reduce_message = _on_first_use(pickling, "reduce_message")
    copyreg.pickle(MessageClass, _on_first_use(pickling, "reduce_class"))
    copyreg.pickle(descriptor.DescriptorPool, _on_first_use(pickling, "reduce_pool"))
    for name in descriptor.__all__:
        if name.endswith("Descriptor"):
            copyreg.pickle(getattr(descriptor, name), _on_first_use(pickling, "reduce_descriptor"))
