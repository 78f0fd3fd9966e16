"""Puts dynproto's JSON and text functions inside Google's modules.

A call goes to ours first. What ours refuses goes to Google's own code, which then either tolerates
it or raises its own error in its own words. That is safe because a failed call changes nothing.
Once a program has patched Google's code, every call goes there.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache, update_wrapper
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

from dynproto import Descriptor, FieldDescriptor
from dynproto.dropin._backend import Message, MessageMeta, default_pool
from dynproto.dropin._google import SERIES
from dynproto.dropin._patches import Watch

_FUNCTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "json_format": {
        "_Printer": ("MessageToJson", "MessageToDict"),
        "_Parser": ("Parse", "ParseDict"),
    },
    "text_format": {
        "_Printer": ("MessageToString",),
        "_Parser": ("Parse", "Merge", "ParseLines", "MergeLines"),
    },
}
# Options that Google's code is left to serve. The first three are gone from protobuf 7.
_GOOGLES_OPTIONS = ("float_precision", "float_format", "double_format", "message_formatter")
# The flags of code that takes *arguments or **keywords.
_HAS_STARS = 0x04 | 0x08


def speed_up(module: ModuleType) -> None:
    """A function that this release lacks, or has in another form, is left as it is."""
    package = module.__name__.rpartition(".")[2]
    dispatchers = []
    for worker, names in _FUNCTIONS[package].items():
        for name in names:
            googles = getattr(module, name, None)
            if isinstance(googles, FunctionType) and not googles.__code__.co_flags & _HAS_STARS:
                dispatcher = _Dispatcher(googles, package)
                setattr(module, name, _with_signature_of(googles, dispatcher.call))
                dispatchers.append((dispatcher, worker))
    for dispatcher, worker in dispatchers:
        dispatcher.watch = Watch(module, *_helpers(module, worker))


def _helpers(module: ModuleType, worker: str) -> list[object]:
    """Return the classes and modules that Google's printer or parser is made of."""
    if module.__name__.endswith("json_format"):
        known = import_module("google.protobuf.internal.well_known_types")
        return list(filter(None, [getattr(module, worker, None), known.Timestamp, known.Duration]))
    names = worker, "text_encoding", "Tokenizer" if worker == "_Parser" else "TextWriter"
    return [getattr(module, name) for name in names if hasattr(module, name)]


def _template() -> Any:
    return dispatch(locals())  # type: ignore[name-defined]  # noqa: F821


def _with_signature_of(googles: FunctionType, dispatch: Callable[[dict[str, Any]], Any]) -> Any:
    """Return a function with the parameters and defaults of `googles`, which it passes by name."""
    theirs, names = googles.__code__, _parameters(googles)
    code = _template.__code__.replace(
        co_argcount=theirs.co_argcount,
        co_kwonlyargcount=theirs.co_kwonlyargcount,
        co_nlocals=len(names),
        co_varnames=names,
        co_name=theirs.co_name,
    )
    function = FunctionType(code, {"dispatch": dispatch}, None, googles.__defaults__)
    function.__kwdefaults__ = googles.__kwdefaults__
    return update_wrapper(function, googles)


def _parameters(function: Any) -> tuple[str, ...]:
    code = function.__code__
    return tuple(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


class _Dispatcher:
    watch: Watch

    def __init__(self, googles: FunctionType, package: str) -> None:
        self._googles, self._package = googles, package
        positional = _parameters(googles)[: googles.__code__.co_argcount]
        self._defaults = dict(
            zip(positional[::-1], (googles.__defaults__ or ())[::-1], strict=False)
        )
        self._defaults |= googles.__kwdefaults__ or {}
        self._is_spelt_otherwise: Callable[[Descriptor], bool] | None = None
        if SERIES < (6, 33) and package == "json_format":
            self._is_spelt_otherwise = _reaches_extensions
        elif SERIES < (5, 27):
            self._is_spelt_otherwise = _reaches_groups

    @cached_property
    def _ours(self) -> Any:
        return getattr(import_module(f"dynproto.{self._package}"), self._googles.__name__)

    @cached_property
    def _not_passed(self) -> dict[str, Any]:
        """The options that only Google's code has, with their defaults."""
        ours = set(_parameters(self._ours)).difference(_GOOGLES_OPTIONS)
        return {name: value for name, value in self._defaults.items() if name not in ours}

    def call(self, named: dict[str, Any]) -> Any:
        message = named.get("message")
        if (
            isinstance(message, Message)
            and not (self.watch.is_patched() or MessageMeta.has_patched_helpers)
            and not (self._is_spelt_otherwise and self._is_spelt_otherwise(message.DESCRIPTOR))
        ):
            if "lines" in named:
                named["lines"] = list(named["lines"])
            given = named.copy()
            for name, default in self._not_passed.items():
                if given.pop(name) is not default:
                    return self._googles(**named)
            if given.get("descriptor_pool") is None:
                given["descriptor_pool"] = default_pool
            if given.get("max_recursion_depth", 0) is None:
                del given["max_recursion_depth"]
            try:
                return self._ours(**given)
            except Exception:  # noqa: BLE001 - whatever it is, Google's code has the last word
                pass
        return self._googles(**named)


def _reachable(root: Descriptor) -> list[Descriptor]:
    seen, found = {root}, [root]
    for message_type in found:
        new = {field.message_type for field in message_type.fields if field.message_type} - seen
        seen |= new
        found += new
    return found


@lru_cache(maxsize=1024)
def _reaches_extensions(root: Descriptor) -> bool:
    """Before 6.33, JSON has some extensions under their short names."""
    return any(each.is_extendable for each in _reachable(root))


@lru_cache(maxsize=1024)
def _reaches_groups(root: Descriptor) -> bool:
    """In 5.26, text has every delimited field under its type's name."""
    fields = (field for each in _reachable(root) for field in each.fields)
    return any(field.type == FieldDescriptor.TYPE_GROUP for field in fields)
