"""Handles on the parts of a message: a message within it, and one value of such a message."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from dynproto import DecodeError
from dynproto._support.limits import DEPTH_CEILING
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.domains import TEXT
from dynproto.fuzz._generation.message_classes import serialize
from dynproto.fuzz._generation.plan import Member, Plan, Shape

# The way from the root to a message: a field with its key, or None for the payload of an Any.
Address: TypeAlias = tuple[tuple[Member, Any] | None, ...]

_OWN_WEIGHT = 2
_BYTES_PER_VALUE = 6
# So that one tensor or one long list of numbers does not draw all the edits.
_MOST_CHILD_WEIGHT = 60
_MOST_SCALAR_LIST_WEIGHT = 8


class Place:
    """A message within the root, with `room` levels left below it.

    The payload of an Any is a separate message, which `commit` packs again.
    """

    __slots__ = ("is_payload", "message", "parent", "room", "shape", "spot")

    def __init__(self, message: Any, shape: Shape, room: int) -> None:
        self.message = message
        self.shape = shape
        self.room = room
        self.parent: Place | None = None
        self.spot: Spot | None = None
        self.is_payload = False

    def payload(self, plan: Plan) -> Place | None:
        """Unpack an Any. Return None for another type, or a payload that cannot be read."""
        shape = (
            plan.payload_shape(self.message.type_url) if self.shape.well_known == "Any" else None
        )
        if shape is None:
            return None
        try:
            message = parse(shape, self.message.value)
        except DecodeError:
            return None
        inner = Place(message, shape, self.room - 1)
        inner.parent, inner.spot, inner.is_payload = self, self.spot, True
        return inner

    def repack(self) -> None:
        if self.is_payload and self.parent is not None:
            self.parent.message.value = serialize(self.message)

    def route(self) -> list[Place]:
        """Return this place and those above it."""
        places = [self]
        while (parent := places[-1].parent) is not None:
            places.append(parent)
        return places

    def address(self) -> Address:
        return tuple(
            None if each.is_payload or not each.spot else (each.spot.member, each.spot.key)
            for each in reversed(self.route()[:-1])
        )

    def follow(self, address: Address, plan: Plan) -> Place:
        """Return the place at an address that was taken from a message like this one."""
        place: Place | None = self
        for step in address:
            assert place is not None
            place = place.payload(plan) if step is None else Spot(place, *step).enter()
        assert place is not None
        return place

    def commit(self) -> None:
        """Make a change to this message reach the root."""
        for place in self.route():
            place.repack()

    def children(self, plan: Plan) -> Iterator[Place]:
        if (payload := self.payload(plan)) is not None:
            yield payload
        for field, value in self.message.ListFields():
            member = plan.member(field)
            if member.shape is not None:
                for key in keys_of(member, value):
                    yield Spot(self, member, key).enter()


class Spot:
    """One value: a singular field (`key` is None), a list's element or a map's value."""

    __slots__ = ("key", "member", "place")

    def __init__(self, place: Place, member: Member, key: Any = None) -> None:
        self.place = place
        self.member = member
        self.key = key

    def get(self) -> Any:
        value = self.place.message.GetField(self.member.field)
        return value if self.key is None else value[self.key]

    def set(self, value: Any) -> None:
        message, field = self.place.message, self.member.field
        if self.key is None:
            message.SetField(field, value)
        elif self.member.shape is None:
            message.GetField(field)[self.key] = value
        else:
            # The drop-in's containers, like upb's, take no message by assignment.
            holder = type(message)()
            holder.SetField(field, [value] if self.member.is_list else {self.key: value})
            self.get().CopyFrom(holder.GetField(field)[0 if self.member.is_list else self.key])

    def delete(self) -> None:
        if self.key is None:
            self.place.message.ClearField(self.member.field)
        else:
            del self.place.message.GetField(self.member.field)[self.key]

    def enter(self) -> Place:
        """Return the place of the message here, which becomes present if it was not."""
        assert self.member.shape is not None
        child = self.get()
        if self.key is None and not self.place.message.HasField(self.member.field):
            child.SetInParent()
        inner = Place(child, self.member.shape, self.place.room - self.member.levels)
        inner.parent, inner.spot = self.place, self
        return inner


def parse(shape: Shape, data: bytes) -> Any:
    return shape.message_class.FromString(data, max_recursion_depth=DEPTH_CEILING)


def keys_of(member: Member, value: Any) -> Sequence[Any]:
    """Return the keys of the spots in a field that is set."""
    if member.is_list:
        return range(len(value))
    if member.keys is None:
        return (None,)
    # A proto2 key that is not UTF-8 reads as bytes, which cannot be looked up.
    return [key for key in value if not isinstance(key, bytes)]


def assignable(member: Member, value: Any) -> Any:
    """Return a value that was read in a form that can be written: proto2 text may be damaged."""
    if member.kind is TEXT and isinstance(value, bytes):
        return value.decode(errors="replace")
    return value


def visit(
    place: Place, plan: Plan, action: Callable[[Place], bool], *, children_first: bool = False
) -> bool:
    """Call `action` on every message, payloads included. It returns whether it made a change."""
    changed = not children_first and action(place)
    for child in list(place.children(plan)):
        changed |= visit(child, plan, action, children_first=children_first)
    if children_first:
        changed |= action(place)
    if changed:
        place.repack()
    return changed


def choose(root: Place, plan: Plan, choices: Choices) -> tuple[Place, Spot | None]:
    """Descend to a value, and return it with the nearest message that can be edited.

    Every value is about equally likely, yet only the messages on the way are opened. The spot is
    None when the root itself is chosen.
    """
    place = root
    while (spot := _choose_within(place, plan, choices)) is not None:
        shape = spot.member.shape
        if shape is None:
            return place, spot
        inner = spot.enter()
        if shape.is_atomic:
            payload = inner.payload(plan)
            if payload is None or payload.shape.is_atomic or payload.room < 0:
                return place, spot
            inner = payload
        place = inner
    return place, place.spot


def _choose_within(place: Place, plan: Plan, choices: Choices) -> Spot | None:
    """Return one of the message's values, or None for the message itself."""
    total = _OWN_WEIGHT
    candidates = []
    for field, value in place.message.ListFields():
        member = plan.member(field)
        key, count = None, 1
        if member.is_repeated:
            if not (keys := keys_of(member, value)):
                continue
            key, count = keys[choices.below(len(keys))], len(keys)
            value = value[key]
        if member.shape is None:
            total += min(count, _MOST_SCALAR_LIST_WEIGHT)
        else:
            total += count * min(
                _OWN_WEIGHT + value.ByteSize() // _BYTES_PER_VALUE, _MOST_CHILD_WEIGHT
            )
        candidates.append((total, member, key))
    ticket = choices.below(total)
    if ticket >= _OWN_WEIGHT:
        for bound, member, key in candidates:
            if ticket < bound:
                return Spot(place, member, key)
    return None
