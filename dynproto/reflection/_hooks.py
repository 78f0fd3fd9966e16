"""What messages and descriptors need from modules above them, each imported at its first call."""

import copyreg
from collections.abc import Callable
from importlib import import_module
from typing import Any

_DISPLAY = "dynproto.text_format._printing.display"
_REDUCERS = "dynproto.reflection._pickles.reducers"


def _from(module: str, name: str) -> Callable[[Any], Any]:
    """Stand in for a function, which takes its place here after the first call."""

    def call(value: Any) -> Any:
        function = globals()[name] = getattr(import_module(module), name)
        return function(value)

    return call


to_str: Callable[[Any], str] = _from(_DISPLAY, "to_str")
to_repr: Callable[[Any], str] = _from(_DISPLAY, "to_repr")
reduce_message = _from(_REDUCERS, "reduce_message")


def pickle_with(reducer: str, *classes: type) -> None:
    for cls in classes:
        copyreg.pickle(cls, _from(_REDUCERS, reducer))
