"""Writes the user's values at the places that a path names."""

from collections.abc import Callable, Sequence
from typing import Any

from dynproto import FieldDescriptor
from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import SimplestChoices
from dynproto.fuzz._generation.places import Place, Spot, keys_of
from dynproto.fuzz._generation.plan import Member, Plan
from dynproto.tools import EVERY, Path, Step

_ANY_PAYLOAD = "(*)"

# Returns the spots that `[*]` stands for in a field.
Expansion = Callable[[Place, Member], Sequence[Spot]]


def existing_spots(place: Place, member: Member) -> list[Spot]:
    keys = keys_of(member, place.message.GetField(member.field))
    return [Spot(place, member, key) for key in keys]


def _is_plain_wildcard(step: Step) -> bool:
    return step.key is EVERY and step._replace(key=None).is_definite


def _field_in(place: Place, name: str) -> FieldDescriptor | None:
    try:
        return Path(place.shape.descriptor, name).steps[0].field
    except KeyError:
        return None


class Target:
    """A path, checked against the schema."""

    def __init__(self, plan: Plan, path: str, max_depth: int, *, elements: bool = False) -> None:
        """With `elements`, a path that ends at a list or map stands for its elements."""
        self.plan = plan
        self.path = path
        self._elements = elements
        self._minimal = Builder(plan, SimplestChoices())
        for step in Path.parse(path):
            # A payload type of Google's must be copied into our pool before the path can name it.
            if step.name.startswith("("):
                plan.payload_shape(f"/{step.name[1:-1]}")
        self.steps = Path(plan.root.descriptor, path).steps
        if not self.steps or any(s.field is None and s.name.isdigit() for s in self.steps):
            raise ValueError(f"path {path!r} does not name a field")
        if not all(step.is_definite or _is_plain_wildcard(step) for step in self.steps):
            raise ValueError(f"path {path!r} may have only names, indexes, keys and [*]")
        self.members = [plan.member(step.field) for step in self.steps if step.field is not None]
        self.length = sum(1 + (step.key is not None) for step in self.steps)
        self.enters_oneof = any(member.field.containing_oneof for member in self.members)
        payloads = sum(step.field is None and step.name.startswith("(") for step in self.steps)
        if sum(member.levels for member in self.members) + payloads > max_depth:
            raise ValueError(f"path {path!r} goes deeper than max_depth={max_depth}")

    def write(self, root: Place, next_value: Callable[[], Any], expand: Expansion) -> None:
        """Set each place to a value of its own, adding the messages on the way. None unsets it."""
        try:
            self._write(root, self.steps, next_value, expand)
        except (TypeError, ValueError) as error:
            error.add_note(f"while writing a value at the path {self.path!r}")
            raise

    def _write(
        self, place: Place, steps: Sequence[Step], next_value: Callable[[], Any], expand: Expansion
    ) -> None:
        step, rest = steps[0], steps[1:]
        if place.shape.well_known == "Any" and step.name.startswith("("):
            self._write_payload(place, steps, next_value, expand)
            return
        field = step.field or _field_in(place, step.name)
        if field is None:  # the payload under `(*)` is of a type without this field
            return
        member = self.plan.member(field)
        if rest and member.shape is None:
            return
        key = step.key
        if key is None and member.is_repeated and (rest or self._elements):
            key = EVERY
        spots = expand(place, member) if key is EVERY else [Spot(place, member, key)]
        # Backwards, so that removing an element leaves the other indexes as they are.
        for spot in reversed(spots):
            if rest:
                self._descend(spot, rest, next_value, expand)
            else:
                self._set(spot, next_value())

    def _descend(
        self, spot: Spot, rest: Sequence[Step], next_value: Callable[[], Any], expand: Expansion
    ) -> None:
        self._pad(spot)
        inner = spot.enter()
        self._minimal.require(inner)
        self._write(inner, rest, next_value, expand)

    def _write_payload(
        self, holder: Place, steps: Sequence[Step], next_value: Callable[[], Any], expand: Expansion
    ) -> None:
        name = steps[0].name[1:-1]
        if steps[0].name != _ANY_PAYLOAD and holder.message.TypeName() != name:
            holder.message.type_url, holder.message.value = f"type.googleapis.com/{name}", b""
        payload = holder.payload(self.plan)
        if payload is None:
            return
        if steps[1:]:
            self._write(payload, steps[1:], next_value, expand)
        elif (value := next_value()) is not None:
            payload.message.CopyFrom(
                type(payload.message)(**value) if isinstance(value, dict) else value
            )
        payload.repack()

    def _set(self, spot: Spot, value: Any) -> None:
        self._pad(spot)
        if value is not None:
            spot.set(value)
        elif spot.member.keys is None or spot.key is None:
            spot.delete()
        else:
            spot.place.message.GetField(spot.member.field).pop(spot.key, None)

    def _pad(self, spot: Spot) -> None:
        """Lengthen a list until it has the spot's index."""
        if spot.member.is_list and spot.key is not None:
            items = spot.place.message.GetField(spot.member.field)
            while not -len(items) <= spot.key < len(items):
                self._minimal.renew(self._minimal.new_spot(spot.place, spot.member))
