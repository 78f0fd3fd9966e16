"""The classes of messages, which are at once dynproto's and Google's."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import dynproto
from dynproto._support.limits import DEPTH_CEILING
from dynproto.dropin import _google as google
from dynproto.dropin._backend.extensions import ExtensionDict
from dynproto.dropin._backend.presence import HasField
from dynproto.dropin._backend.well_known import with_helpers
from dynproto.reflection._classes import MessageClass


@cache
def _debug_string() -> Callable[[Any], str]:
    return import_module("dynproto.dropin._debug_string").debug_string  # type: ignore[no-any-return]


class Message(dynproto.DynamicMessage):
    __module__ = google.UPB
    __slots__ = ()
    __reduce__ = google.message.Message.__reduce__
    HasField = HasField  # type: ignore[assignment]

    @property
    def Extensions(self) -> ExtensionDict:
        if not self.DESCRIPTOR.is_extendable:
            raise AttributeError("Extensions")
        return ExtensionDict(self)

    def FindInitializationErrors(self) -> list[str]:
        """An extension goes by its short name, without parentheses."""
        paths = super().FindInitializationErrors()
        return [re.sub(r"(^|\.)\((?:\w+\.)*(\w+)\)", r"\1\2", path) for path in paths]

    def __str__(self) -> str:
        return _debug_string()(self)

    __repr__ = __str__

    @staticmethod
    def _CheckCalledFromGeneratedFile() -> None:
        """Where upb refuses the code of protoc 3.x. What follows this call is only a look-up."""


class MessageMeta(MessageClass):
    """Called like a class statement, it returns the one class of `namespace["DESCRIPTOR"]`."""

    __module__ = google.UPB
    __repr__ = type.__repr__

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        if bases not in ((), (google.message.Message,)):
            raise TypeError(f"A Message class can only inherit from Message, not {bases!r}")
        if "DESCRIPTOR" not in namespace:
            raise TypeError("Message class has no DESCRIPTOR")
        descriptor = namespace["DESCRIPTOR"]
        if not hasattr(descriptor, "_concrete_class"):
            raise TypeError("Expected a message Descriptor")
        made = dynproto.GetMessageClass(descriptor)
        # The first module that names the class is where pickles look for it.
        if made.__module__ is None:
            made.__name__ = made.__qualname__ = name
            for key, value in namespace.items():
                if key not in ("DESCRIPTOR", "__slots__", "__classcell__"):
                    setattr(made, key, value)
        return made

    def RegisterExtension(cls, extension: dynproto.FieldDescriptor) -> None:
        """The code of protoc 3.x calls this. The pool has known the extension since its file."""


def make_class(
    descriptor: dynproto.Descriptor, members: dict[str, Any], machinery: dict[str, Any]
) -> type[Any]:
    """As on upb, a field hides a method of its name."""
    namespace = {
        name: member for name, member in members.items() if name[0] != "_" or name[-1] != "_"
    }
    for enum in descriptor.enum_types:
        namespace[enum.name] = google.EnumTypeWrapper(enum)
    namespace.update(machinery, __module__=None)
    bases = with_helpers(descriptor, (Message, google.message.Message))
    return type.__new__(MessageMeta, descriptor.name, bases, namespace)


def assign_composite(message: Any, field: Any, value: Any) -> None:
    """Refuse, but for the well-known types that take a datetime, a dict and the like."""
    if field.is_container:
        kind = "map, or repeated"
    elif assign := getattr(message.GetField(field.name), "_internal_assign", None):
        assign(value)
        return
    else:
        kind = "message"
    raise AttributeError(
        f'Assignment not allowed to {kind} field "{field.name}" in protocol message object.'
    )


class UnknownFieldSet(dynproto.UnknownFieldSet):
    __module__ = google.UPB
    __slots__ = ()


def SetAllowOversizeProtos(allow: bool) -> bool:
    """Parse messages nested deeper than 100 levels, or stop doing so."""
    if not isinstance(allow, bool):
        raise TypeError("Argument to SetAllowOversizeProtos must be boolean")
    for name, method in _DEEP_PARSERS.items():
        if allow:
            setattr(Message, name, method)
        elif name in vars(Message):
            delattr(Message, name)
    return allow


def _deeper(name: str) -> Callable[..., Any]:
    def parse(owner: Any, data: Any, *, max_recursion_depth: int = DEPTH_CEILING) -> Any:
        return getattr(super(Message, owner), name)(data, max_recursion_depth=max_recursion_depth)

    return parse


_DEEP_PARSERS: dict[str, Any] = {
    "FromString": classmethod(_deeper("FromString")),
    "MergeFromString": _deeper("MergeFromString"),
    "ParseFromString": _deeper("ParseFromString"),
}
