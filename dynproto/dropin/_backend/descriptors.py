"""dynproto's descriptors, with what upb's have besides, and with room for old generated code.

The code of protoc 3.x "constructs" each descriptor, which Google's package turns into a look-up,
and then ties them together with assignments. The file's descriptor string has done that already.
"""

import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, NoReturn

import dynproto
from dynproto.descriptor._collections import DescriptorSequence
from dynproto.dropin import _google as google

# What generated code caches for Google's pure-Python backend.
_CACHES = frozenset(
    ["_options", "_loaded_options", "_serialized_options", "_serialized_start", "_serialized_end"]
)


def _is_module_level(depth: int) -> bool:
    """Say whether the code `depth` calls up is a module's top level, as generated code is."""
    frame = sys._getframe(depth + 1)
    return frame.f_code.co_name == "<module>"


class _Index(dict[Any, Any]):
    """A mapping that takes only the assignments that change nothing."""

    __slots__ = ()

    def __missing__(self, key: object) -> Any:
        if isinstance(key, bytes) and key.decode(errors="replace") in self:
            return self[key.decode()]
        raise KeyError(key)

    def __setitem__(self, key: object, value: object) -> None:
        if key not in self or self[key] is not value:
            self._refuse()

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("a descriptor's mapping cannot be changed")

    __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def keys(self) -> Any:
        return list(self)

    def values(self) -> Any:
        return list(dict.values(self))

    def items(self) -> Any:
        return list(dict.items(self))


class Members(DescriptorSequence[Any]):
    """A sequence to which a member may be appended again, to no effect."""

    __slots__ = ()

    def append(self, member: object) -> None:
        if member not in self:
            raise TypeError("a descriptor's sequence cannot be changed")

    def __repr__(self) -> str:
        return f"<{google.UPB}._GenericSequence {list(self)!r}>"


def _indexed(usual: Any) -> Any:
    make: Callable[[Any], Mapping[Any, Any]] = usual.func
    return cached_property(lambda descriptor: _Index(make(descriptor)))


class _AsUpb:
    def __init_subclass__(cls) -> None:
        cls.__module__ = google.UPB
        for name in dir(cls):
            if "_by_" in name and not name.startswith("_"):
                mapping = _indexed(getattr(cls, name))
                mapping.__set_name__(cls, name)
                setattr(cls, name, mapping)

    def GetOptions(self) -> Any:
        """Return the same message each time. It is the default pool's, so it makes no cycle."""
        options = vars(self).get("_given_options")
        if options is None:
            options = vars(self).setdefault("_given_options", super().GetOptions())  # type: ignore[misc]
        return options

    def _GetFeatures(self) -> Any:
        return import_module("dynproto.dropin._backend.features").features_of(self)

    def __setattr__(self, name: str, value: object) -> None:
        if _is_module_level(1) and (name in _CACHES or getattr(self, name, _CACHES) is value):
            return
        owner = f"{google.UPB}.{type(self).__name__}"
        if hasattr(self, name):
            raise AttributeError(f"attribute '{name}' of '{owner}' objects is not writable")
        raise AttributeError(f"'{owner}' object has no attribute '{name}'")


class FileDescriptor(_AsUpb, dynproto.FileDescriptor):
    pass


class Descriptor(_AsUpb, dynproto.Descriptor):
    @property
    def _concrete_class(self) -> type[Any]:
        return dynproto.GetMessageClass(self)


class FieldDescriptor(_AsUpb, dynproto.FieldDescriptor):
    CPPTYPE_BYTES = dynproto.FieldDescriptor.CPPTYPE_STRING

    if google.MAJOR_VERSION < 7:

        @property
        def label(self) -> int:
            if self.is_repeated:
                return self.LABEL_REPEATED
            return self.LABEL_REQUIRED if self.is_required else self.LABEL_OPTIONAL


class OneofDescriptor(_AsUpb, dynproto.OneofDescriptor):
    pass


class EnumDescriptor(_AsUpb, dynproto.EnumDescriptor):
    pass


class EnumValueDescriptor(_AsUpb, dynproto.EnumValueDescriptor):
    pass


class ServiceDescriptor(_AsUpb, dynproto.ServiceDescriptor):
    pass


class MethodDescriptor(_AsUpb, dynproto.MethodDescriptor):
    pass


SUBCLASSES: dict[type, Any] = {cls.__bases__[1]: cls for cls in _AsUpb.__subclasses__()}
SUBCLASSES[DescriptorSequence] = Members
