"""The rules of a field, and of a group of fields. Each can be counted, mended and disturbed."""

from collections.abc import Iterator, Sequence
from math import copysign
from typing import Any

from dynproto import FieldDescriptor, text_format
from dynproto.fuzz._constraints.values import plain, stored, value_rules
from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import Choices
from dynproto.fuzz._generation.places import Place, Spot, assignable, keys_of
from dynproto.fuzz._generation.plan import Member

_IF_ZERO, _ALWAYS = 1, 3
_TRIES = 80
_MOST_ELEMENTS = 1 << 17


def _is_populated(place: Place, member: Member) -> bool:
    if member.field.has_presence:
        return bool(place.message.HasField(member.field))
    value = place.message.GetField(member.field)
    return bool(value) or (type(value) is float and copysign(1, value) < 0)


def describe(field: FieldDescriptor, options: Any) -> str:
    return f"{field.full_name} ({text_format.MessageToString(options, as_one_line=True)})"


class _Item:
    """The rules of a singular value, or of each element, key or map value."""

    def __init__(self, options: Any, field: FieldDescriptor, *, is_element: bool) -> None:
        self.field = field
        self.is_ignored = options.ignore == _ALWAYS
        self.rules = None if self.is_ignored else value_rules(options, field) or None
        self._skips_zero = is_element and options.ignore == _IF_ZERO and not field.message_type

    def broken(self, value: Any) -> int:
        if self.rules is None or (self._skips_zero and not value):
            return 0
        return self.rules.broken(plain(value))

    def candidate(self, choices: Choices) -> Any:
        assert self.rules is not None
        return stored(self.field, self.rules.candidate(choices))

    def sound_values(self, choices: Choices) -> Iterator[Any]:
        made = (self.candidate(choices) for _ in range(_TRIES if self.rules else 0))
        return (value for value in made if not self.broken(value))


def _unused(item: _Item, taken: set[Any], choices: Choices) -> Any:
    """Return a sound value that is not yet `taken`, and take it. Return None if none is found."""
    value = next((each for each in item.sound_values(choices) if each not in taken), None)
    taken.add(value)
    return value


