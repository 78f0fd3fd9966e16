"""Holds a message to the kit's promises: initialized, and no larger or deeper than asked."""

from operator import index
from typing import Any

from dynproto import DecodeError
from dynproto._support.limits import DEFAULT_DEPTH, MAX_MESSAGE_SIZE
from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import Choices, SimplestChoices
from dynproto.fuzz._generation.message_classes import serialize
from dynproto.fuzz._generation.places import Place, Spot, assignable, keys_of, parse, visit
from dynproto.fuzz._generation.plan import ENDLESS, Member, Plan

DEFAULT_MAX_DEPTH = 64
_MOST_CUTS = 200
_SCALAR_SIZE = 3


class BoundsError(ValueError):
    """No initialized message fits unless the keyword `option` is at least `least`."""

    __module__ = "dynproto.fuzz"

    def __init__(self, type_name: str, option: str, least: int) -> None:
        super().__init__(type_name, option, least)
        self.option, self.least = option, least

    def __str__(self) -> str:
        return (
            f"the required fields of {self.args[0]} need a {self.option} of at least {self.least}"
        )


class Bounds:
    def __init__(self, plan: Plan, max_depth: int, max_size: int = MAX_MESSAGE_SIZE) -> None:
        """Raise ValueError if no initialized message fits."""
        self.plan = plan
        self.max_depth = index(max_depth)
        self.max_size = index(max_size)
        self.minimal = Builder(plan, SimplestChoices())
        name, height = plan.root.descriptor.full_name, plan.root.height
        if not 0 <= max_depth <= DEFAULT_DEPTH:
            raise ValueError(f"max_depth must be from 0 to {DEFAULT_DEPTH}, got {max_depth}")
        if height >= ENDLESS:
            raise ValueError(f"no {name} can be initialized: its required fields form a cycle")
        if height > max_depth:
            raise BoundsError(name, "max_depth", height)
        root = self.root()
        self.minimal.require(root)
        self.smallest = serialize(root.message)
        if len(self.smallest) > max_size:
            raise BoundsError(name, "max_size", len(self.smallest))

    def root(self, data: bytes = b"") -> Place:
        return Place(parse(self.plan.root, data), self.plan.root, self.max_depth)

    def enforce(self, data: bytes, max_size: int, choices: Choices) -> bytes:
        """Return the nearest message that keeps the promises: `data` itself if it does."""
        message = self._parse_if_shallow(data)
        # Neither the parser nor IsInitialized looks inside an Any.
        if message is None or self.plan.has_any or not message.IsInitialized():
            root = self.root(data)
            if visit(root, self.plan, self._mend):
                data = serialize(root.message)
            if message is None and self._parse_if_shallow(data) is None:
                root.message.DiscardUnknownFields()
                data = serialize(root.message)
                data = self.smallest if self._parse_if_shallow(data) is None else data
        return data if len(data) <= max_size else self._shrink(self.root(data), max_size, choices)

    def _parse_if_shallow(self, data: bytes) -> Any:
        try:
            return self.plan.root.message_class.FromString(data, max_recursion_depth=self.max_depth)
        except DecodeError:
            return None

    def _mend(self, place: Place) -> bool:
        message = place.message
        if place.shape.well_known == "Any":
            payload = self.plan.payload_shape(message.type_url)
            if payload is None or payload.height < place.room:
                return False
            message.Clear()
            return True
        too_deep = [f for f, _ in message.ListFields() if self.plan.member(f).height > place.room]
        for field in too_deep:
            message.ClearField(field)
        return self.minimal.require(place) or bool(too_deep)

    def _shrink(self, root: Place, max_size: int, choices: Choices) -> bytes:
        root.message.DiscardUnknownFields()
        for _ in range(_MOST_CUTS):
            excess = root.message.ByteSize() - max_size
            if excess <= 0:
                return serialize(root.message)
            self._cut(root, excess, choices)
        return self.smallest

    def _cut(self, place: Place, excess: int, choices: Choices) -> None:
        """Take about `excess` bytes out of a field, most likely a large one."""
        fields = [(self.plan.member(field), value) for field, value in place.message.ListFields()]
        if place.shape.is_atomic or not fields:
            place.message.Clear()
            return
        sizes = [_size(member, value) for member, value in fields]
        ticket = choices.below(sum(sizes))
        while ticket >= sizes[-1]:
            ticket -= sizes.pop()
            fields.pop()
        (member, value), size = fields[-1], sizes[-1]
        keys = keys_of(member, value)
        surplus = min(len(keys) // 2, len(keys) * excess // size)
        if not keys:
            place.message.ClearField(member.field)
        elif surplus:
            for key in reversed(keys[-surplus:]):
                del value[key]
        else:
            self._cut_value(Spot(place, member, choices.pick(keys)), excess, choices)
        self.minimal.require(place)

    def _cut_value(self, spot: Spot, excess: int, choices: Choices) -> None:
        value = assignable(spot.member, spot.get())
        if isinstance(value, str | bytes) and len(value) > excess:
            spot.set(value[:-excess])
        elif spot.member.shape and not spot.member.shape.is_atomic and value.ByteSize() > excess:
            self._cut(spot.enter(), excess, choices)
        else:
            spot.delete()


def _size(member: Member, value: Any) -> int:
    """Estimate a field's bytes on the wire."""
    keys = keys_of(member, value)
    size = _SCALAR_SIZE * (len(keys) or 1)
    if member.shape or isinstance(member.kind.boundaries[0], str | bytes):  # type: ignore[union-attr]
        items = (value if key is None else value[key] for key in keys)
        size += sum(item.ByteSize() if member.shape else len(item) for item in items)
    return size
