"""Puts dynproto's JSON and text functions inside Google's modules.

A call goes to ours first. What ours refuses goes to Google's own code, which then either tolerates
it or raises its own error in its own words. That is safe because a failed call changes nothing.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from importlib import import_module
from types import ModuleType
from typing import Any

from dynproto import Descriptor
from dynproto.dropin._backend import Message, default_pool
from dynproto.dropin._google import MAJOR_VERSION

_FUNCTIONS = {
    "json_format": ("MessageToJson", "MessageToDict", "Parse", "ParseDict"),
    "text_format": ("MessageToString", "Parse", "Merge", "ParseLines", "MergeLines"),
}
# Options that Google's code is left to serve. The first three are gone from protobuf 7.
_GOOGLES_OPTIONS = ("float_precision", "float_format", "double_format", "message_formatter")


def speed_up(module: ModuleType) -> None:
    package = module.__name__.rpartition(".")[2]
    for name in _FUNCTIONS[package]:
        setattr(module, name, _ours_first(getattr(module, name), f"dynproto.{package}"))


@lru_cache(maxsize=1024)
def _reaches_extensions(root: Descriptor) -> bool:
    seen, waiting = {root}, [root]
    while waiting:
        message_type = waiting.pop()
        if message_type.is_extendable:
            return True
        found = {field.message_type for field in message_type.fields if field.message_type} - seen
        seen |= found
        waiting += found
    return False


def _ours_first(googles: Callable[..., Any], package: str) -> Callable[..., Any]:
    code = googles.__code__
    positional = code.co_varnames[: code.co_argcount]
    accepted = frozenset(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    left_to_google = [name for name in _GOOGLES_OPTIONS if name in accepted]
    # protobuf 5 writes a repeated extension under its short name.
    shuns_extensions = MAJOR_VERSION == 5 and googles.__name__ in ("MessageToJson", "MessageToDict")
    ours = None

    @wraps(googles)
    def call(*arguments: Any, **keywords: Any) -> Any:
        nonlocal ours
        named = dict(zip(positional, arguments, strict=False), **keywords)
        if (
            len(named) != len(arguments) + len(keywords)
            or not accepted.issuperset(keywords)
            or not isinstance(named.get("message"), Message)
            or (shuns_extensions and _reaches_extensions(named["message"].DESCRIPTOR))
        ):
            return googles(*arguments, **keywords)
        for name in left_to_google:
            if named.pop(name, None) is not None:
                return googles(*arguments, **keywords)
        if "lines" in named:
            named["lines"] = list(named["lines"])
        if named.get("descriptor_pool") is None:
            named["descriptor_pool"] = default_pool
        if ours is None:
            ours = getattr(import_module(package), googles.__name__)
        try:
            return ours(**named)
        except Exception:  # noqa: BLE001 - whatever it is, Google's code has the last word
            pass
        return googles(**named)

    return call
