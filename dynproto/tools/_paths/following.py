"""Finding the places that a path names in a message."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import Any

from dynproto import Descriptor, DynamicMessage, FieldDescriptor
from dynproto._support.recursion import Nested, flatten
from dynproto.tools._messages import elements, open_any, unknown_fields
from dynproto.tools._paths.keys import checked_selector, has_names_for_keys, picked
from dynproto.tools._paths.steps import (
    ANY_PAYLOAD,
    EVERY,
    EVERY_FIELD,
    Condition,
    Key,
    Root,
    Selector,
    Step,
    field_name,
    find_field,
    members,
    payload_name,
    subscript,
)
from dynproto.tools._types import is_any, reachable_types, value_field


class Unset(Enum):
    """What to make of a field that is not set."""

    SKIPPED = "has no value"
    DEFAULT = "reads as its default, as its attribute does"
    ROOM = "is a place to write, and so is a map's missing key"


class Match:
    """A value that a path names. `field` gives its type: None if it is unknown or a whole message.

    With `is_container`, the value is a whole list or map, and `field` is the list or map itself.
    `parent` is the match of the message that holds the value, and `key` its index or key there.
    """

    __slots__ = ("_anys", "_packed", "_payloads", "_via", "key", "parent", "value")

    _packed: bytes  # Of an Any's payload: what it was read from.

    def __init__(
        self,
        value: Any,
        parent: Match | None = None,
        via: FieldDescriptor | int | None = None,
        key: Key | None = None,
    ) -> None:
        """`via` is the parent's field, the number of an unknown one, or None for its payload."""
        self.value = value
        self.parent = parent
        self.key = key
        self._via = via
        self._anys: int = 0 if parent is None else parent._anys + (via is None)
        self._payloads: dict[int, Match] = {} if parent is None else parent._payloads

    @property
    def field(self) -> FieldDescriptor | None:
        via = self._via
        if not isinstance(via, FieldDescriptor):
            return None
        return via if self.key is None else value_field(via)

    @property
    def is_container(self) -> bool:
        via = self._via
        return self.key is None and via is not None and (isinstance(via, int) or via.is_repeated)

    @property
    def path(self) -> str:
        """The path that names this place and no other."""
        steps = []
        match = self
        while match.parent is not None:
            via = match._via
            if via is None:
                name = payload_name(match.value.DESCRIPTOR)
            else:
                name = str(via) if isinstance(via, int) else field_name(via)
            steps.append(name if match.key is None else name + subscript(match.key))
            match = match.parent
        return ".".join(reversed(steps))

    def each(self) -> list[Match]:
        """Return the matches of a container's elements, or else this match alone."""
        if not self.is_container:
            return [self]
        via = self._via
        pairs = (
            elements(via, self.value) if isinstance(via, FieldDescriptor) else enumerate(self.value)
        )
        return [Match(value, self.parent, via, key) for key, value in pairs]

    def _payload(self) -> Match | None:
        """Open an Any once, however many routes reach it, so that edits meet in one copy."""
        if id(self.value) not in self._payloads:
            if (payload := open_any(self.value, self._anys)) is None:
                return None
            inside = self._payloads[id(self.value)] = Match(payload, self)
            inside._packed = self.value.GetField("value")
        return self._payloads[id(self.value)]

    def __repr__(self) -> str:
        return f"<Match {self.path!r}>"


