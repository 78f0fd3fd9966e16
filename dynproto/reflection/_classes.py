"""DynamicMessage, and the thin subclass of it that each type gets on first use."""

from __future__ import annotations

from collections.abc import MutableMapping, MutableSequence
from typing import TYPE_CHECKING, Any, ClassVar

from dynproto._engine import ENGINE
from dynproto.descriptor import Descriptor
from dynproto.descriptor._hooks import repr_html, repr_pretty
from dynproto.reflection._core.layout import Layout, building_lock, container_classes, layout_of
from dynproto.reflection._core.store import finish_class, make_accessor
from dynproto.reflection._core.unknown_fields import UnknownFields
from dynproto.reflection._fields.assigning import assign
from dynproto.reflection._fields.enums import EnumType
from dynproto.reflection._fields.maps import Map
from dynproto.reflection._fields.repeated import Repeated, RepeatedMessages, RepeatedScalars
from dynproto.reflection._message import Message, unknown_bytes
from dynproto.reflection._pickles.class_names import publish
from dynproto.reflection.well_known import mixin_for

container_classes.update(map=Map, messages=RepeatedMessages, scalars=RepeatedScalars)
MutableSequence.register(Repeated)
MutableMapping.register(Map)
if ENGINE == "pure":
    # It imports `inspect`, which is slow.
    from dynproto.reflection._core.receivers import check_receivers

    check_receivers(Message, Map, Repeated, RepeatedMessages, RepeatedScalars)


class _TakesDescriptor(type):
    def __call__(cls, descriptor: Descriptor, /, **values: Any) -> Any:
        return GetMessageClass(descriptor)(**values)


class MessageClass(_TakesDescriptor):
    """The type of every message class."""

    __call__ = type.__call__

    def __repr__(cls) -> str:
        return f"<class '{cls.DESCRIPTOR.full_name}'>"  # type: ignore[attr-defined]


def _set_class(message: Any, cls: Any) -> None:
    if getattr(cls, "_layout_", None) is not message._layout_:
        raise TypeError(f"a {message.DESCRIPTOR.full_name} cannot become another type")
    vars(object)["__class__"].__set__(message, cls)


class DynamicMessage(Message, metaclass=_TakesDescriptor):
    """A message of any type: `DynamicMessage(descriptor, **fields)` makes one.

    Fields are attributes, unless a method has their name. An unset child reads as empty and becomes
    present when it is written to. Whatever is assigned is copied.
    """

    __module__ = "dynproto"
    __slots__ = ()
    DESCRIPTOR: ClassVar[Descriptor]
    __class__ = property(type, _set_class)

    if TYPE_CHECKING:

        def __init__(self, descriptor: Descriptor = ..., /, **values: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...


class UnknownFieldSet(UnknownFields):
    """The fields of a message that its schema does not declare, as they are at this moment."""

    __module__ = "dynproto"
    __slots__ = ()

    def __init__(self, message: DynamicMessage) -> None:
        if not isinstance(message, DynamicMessage):
            raise TypeError(f"UnknownFieldSet takes a message, not {type(message).__name__}")
        self._read(unknown_bytes(message), message._layout_.is_message_set)


class _NestedClass:
    """A class attribute that makes a nested type's class when it is first read."""

    __slots__ = ("_descriptor",)

    def __init__(self, descriptor: Descriptor) -> None:
        self._descriptor = descriptor

    def __get__(self, instance: object, owner: object = None) -> type[Any]:
        return GetMessageClass(self._descriptor)


def GetMessageClass(descriptor: Descriptor) -> type[Any]:
    """Return the one class of a message type, a subclass of DynamicMessage."""
    if not isinstance(descriptor, Descriptor):
        raise TypeError(f"expected a dynproto message descriptor, not {type(descriptor).__name__}")
    layout = layout_of(descriptor)
    if not layout.has_class:
        with building_lock:
            if layout.cls is None:
                _give_class(layout)
    cls: type[Any] = layout.cls
    return cls


def _give_class(layout: Layout) -> None:
    layout.update()
    descriptor = layout.descriptor
    machinery = {"__slots__": (), "DESCRIPTOR": descriptor, "_layout_": layout}
    converting: type | None
    if layout.policy.make_class is not None:
        cls = converting = layout.policy.make_class(descriptor, _members(layout), machinery)
    else:
        converting = mixin = mixin_for(descriptor)
        namespace = {
            name: member
            for name, member in _members(layout).items()
            if not _is_reserved(name) and not (mixin and hasattr(mixin, name))
        }
        # Not on DynamicMessage, from which the drop-in's classes would inherit them.
        namespace.update(_repr_html_=repr_html, _repr_pretty_=repr_pretty)
        bases = (mixin, DynamicMessage) if mixin else (DynamicMessage,)
        cls = MessageClass(descriptor.name, bases, namespace | machinery)
        publish(cls)
    # A finalizer that ran meanwhile may have used this type, and so have got here first.
    if layout.cls is None:
        layout.convert_python = getattr(converting, "_assign_python", None)
        finish_class(layout, cls)


_METHODS = frozenset(["DESCRIPTOR", *(name for name in vars(Message) if name[0] != "_")])


def _is_reserved(name: str) -> bool:
    """Methods win over fields, and so do the _sunder_ and __dunder__ names of the machinery."""
    return name in _METHODS or (name[0] == name[-1] == "_" and bool(name.strip("_")))


def _members(layout: Layout) -> dict[str, Any]:
    """Return the class attributes that a schema asks for; a later one wins over an earlier."""
    descriptor = layout.descriptor
    members: dict[str, Any] = {}
    for field in (*descriptor.fields, *descriptor.extensions):
        members[f"{field.name.upper()}_FIELD_NUMBER"] = field.number
    for extension in descriptor.extensions:
        members[extension.name] = extension
    for nested in descriptor.nested_types:
        members[nested.name] = _NestedClass(nested)
    for enum in descriptor.enum_types:
        members[enum.name] = EnumType(enum)
        members.update((value.name, value.number) for value in enum.values)
    for name, declared in layout.by_name.items():
        members[name] = make_accessor(layout, declared, layout.policy.assign_composite or assign)
    return members
