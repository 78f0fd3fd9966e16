"""Changing and removing the values that a path names."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any

from dynproto import DynamicMessage, FieldDescriptor, GetMessageClass, wire
from dynproto._support.limits import DEPTH_CEILING
from dynproto.tools._messages import serialize
from dynproto.tools._paths.following import Match, is_set
from dynproto.tools._rewriting.rewrite import rewrite
from dynproto.tools._select import Path, as_path
from dynproto.tools._typed_text import read_container, read_message, read_value

_FEW = 16


def update(
    message: DynamicMessage, path: str | Path, value: Any, *, from_text: bool = False
) -> int:
    """Set each place that a path names, and return how many there were.

    The value is what `SetField` takes, or a function from the old value to the new. With
    `from_text` it is a str, read by the type of each field. Unset messages and missing map keys
    on the way are made. On an error nothing changes.
    """
    places = _deepest_first(as_path(message, path)._writer.find(message))
    checked: dict[object, Any] = {}
    values = []
    for place in places:
        kind = place.field or getattr(place.value, "DESCRIPTOR", None), place.is_container
        if callable(value) or kind not in checked:
            checked[kind] = _checked(
                place, value(place.value) if callable(value) else value, from_text
            )
        values.append(checked[kind])
    for place, new in zip(places, values, strict=True):
        _write(place, new)
    _hand_up(places)
    return len(places)


def append(
    message: DynamicMessage, path: str | Path, value: Any, *, from_text: bool = False
) -> int:
    """Add an element to the end of each list that a path names, and return how many there were.

    The value is taken as by `update`, though not as a function. On an error nothing changes.
    """
    places = _deepest_first(as_path(message, path)._writer.find(message))
    checked: dict[object, Any] = {}
    for place in places:
        field = place.field
        if field is None or not place.is_container or field.is_map:
            way = '; set one key, as in ["key"]' if field and field.is_map else ""
            raise ValueError(f"{place.path or 'the message'} is not a list{way}")
        if field not in checked:
            checked[field] = _checked(Match(None, place.parent, field, 0), value, from_text)
    for place in places:
        place.value.append(checked[place.field])
    _hand_up(places)
    return len(places)


def delete(message: DynamicMessage, path: str | Path) -> int:
    """Clear the fields and remove the elements that a path names, and return how many."""
    path = as_path(message, path)
    if not any(step.name for step in path.steps):
        raise ValueError(f"path {path.text!r} names the whole message, and no part of it")
    places = _deepest_first(each for each in path.find(message) if _has_content(each))
    by_depth: dict[int, list[Match]] = defaultdict(list)
    for place in places:
        by_depth[_depth(place)].append(place)
    for level in by_depth.values():
        _remove(level)
        _hand_up(level)
    return len(places)


def _depth(place: Match) -> int:
    depth = 0
    while place.parent is not None:
        place, depth = place.parent, depth + 1
    return depth


def _deepest_first(places: Iterable[Match]) -> list[Match]:
    """A path can name a place twice, and can name both a message and a place inside it."""
    distinct = {
        (id(each.parent and each.parent.value), each._via, each.key): each for each in places
    }
    return sorted(distinct.values(), key=_depth, reverse=True)


def _has_content(place: Match) -> bool:
    if place.field is None or place.parent is None or place.key is not None:
        return True
    return is_set(place.parent.value, place.field)


def _checked(place: Match, value: Any, from_text: bool) -> Any:
    """Return a copy of the value that the place will take, by setting it in a spare message."""
    field = place._via
    if isinstance(field, int):
        raise ValueError(f"{place.path} is an unknown field; raw.infer can add it to the schema")
    if field is None:
        copy = type(place.value)()
        if from_text:
            return read_message(value, copy.DESCRIPTOR)
        copy.CopyFrom(type(copy)(**value) if isinstance(value, dict) else value)
        return copy
    assert place.field is not None
    if from_text:
        value = (read_container if place.is_container else read_value)(value, place.field)
    spare = GetMessageClass(field.containing_type)()
    if place.key is None:
        spare.SetField(field, value)
        return spare.GetField(field)
    spare.SetField(field, {place.key: value} if field.is_map else [value])
    return spare.GetField(field)[place.key if field.is_map else 0]


def _write(place: Match, value: Any) -> None:
    field = place._via
    if not isinstance(field, FieldDescriptor) or place.parent is None:
        place.value.CopyFrom(value)
    elif place.key is None:
        place.parent.value.SetField(field, value)
    elif isinstance(value, DynamicMessage):
        place.parent.value.GetField(field)[place.key].CopyFrom(value)
    else:
        place.parent.value.GetField(field)[place.key] = value


def _hand_up(places: list[Match]) -> None:
    """Put back what was changed in a copy: an Any's payload, or the value of a new map key."""
    replaced = set(map(id, places))
    ancestors: dict[int, Match] = {}
    for place in places:
        step: Match | None = place
        while step is not None and id(step) not in ancestors:
            ancestors[id(step)], step = step, step.parent
    for each in sorted(ancestors.values(), key=_depth, reverse=True):
        if each.parent is None:
            continue
        field, holder = each._via, each.parent.value
        if field is None and holder.GetField("type_url"):
            packed = rewrite(each._packed, each.value, max_recursion_depth=DEPTH_CEILING)
            holder.SetField("value", packed)
        elif isinstance(field, FieldDescriptor) and field.is_map and id(each) not in replaced:
            entries = holder.GetField(field)
            if each.key not in entries:
                entries[each.key].CopyFrom(each.value)


def _remove(places: list[Match]) -> None:
    keys: dict[tuple[int, Any], list[Any]] = defaultdict(list)
    holders = {}
    for place in places:
        assert place.parent is not None
        holders[id(place.parent.value)] = place.parent.value
        keys[id(place.parent.value), place._via].append(place.key)
    for (identity, field), doomed in keys.items():
        holder = holders[identity]
        if field is None:
            holder.Clear()
        elif isinstance(field, int):
            _remove_unknown(holder, field, doomed)
        elif None in doomed:
            holder.ClearField(field)
        elif field.is_map:
            for key in doomed:
                del holder.GetField(field)[key]
        else:
            _remove_elements(holder.GetField(field), set(doomed))


def _remove_elements(held: Any, indexes: set[int]) -> None:
    """Removing many one by one would move the rest of the list each time, so they go last first."""
    if len(indexes) <= _FEW:
        for index in sorted(indexes, reverse=True):
            del held[index]
        return
    positions = count()
    held.sort(key=lambda _: next(positions) in indexes)
    del held[-len(indexes) :]


def _remove_unknown(holder: DynamicMessage, number: int, indexes: list[int | None]) -> None:
    data, doomed = serialize(holder), set(indexes)
    kept, seen = [], 0
    for record in wire.read_records(data, max_depth=DEPTH_CEILING):
        is_item = holder.DESCRIPTOR.is_message_set and record[:2] == wire.MESSAGE_SET_ITEM
        is_named = number == (wire.read_item(data, record)[0] if is_item else record.number)
        if not (is_named and (None in doomed or seen in doomed)):
            kept.append(data[record.start : record.end])
        seen += is_named
    holder.ParseFromString(b"".join(kept), max_recursion_depth=DEPTH_CEILING)