class FieldRules:
    def __init__(self, member: Member, options: Any, *, skips_zero: bool) -> None:
        """`options` is a `buf.validate.FieldRules`. `skips_zero` is the default of its `ignore`."""
        field = member.field
        self.member, self._options = member, options
        self.is_ignored = options.ignore == _ALWAYS
        self.is_required = options.required and not self.is_ignored
        says = options.ignore == _IF_ZERO if options.HasField("ignore") else skips_zero
        self._skips_zero = says or field.has_presence
        self._keys: _Item | None = None
        self._least, self._most, self._is_unique = 0, None, False
        if field.map_key and field.map_value:
            self._keys = _Item(options.map.GetField("keys"), field.map_key, is_element=True)
            self._item = _Item(options.map.GetField("values"), field.map_value, is_element=True)
            self._read_counts(options.map, "pairs")
        elif field.is_repeated:
            self._item = _Item(options.repeated.items, field, is_element=True)
            self._read_counts(options.repeated, "items")
            self._is_unique = options.repeated.unique
        else:
            self._item = _Item(options, field, is_element=False)
        self.hides_children = self.is_ignored or self._item.is_ignored
        limits = (self._least, self._most is not None, self._is_unique)
        items = (self._item.rules, self._keys and self._keys.rules)
        demands = self.is_required and not field.is_required
        self.can_be_broken = not self.is_ignored and any((demands, *limits, *items))

    def __str__(self) -> str:
        return describe(self.member.field, self._options)

    def _read_counts(self, rules: Any, noun: str) -> None:
        self._least = rules.GetField(f"min_{noun}")
        self._most = rules.GetField(f"max_{noun}") if rules.HasField(f"max_{noun}") else None

    def _spots(self, place: Place) -> list[Spot]:
        keys = keys_of(self.member, place.message.GetField(self.member.field))
        return [Spot(place, self.member, key) for key in keys]

    def _value(self, spot: Spot) -> Any:
        return assignable(self.member, spot.get())

    def broken(self, place: Place) -> int:
        if self.is_ignored:
            return 0
        if not _is_populated(place, self.member) and (self.is_required or self._skips_zero):
            return int(self.is_required)
        spots = self._spots(place)
        count = sum(self._item.broken(self._value(spot)) for spot in spots)
        if self._keys is not None:
            count += sum(self._keys.broken(spot.key) for spot in spots)
        if self.member.is_repeated:
            count += len(spots) < self._least
            count += self._most is not None and len(spots) > self._most
        return count + bool(self._is_unique and self._repeats(spots))

    def _repeats(self, spots: list[Spot]) -> list[Spot]:
        firsts: dict[Any, Spot] = {}
        values = ((spot, plain(spot.get())) for spot in spots)
        scalars = ((spot, value) for spot, value in values if value.__hash__)
        return [spot for spot, value in scalars if firsts.setdefault(value, spot) is not spot]

    def mend(self, place: Place, builder: Builder, *, populate: bool = False) -> None:
        for _ in range(_TRIES // 4 if self._least < _MOST_ELEMENTS else 0):
            is_wanting = (populate or self.is_required) and not _is_populated(place, self.member)
            if not (is_wanting or self.broken(place)) or self.member.height > place.room:
                return
            if self.member.is_repeated:
                self._mend_count(place, builder, least=max(self._least, is_wanting))
            elif is_wanting:
                builder.renew(Spot(place, self.member))
            for spot in self._spots(place):
                if self._item.broken(self._value(spot)):
                    value = next(self._item.sound_values(builder.choices), None)
                    if value is None:
                        return
                    spot.set(value)

    def _mend_count(self, place: Place, builder: Builder, least: int) -> None:
        spots = self._spots(place)
        if self._keys is not None:
            wrong = [spot for spot in spots if self._keys.broken(spot.key)]
        elif self._is_unique:
            repeats = set(self._repeats(spots))
            wrong = [s for s in spots if s in repeats or self._item.broken(self._value(s))]
        else:
            wrong = []
        for spot in reversed(wrong):
            spot.delete()
        wanted = len(spots) if self._most is None else min(len(spots), self._most)
        self._resize(place, builder, max(wanted, least))

    def _resize(self, place: Place, builder: Builder, count: int) -> None:
        spots = self._spots(place)
        for spot in reversed(spots[count:]):
            spot.delete()
        taken = {spot.key for spot in spots[:count]} if self._keys else set()
        if self._is_unique and self.member.shape is None:
            taken = {spot.get() for spot in spots[:count]}
        for _ in range(count - len(spots)):
            key = _unused(self._keys, taken, builder.choices) if self._keys else None
            spot = (
                builder.new_spot(place, self.member)
                if key is None
                else Spot(place, self.member, key)
            )
            if self._is_unique and self.member.shape is None:
                value = _unused(self._item, taken, builder.choices)
            else:
                value = next(self._item.sound_values(builder.choices), None)
            builder.renew(spot) if value is None else spot.set(value)

    def disturb(self, place: Place, builder: Builder) -> None:
        """Make a change that may well break one of these rules."""
        choices, field = builder.choices, self.member.field
        if self.member.height > place.room:
            return
        if self.is_required and not field.is_required and choices.chance(0.3):
            place.message.ClearField(field)
            return
        if not self.member.is_repeated:
            if self._item.rules is not None:
                Spot(place, self.member).set(self._item.candidate(choices))
            return
        counts = [self._least - 1, *([] if self._most is None else [self._most + 1])]
        if (count := choices.pick(counts)) in range(_MOST_ELEMENTS) and choices.chance(0.5):
            self._resize(place, builder, count)
            return
        self._resize(place, builder, max(len(self._spots(place)), 1 + self._is_unique))
        spots = self._spots(place)
        spot = choices.pick(spots)
        if self._keys is not None and self._keys.rules is not None and choices.chance(0.5):
            value = self._value(spot)
            spot.delete()
            Spot(place, self.member, self._keys.candidate(choices)).set(value)
        elif self._is_unique and choices.chance(0.5):
            spot.set(self._value(spots[0]))
        elif self._item.rules is not None:
            spot.set(self._item.candidate(choices))


class GroupRule:
    """At most one of some fields may be populated or, if it `is_required`, exactly one."""

    def __init__(self, fields: Sequence[FieldRules], *, is_required: bool) -> None:
        self._fields, self._is_required = fields, is_required

    def __str__(self) -> str:
        names = ", ".join(each.member.field.full_name for each in self._fields)
        return f"the oneof of {names}"

    def _populated(self, place: Place) -> list[FieldRules]:
        return [each for each in self._fields if _is_populated(place, each.member)]

    def broken(self, place: Place) -> int:
        return int(not self._is_required <= len(self._populated(place)) <= 1)

    def mend(self, place: Place, builder: Builder) -> None:
        if not self.broken(place):
            return
        populated = self._populated(place)
        demanded = [each for each in self._fields if each.is_required]
        kept = builder.choices.pick(demanded or populated or self._fields)
        self._clear(place, [each for each in populated if each is not kept])
        kept.mend(place, builder, populate=True)

    def disturb(self, place: Place, builder: Builder) -> None:
        if self._is_required and builder.choices.chance(0.5):
            self._clear(place, self._fields)
        else:
            for _ in range(2):
                builder.choices.pick(self._fields).mend(place, builder, populate=True)

    def _clear(self, place: Place, fields: Sequence[FieldRules]) -> None:
        for each in fields:
            place.message.ClearField(each.member.field)
