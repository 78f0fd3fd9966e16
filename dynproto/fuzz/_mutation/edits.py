"""The edits that a mutation is made of. Each leaves the messages that it touches legal."""

from collections.abc import Callable, Hashable

from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.domains import Domain
from dynproto.fuzz._generation.places import Place, Spot, assignable, choose, keys_of
from dynproto.fuzz._generation.plan import Plan

_MOST_NEW_VALUES = 8


class Editor:
    """An edit may happen to change nothing; the caller compares and tries again."""

    def __init__(self, plan: Plan, choices: Choices) -> None:
        self.plan = plan
        self.choices = choices
        self.builder = Builder(plan, choices)
        # What kind of edit was made last, and to which field.
        self.last_edit: Hashable = None
        shares = (
            (self.change, 9),
            (self.delete, 4),
            (self.add, 6),
            (self.copy, 2),
            (self.clone, 2),
            (self.move, 1),
        )
        self._edits: list[Callable[[Place, Spot], None]] = [
            edit for edit, share in shares for _ in range(share)
        ]

    def edit(self, root: Place) -> None:
        self.builder.budget = 1 + self.choices.below(_MOST_NEW_VALUES)
        while root.shape.is_atomic:
            payload = root.payload(self.plan)
            if payload is None or payload.room < 0 or self.choices.chance(0.2):
                self.builder.fill(root)
                root.commit()
                return
            root = payload
        place, spot = choose(root, self.plan, self.choices)
        if spot is None:
            self.add(place)
        else:
            edit = self.choices.pick(self._edits)
            self.last_edit = edit.__name__, spot.member
            edit(place, spot)

    def add(self, place: Place, spot: Spot | None = None) -> None:
        """Give a message one more value."""
        members = place.shape.members
        if members and self.choices.chance(0.6):
            member = self.choices.pick(members)
        elif (likely := self.builder.likely_member(place)) is not None:
            member = likely
        else:
            return
        self.last_edit = "add", member
        if member.height <= place.room:
            self.builder.renew(self.builder.new_spot(place, member, anywhere=True))
            place.commit()

    def change(self, place: Place, spot: Spot) -> None:
        """Turn a scalar into one near it or a new one, or renew a well-known value."""
        kind = spot.member.kind
        if isinstance(kind, Domain):
            spot.set(self.choices.vary(kind, assignable(spot.member, spot.get())))
        elif spot.place is place:
            self.builder.renew(spot)
        else:
            self.add(place)
            return
        place.commit()

    def delete(self, place: Place, spot: Spot) -> None:
        """Remove a value. A required one is replaced."""
        spot.delete()
        self.builder.require(spot.place)
        spot.place.commit()

    def copy(self, place: Place, spot: Spot) -> None:
        """Write a value over another of its type."""
        self._transplant(spot, overwrite=True)

    def clone(self, place: Place, spot: Spot) -> None:
        """Add a copy of a value to a field of its type."""
        self._transplant(spot, overwrite=False)

    def move(self, place: Place, spot: Spot) -> None:
        """Give the nearest element another position in its list, or another key in its map."""
        spots = [spot, *(above.spot for above in spot.place.route() if above.spot)]
        element = next((each for each in spots if each.key is not None), None)
        if element is not None:
            value = assignable(element.member, element.get())
            element.delete()
            self.builder.new_spot(element.place, element.member, anywhere=True).set(value)
            element.place.commit()

    def _transplant(self, source: Spot, *, overwrite: bool) -> None:
        value = assignable(source.member, source.get())
        places = source.place.route()
        top = next(place for place in reversed(places) if not place.shape.is_atomic)
        if self.choices.chance(0.7):
            places = [*choose(top, self.plan, self.choices)[0].route(), source.place]
        targets = [
            (place, member)
            for place in places
            if not place.shape.is_atomic
            for member in place.shape.by_kind.get(source.member.kind, ())
            if member.height <= place.room
        ]
        if not targets:
            return
        place, member = self.choices.pick(targets)
        keys = keys_of(member, place.message.GetField(member.field)) if overwrite else ()
        if keys:
            Spot(place, member, self.choices.pick(keys)).set(value)
        else:
            self.builder.new_spot(place, member, anywhere=True).set(value)
        place.commit()
