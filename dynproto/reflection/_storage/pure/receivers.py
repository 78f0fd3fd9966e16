"""The check of `self` that CPython makes for a compiled method, and not for one in Python."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any


def check_receivers(*classes: type) -> None:
    """Make public methods raise TypeError for a foreign `self`, as when gRPC serializes None."""
    for cls in classes:
        for name, method in list(vars(cls).items()):
            if isinstance(method, FunctionType) and not name.startswith("_"):
                setattr(cls, name, _checked(cls, method))


def _checked(cls: type, method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def checked(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(self, cls):
            given = type(self).__name__
            raise TypeError(f"{method.__qualname__} does not apply to a {given!r} object")
        return method(self, *arguments, **keywords)

    return checked
