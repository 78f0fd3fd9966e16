"""Joins Google's own helper methods of the well-known types to dynproto's messages."""

from importlib import import_module
from typing import Any

from dynproto import Descriptor, DynamicMessage
from dynproto.dropin._google import SERIES


class _FromPython:
    """`_assign_python` fills a new message from a constructor's argument, or declines to."""

    __slots__ = ()

    def _assign_python(self: Any, value: Any) -> bool:
        if isinstance(value, dict):
            return False
        self._internal_assign(value)
        return True


class _HasKeys:
    __slots__ = ()

    def __contains__(self: Any, key: object) -> bool:
        return key in self.fields


class _HasItems:
    __slots__ = ()

    def __contains__(self: Any, value: object) -> bool:
        return value in self.items()


class _Struct(_HasKeys):
    __slots__ = ()

    def _assign_python(self: Any, value: Any) -> bool:
        try:
            self._internal_assign(value)
        except ValueError:
            # It may be the message's one field, and not a key that is named like it.
            if list(value) != ["fields"]:
                raise
            self.Clear()
            return False
        return True

    def __eq__(self: Any, other: object) -> Any:
        if isinstance(other, dict):
            return self._internal_compare(other)
        return DynamicMessage.__eq__(self, other)


class _ListValue(_FromPython, _HasItems):
    __slots__ = ()

    def __eq__(self: Any, other: object) -> Any:
        if isinstance(other, list):
            return self._internal_compare(other)
        return DynamicMessage.__eq__(self, other)


_JOINTS: dict[str, tuple[type, ...]] = {
    "google.protobuf.Any": (),
    "google.protobuf.Duration": (_FromPython,),
    "google.protobuf.FieldMask": (),
    "google.protobuf.ListValue": (_ListValue,),
    "google.protobuf.Struct": (_Struct,),
    "google.protobuf.Timestamp": (_FromPython,),
}
# Earlier helpers neither take Python's values nor compare with them.
if SERIES < (5, 28):
    _JOINTS = dict.fromkeys(_JOINTS, ())
    _JOINTS |= {"google.protobuf.ListValue": (_HasItems,), "google.protobuf.Struct": (_HasKeys,)}


def with_helpers(message_type: Descriptor, bases: tuple[type, ...]) -> tuple[type, ...]:
    name = message_type.full_name
    if name not in _JOINTS:
        return bases
    helpers = import_module("google.protobuf.internal.well_known_types").WKTBASES[name]
    return (*_JOINTS[name], *bases, helpers)
