"""The classes of messages, which are at once dynproto's and Google's."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

import dynproto
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto.dropin import _google as google
from dynproto.dropin._backend.extensions import ExtensionDict
from dynproto.dropin._backend.presence import HasField
from dynproto.dropin._backend.well_known import with_helpers
from dynproto.reflection._classes import MessageClass
from dynproto.wire import read_records


@cache
def _debug_string() -> Callable[[Any], str]:
    return import_module("dynproto.dropin._debug_string").debug_string  # type: ignore[no-any-return]


class Message(dynproto.DynamicMessage):
    __module__ = google.UPB
    __slots__ = ()
    __reduce__ = google.message.Message.__reduce__
    HasField = HasField  # type: ignore[assignment]

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        """upb's messages answer with their class's."""
        return vars(type(self))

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
    # Whether a program has replaced a method that Google's JSON code calls.
    has_patched_helpers = False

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

    def __setattr__(cls, name: str, value: object) -> None:
        if name in ("ToJsonString", "FromJsonString"):
            MessageMeta.has_patched_helpers = True
        super().__setattr__(name, value)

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
    if google.SERIES < (5, 28):
        kind = "message, map, or repeated"
    elif field.is_container:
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
    _set_parsers(DEPTH_CEILING if allow else DEFAULT_DEPTH)
    return allow


def _set_parsers(limit: int) -> None:
    for name in ("ParseFromString", "MergeFromString"):
        setattr(Message, name, _parser(name, limit))
    if limit != DEFAULT_DEPTH:

        def FromString(cls: Any, serialized: Any, *, max_recursion_depth: int = limit) -> Any:
            return super(Message, cls).FromString(
                serialized, max_recursion_depth=max_recursion_depth
            )

        Message.FromString = classmethod(FromString)  # type: ignore[method-assign, assignment]
    elif "FromString" in vars(Message):
        del Message.FromString


def _parser(name: str, limit: int) -> Callable[..., int]:
    """As on upb, a parse that fails takes effect as far as the last whole field."""
    usual: Callable[..., int] = getattr(dynproto.DynamicMessage, name)

    def parse(self: Any, serialized: Any, *, max_recursion_depth: int = limit) -> int:
        try:
            return usual(self, serialized, max_recursion_depth=max_recursion_depth)
        except dynproto.DecodeError as error:
            usual(
                self,
                _records_before(bytes(serialized), error.offset),
                max_recursion_depth=max_recursion_depth,
            )
            raise
        except TypeError:
            usual(self, b"")
            raise

    parse.__name__, parse.__qualname__, parse.__doc__ = name, f"Message.{name}", usual.__doc__
    return parse


def _records_before(data: bytes, offset: int) -> bytes:
    end = 0
    with suppress(dynproto.DecodeError):
        for record in read_records(data[:offset], max_depth=DEPTH_CEILING):
            end = record.end
    return data[:end]


_set_parsers(DEFAULT_DEPTH)
