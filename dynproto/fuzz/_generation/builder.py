"""Makes new values, and fills messages with them."""

from bisect import bisect_right
from typing import Any

from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.domains import Domain, Integers
from dynproto.fuzz._generation.message_classes import serialize
from dynproto.fuzz._generation.places import Place, Spot
from dynproto.fuzz._generation.plan import FIELDS_PER_CHILD, Member, Plan

# Pairs of probabilities for Choices.repeat: of a first time, and of each time after it.
_ROOT_FIELDS = (0.98, 0.88)
_CHILD_FIELDS = (0.9, 1 - 0.9 / FIELDS_PER_CHILD)
_MORE_SCALARS = (0.5, 0.65)
_MORE_MESSAGES = (0.2, 0.4)

_TIMESTAMP_SECONDS = Integers(-62_135_596_800, 253_402_300_799)  # the years 1 to 9999
_DURATION_SECONDS = Integers(-315_576_000_000, 315_576_000_000)
_NANOS = Integers(0, 999_999_999)
# Only lower-case names survive the change to camel case that JSON makes.
_MASK_NAMES = ("a", "name", "display_name", "id", "x1", "user_id")


class Builder:
    """Adds legal values until `budget` is spent, and after that only required ones."""

    def __init__(self, plan: Plan, choices: Choices, budget: int = 0) -> None:
        self.plan = plan
        self.choices = choices
        self.budget = budget

    def fill(self, place: Place, odds: tuple[float, float] = _ROOT_FIELDS) -> None:
        """Add to a message and leave it initialized. An atomic one is replaced."""
        if place.shape.is_atomic:
            place.message.Clear()
            self._fill_atomic(place)
            return
        self.require(place)
        if self.budget > 0 and place.shape.members and place.shape.well_known != "Value":
            self.choices.repeat(lambda: self._add_field(place), *odds)

    def require(self, place: Place) -> bool:
        """Set what this one message lacks to be legal. Return whether there was anything."""
        message, shape = place.message, place.shape
        missing = [member for member in shape.required if not message.HasField(member.field)]
        if shape.well_known == "Value" and not message.ListFields():
            missing = [
                self.choices.pick([m for m in shape.members if m.height <= max(place.room, 0)])
            ]
        for member in missing:
            self.renew(Spot(place, member))
        return bool(missing)

    def likely_member(self, place: Place) -> Member | None:
        """Pick a field by its weight. Return None if it has no room."""
        weights = place.shape.running_weights
        if not weights or not weights[-1]:
            return None
        members, total = place.shape.members, weights[-1]
        # The root's own fields get extra tickets, or one large subtree would crowd them out.
        ticket = self.choices.below(total + (total // 2 if place.parent is None else 0))
        member = members[bisect_right(weights, ticket) if ticket < total else ticket % len(members)]
        return member if member.height <= place.room else None

    def new_spot(self, place: Place, member: Member, *, anywhere: bool = False) -> Spot:
        """Make room for one more value of a field. The caller must write to it."""
        if member.keys is not None:
            return Spot(place, member, self.choices.scalar(member.keys))
        if not member.is_list:
            return Spot(place, member)
        items = place.message.GetField(member.field)
        index = len(items) - (self.choices.below(len(items) + 1) if anywhere else 0)
        kind = member.kind
        items.insert(
            index, kind.boundaries[0] if isinstance(kind, Domain) else kind.message_class()
        )
        return Spot(place, member, index)

    def renew(self, spot: Spot) -> None:
        """Write a new scalar, or add to the message here."""
        self.budget -= 1
        if isinstance(spot.member.kind, Domain):
            spot.set(self.choices.scalar(spot.member.kind))
        else:
            self.fill(spot.enter(), _CHILD_FIELDS)

    def _add_field(self, place: Place) -> None:
        member = self.likely_member(place) if self.budget > 0 else None
        if member is None:
            return

        def add_value() -> None:
            if self.budget > 0:
                self.renew(self.new_spot(place, member))

        add_value()
        if member.is_repeated:
            self.choices.repeat(add_value, *(_MORE_MESSAGES if member.shape else _MORE_SCALARS))

    def _fill_atomic(self, place: Place) -> None:
        message, choices = place.message, self.choices
        match place.shape.well_known:
            case "Timestamp":
                message.seconds = choices.scalar(_TIMESTAMP_SECONDS)
                message.nanos = choices.scalar(_NANOS)
            case "Duration":
                message.seconds = seconds = choices.scalar(_DURATION_SECONDS)
                nanos = choices.scalar(_NANOS)
                is_negative = seconds < 0 or (seconds == 0 and choices.chance(0.5))
                message.nanos = -nanos if is_negative else nanos
            case "FieldMask":
                choices.repeat(lambda: message.paths.append(self._mask_path()), *_CHILD_FIELDS)
            case _:
                if choices.chance(0.9) and self.budget > 0:
                    self._pack(message, place.room - 1)

    def _mask_path(self) -> str:
        return ".".join(self.choices.pick(_MASK_NAMES) for _ in range(1 + self.choices.below(3)))

    def _pack(self, holder: Any, room: int) -> None:
        shape = self.plan.shape(self.choices.pick(self.plan.payload_types))
        if shape.height <= room:
            self.budget -= 1
            payload = shape.message_class()
            self.fill(Place(payload, shape, room), _CHILD_FIELDS)
            holder.type_url = f"type.googleapis.com/{shape.descriptor.full_name}"
            holder.value = serialize(payload)