class Follower:
    """Follows resolved steps. It remembers what it learns of types, so keep it for reuse."""

    def __init__(self, steps: tuple[Step, ...], unset: Unset = Unset.SKIPPED) -> None:
        self._steps = steps
        self._unset = unset
        self._find_field = cache(find_field)
        self._may_hold = cache(_may_hold)

    def find(self, message: DynamicMessage) -> list[Match]:
        return self.follow(Match(message), Root(message))

    def follow(self, start: Match, root: Root) -> list[Match]:
        reached = [start]
        is_definite = True
        for count, step in enumerate(self._steps, 1):
            is_last = count == len(self._steps)
            if not step.name:
                reached = [each for each in reached if _passes(each, step, root)]
                continue
            if step.descends:
                seen: set[int] = set()
                inner = (each for found in reached for each in found.each())
                tops = [each for each in inner if isinstance(each.value, DynamicMessage)]
                reached = [each for each in reached if each.is_container] + [
                    each for top in tops for each in flatten(self._below(top, step.name, seen))
                ]
            # A list stays whole at the end, and for a `*`, which names its elements.
            is_whole = is_last or names_elements(self._steps[count])
            reached = [
                each for holder in reached for each in self._take(holder, step, root, is_whole)
            ]
            if self._unset is Unset.ROOM and not (is_definite or is_last):
                reached = [each for each in reached if not _would_displace(each)]
            is_definite &= step.is_definite
        return reached

    def _below(self, top: Match, name: str, seen: set[int]) -> Nested[Match]:
        """Yield once each message, at or below the top, whose type can lead to the name."""
        if id(top.value) in seen:
            return
        seen.add(id(top.value))
        yield top
        for field, held in top.value.ListFields():
            inner = value_field(field).message_type
            if inner is not None and self._may_hold(inner, name):
                for each in Match(held, top, field).each():
                    yield self._below(each, name, seen)
        if (payload := top._payload()) is not None:
            yield self._below(payload, name, seen)

    def _take(self, holder: Match, step: Step, root: Root, is_whole: bool) -> Iterator[Match]:
        message = holder.value
        if not isinstance(message, DynamicMessage):
            if step.name != EVERY_FIELD or not holder.is_container:
                return
            if step.key is None or step.among:
                yield from _elements(holder, step, root)
            elif holder.parent and holder.field:
                yield from self._try(holder.parent, holder.field, step, root, is_whole)
        elif step.field is not None:
            yield from self._read(holder, step.field, step.selectors, root, self._unset)
        elif step.name == EVERY_FIELD:
            yield from self._members(holder, step, root, is_whole)
        elif field := self._find_field(message.DESCRIPTOR, step.name):
            yield from self._try(holder, field, step, root, is_whole)
        elif step.name.isdigit():
            yield from _unknown(holder, int(step.name), step.selectors, root)
        elif step.descends and not step.name.startswith("("):
            return  # The descent goes into payloads itself.
        elif (inside := holder._payload()) is not None:
            payload = inside.value
            if step.name in (ANY_PAYLOAD, payload_name(payload.DESCRIPTOR)):
                yield from [inside] if _passes(inside, step, root) else ()
            elif not (step.descends or is_any(payload.DESCRIPTOR)):
                yield from self._take(inside, step, root, is_whole)

    def _members(self, holder: Match, step: Step, root: Root, is_whole: bool) -> Iterator[Match]:
        """Take `*` or `['a','b']`. In a descent, lists and maps have members too."""
        listed = dict(holder.value.ListFields())
        for name in step.among or [EVERY]:
            for field in listed if name is EVERY else members(holder.value.DESCRIPTOR, [name]):
                yield from self._try(holder, field, step, root, is_whole)
        if step.descends and (step.among or (is_whole and step.key is None)):
            for field, held in listed.items():
                if field.is_repeated:
                    yield from _elements(Match(held, holder, field), step, root)
        elif step.among and not step.descends and (inside := holder._payload()) is not None:
            yield from self._members(inside, step, root, is_whole)

    def _try(
        self, holder: Match, field: FieldDescriptor, step: Step, root: Root, is_whole: bool
    ) -> Iterator[Match]:
        """Read a field that only the data has named, which may not suit the subscript."""
        try:
            checked = [checked_selector(field, each, step.name) for each in step.selectors]
        except ValueError:
            return
        selectors = tuple(each for each in checked if each is not None)
        if field.is_repeated and not selectors and not is_whole:
            selectors = (EVERY,)
        if not step.descends:
            yield from self._read(holder, field, selectors, root, self._unset)
        elif is_set(holder.value, field):
            yield from self._read(holder, field, selectors, root, Unset.SKIPPED)

    def _read(
        self,
        holder: Match,
        field: FieldDescriptor,
        selectors: tuple[Selector, ...],
        root: Root,
        unset: Unset,
    ) -> Iterator[Match]:
        message = holder.value
        if unset is Unset.SKIPPED and field.has_presence and not message.HasField(field):
            return
        held = message.GetField(field)
        if not selectors:
            yield Match(held, holder, field)
        elif not field.is_repeated:
            if any(
                isinstance(each, Condition) and each.holds(held, field, root) for each in selectors
            ):
                yield Match(held, holder, field)
        else:
            of_values = value_field(field)
            for selector in selectors:
                pairs = picked(held, selector, is_map=field.is_map)
                if isinstance(selector, Condition):
                    pairs = (pair for pair in pairs if selector.holds(pair[1], of_values, root))
                elif unset is Unset.ROOM and field.is_map and isinstance(selector, Key):
                    pairs = pairs or [(selector, _blank_entry(message, field, selector))]
                for key, value in pairs:
                    yield Match(value, holder, field, key)


def is_set(message: DynamicMessage, field: FieldDescriptor) -> bool:
    if field.has_presence:
        return message.HasField(field)
    value = message.GetField(field)
    # Minus zero is written, though it is false.
    return bool(value) or (isinstance(value, float) and repr(value) != "0.0")


def _blank_entry(message: DynamicMessage, field: FieldDescriptor, key: Key) -> Any:
    """Return what a missing key would hold, from a message of its own so that nothing changes."""
    return type(message)().GetField(field)[key]


def names_elements(step: Step) -> bool:
    """Tell whether a step takes the elements of a list or map that the step before it names."""
    return step.name == EVERY_FIELD and (step.descends or step.key is None or bool(step.among))


def _elements(container: Match, step: Step, root: Root) -> Iterator[Match]:
    """Take `*` or `['a','b']` from a list or map."""
    field, held = container.field, container.value
    if step.key is not None and not isinstance(step.key, Condition):
        return
    for name in step.among or [EVERY]:
        if name is EVERY:
            yield from (each for each in container.each() if _passes(each, step, root))
        elif field and has_names_for_keys(field) and isinstance(name, str) and name in held:
            found = Match(held[name], container.parent, field, name)
            yield from [found] if _passes(found, step, root) else ()


def _passes(match: Match, step: Step, root: Root) -> bool:
    return not isinstance(step.key, Condition) or step.key.holds(match.value, match.field, root)


def _would_displace(match: Match) -> bool:
    """Tell whether writing below the match would clear another member of its oneof."""
    field, holder = match.field, match.parent
    if field is None or field.containing_oneof is None or holder is None:
        return False
    return holder.value.WhichOneof(field.containing_oneof.name) not in (None, field.name)


def _may_hold(descriptor: Descriptor, name: str) -> bool:
    if name == EVERY_FIELD or name.isdigit():
        return True
    return any(is_any(each) or find_field(each, name) for each in reachable_types(descriptor))


def _unknown(
    holder: Match, number: int, selectors: tuple[Selector, ...], root: Root
) -> Iterator[Match]:
    values = [value for _, value in unknown_fields(holder.value).get(number, ())]
    if values and not selectors:
        yield Match(values, holder, number)
    for selector in selectors:
        for index, value in picked(values, selector, is_map=False):
            if not isinstance(selector, Condition) or selector.holds(value, None, root):
                yield Match(value, holder, number, index)
