"""The check of `self` that CPython makes for a compiled method, and not for one in Python."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import Parameter, Signature, signature
from types import FunctionType
from typing import Any

_PASSED_AS: dict[int, str] = {
    Parameter.VAR_POSITIONAL: "*{0}",
    Parameter.KEYWORD_ONLY: "{0}={0}",
    Parameter.VAR_KEYWORD: "**{0}",
}
_CHECKED = """
def checked{parameters}:
    if isinstance(self, _cls):
        return _method({arguments})
    given = type(self).__name__
    raise TypeError(f"{{_method.__qualname__}} does not apply to a {{given!r}} object")
"""


def check_receivers(*classes: type) -> None:
    """Make public methods raise TypeError for a foreign `self`, as when gRPC serializes None."""
    for cls in classes:
        for name, method in list(vars(cls).items()):
            if isinstance(method, FunctionType) and not name.startswith("_"):
                setattr(cls, name, _checked(cls, method))


def _checked(cls: type, method: FunctionType) -> Callable[..., Any]:
    """The parameters are spelled out, since passing on `*arguments` costs several times as much."""
    bare = [Parameter(each.name, each.kind) for each in signature(method).parameters.values()]
    arguments = ", ".join(_PASSED_AS.get(each.kind, "{0}").format(each.name) for each in bare)
    scope: dict[str, Any] = {"_cls": cls, "_method": method}
    exec(_CHECKED.format(parameters=Signature(bare), arguments=arguments), scope)
    checked = scope["checked"]
    checked.__defaults__, checked.__kwdefaults__ = method.__defaults__, method.__kwdefaults__
    return update_wrapper(checked, method)
