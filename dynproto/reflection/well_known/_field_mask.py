"""The methods of google.protobuf.FieldMask, and its JSON string."""

from __future__ import annotations

import re
from collections.abc import Iterable
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any

from dynproto._support.suggestions import did_you_mean

if TYPE_CHECKING:
    from dynproto.descriptor import Descriptor, FieldDescriptor

# What the camelCase spelling of a path could not give back.
_LOST_IN_JSON = re.compile(r"[A-Z,]|_(?![a-z])")
_WORD_BREAK = re.compile(r"_([a-z])")
_CAPITAL = re.compile(r"[A-Z]")


class FieldMask:
    """A set of field paths like "graph.name". A path covers everything below it."""

    __slots__ = ()

    def ToJsonString(self: Any) -> str:
        """Return the paths in camelCase, joined by commas."""
        return format_paths(self.paths)

    def FromJsonString(self: Any, value: str) -> None:
        """Set the paths from their JSON string."""
        if not isinstance(value, str):
            raise ValueError(f"expected a string, got {type(value).__name__}")
        self.paths = parse_paths(value)

    def IsValidForDescriptor(self: Any, message_descriptor: Descriptor) -> bool:
        """Return whether every path names a field, through singular messages only."""
        try:
            for path in self.paths:
                _resolve(message_descriptor, path.split("."))
        except (KeyError, ValueError):
            return False
        return True

    def AllFieldsFromDescriptor(self: Any, message_descriptor: Descriptor) -> None:
        """Set the paths to the names of the type's own fields."""
        self.paths = [field.name for field in message_descriptor.fields]

    def CanonicalFormFromMask(self: Any, mask: Any) -> None:
        """Set the paths to those of `mask`, sorted, without any that another covers."""
        self.paths = _joined(_canonical(_paths_of(mask)))

    def Union(self: Any, mask1: Any, mask2: Any) -> None:
        """Set the paths to what either mask covers, in canonical form."""
        self.paths = _joined(_canonical(_paths_of(mask1) + _paths_of(mask2)))

    def Intersect(self: Any, mask1: Any, mask2: Any) -> None:
        """Set the paths to what both masks cover, in canonical form."""
        # No path of a canonical mask covers another, so a covered one is covered by the other mask.
        _, covered = _sift(_canonical(_paths_of(mask1)) + _canonical(_paths_of(mask2)))
        self.paths = _joined(covered)

    def MergeMessage(
        self: Any,
        source: Any,
        destination: Any,
        replace_message_field: bool = False,
        replace_repeated_field: bool = False,
    ) -> None:
        """Merge the masked fields of `source` into `destination`. A bad path changes nothing."""
        descriptor = source.DESCRIPTOR
        if descriptor.full_name != destination.DESCRIPTOR.full_name:
            raise TypeError(
                f"cannot merge {descriptor.full_name} into {destination.DESCRIPTOR.full_name}"
            )
        # As in Google's library, the paths apply in the order given.
        kept = set(_canonical(_paths_of(self)))
        paths = [path for path in dict.fromkeys(_paths_of(self)) if path in kept]
        routes = [_resolve(descriptor, path) for path in paths]
        # The two may overlap, so the source is read from a copy of the fields concerned.
        copy = type(source)()
        for field in {route[0] for route in routes}:
            if not field.has_presence or source.HasField(field.name):
                copy.SetField(field.name, source.GetField(field.name))
        for route in routes:
            replace = replace_repeated_field if route[-1].is_repeated else replace_message_field
            _merge_route(route, copy, destination, replace)


def format_paths(paths: Iterable[str]) -> str:
    """Return the JSON string of a mask. Raise ValueError if it would not read back the same."""
    for path in paths:
        if not isinstance(path, str) or _LOST_IN_JSON.search(path):
            raise ValueError(
                f"the FieldMask path {brief(path)} has no JSON form: "
                "it must be in lower case, with a letter after each '_'"
            )
    return _WORD_BREAK.sub(lambda match: match[1].upper(), ",".join(paths))


def parse_paths(text: str) -> list[str]:
    """Return the paths of a mask's JSON string."""
    if "_" in text:
        raise ValueError(f"expected FieldMask paths in camelCase, without '_', got {brief(text)}")
    return _CAPITAL.sub(lambda match: f"_{match[0].lower()}", text).split(",") if text else []


_Path = tuple[str, ...]


def _paths_of(mask: Any) -> list[_Path]:
    descriptor = getattr(mask, "DESCRIPTOR", None)
    if descriptor is None or descriptor.full_name != "google.protobuf.FieldMask":
        raise ValueError(f"expected a FieldMask, got {type(mask).__name__}")
    return [tuple(path.split(".")) for path in mask.paths if path]


def _joined(paths: list[_Path]) -> list[str]:
    return [".".join(path) for path in paths]


def _sift(paths: list[_Path]) -> tuple[list[_Path], list[_Path]]:
    """Sort paths into those that no earlier one covers, and the rest."""
    outer: list[_Path] = []
    covered: list[_Path] = []
    for path in sorted(paths):
        is_covered = outer and path[: len(outer[-1])] == outer[-1]
        (covered if is_covered else outer).append(path)
    return outer, covered


def _canonical(paths: list[_Path]) -> list[_Path]:
    return _sift(paths)[0]


def _resolve(descriptor: Descriptor, names: Iterable[str]) -> list[FieldDescriptor]:
    route: list[FieldDescriptor] = []
    for name in names:
        if route:
            holder = route[-1]
            if holder.message_type is None or holder.is_repeated:
                raise ValueError(
                    f"a path cannot go into {holder.full_name}, which is not a singular message"
                )
            descriptor = holder.message_type
        fields = descriptor.fields_by_name
        if name not in fields:
            raise KeyError(
                f"{descriptor.full_name} has no field {name!r}{did_you_mean(name, fields)}"
            )
        route.append(fields[name])
    return route


def _merge_route(
    route: list[FieldDescriptor], source: Any, destination: Any, replace: bool
) -> None:
    *holders, field = route
    for holder in holders:
        if not source.HasField(holder.name):
            return
        source, destination = source.GetField(holder.name), destination.GetField(holder.name)
    is_set = not field.has_presence or source.HasField(field.name)
    if field.is_repeated or field.message_type is not None:
        if replace:
            destination.ClearField(field.name)
        if is_set:
            destination.GetField(field.name).MergeFrom(source.GetField(field.name))
    elif is_set:
        destination.SetField(field.name, source.GetField(field.name))
    else:
        destination.ClearField(field.name)
