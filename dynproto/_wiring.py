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


def _hook(name: str, module: str) -> None:
    """Point a hook at the function of that name, which takes its place after the first call."""

    def first_call(value: Any) -> Any:
        function = getattr(import_module(module), name)
        setattr(_hooks, name, function)
        return function(value)

    setattr(_hooks, name, first_call)


def connect() -> None:
    _moved.install()
    _hook("to_str", "dynproto.text_format._printing.display")
    _hook("to_repr", "dynproto.text_format._printing.display")
    pickling = "dynproto.reflection._pickles.reducers"
    _hook("reduce_message", pickling)
    copyreg.pickle(MessageClass, _on_first_use(pickling, "reduce_class"))
    copyreg.pickle(descriptor.DescriptorPool, _on_first_use(pickling, "reduce_pool"))
    for name in descriptor.__all__:
        if name.endswith("Descriptor"):
            copyreg.pickle(getattr(descriptor, name), _on_first_use(pickling, "reduce_descriptor"))
