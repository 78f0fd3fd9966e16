"""Finds where a compared value came from in a message, and puts the wanted value there."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import islice
from math import isfinite
from typing import Any, NamedTuple, TypeAlias

from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.domains import Domain, EnumNumbers
from dynproto.fuzz._generation.places import Address, Place, Spot, assignable, keys_of
from dynproto.fuzz._generation.plan import Member, Shape
from dynproto.fuzz._guidance.traces import Relation

Edit: TypeAlias = Callable[[Place], None]

_MOST_MESSAGES = 200
_MOST_ELEMENTS = 64
_MOST_VACANCIES = 300
_MOST_OCCURRENCES = 3
_LONGEST = 1 << 16
_EVERYWHERE_SHARE = 0.3
_TEXTS = (str, bytes)
_NEW = object()
_JOINT = re.compile(r"\W")


class _Slot(NamedTuple):
    """Where a scalar is or could be. `key` is _NEW for an element to add."""

    address: Address
    member: Member
    key: Any
    value: Any
    is_key: bool = False


class Survey:
    """The scalars of one message, its lists, and the fields in which it has nothing."""

    def __init__(self, root: Place, builder: Builder) -> None:
        self._builder = builder
        self._values: list[_Slot] = []
        self._lists: list[_Slot] = []
        self._vacancies: list[_Slot] = []
        places = [root]
        absent: list[tuple[Address, Shape]] = []
        for place in places:
            if len(places) < _MOST_MESSAGES:
                places += islice(place.children(builder.plan), _MOST_ELEMENTS)
            if not place.shape.is_atomic:
                absent += self._read(place.address(), place.shape, dict(place.message.ListFields()))
        self._present = [place.address() for place in places]
        # A target reads defaults through messages that are not there.
        for address, shape in absent:
            if len(self._vacancies) < _MOST_VACANCIES and len(absent) < _MOST_MESSAGES:
                absent += self._read(address, shape, {})

    def _read(
        self, address: Address, shape: Shape, held: dict[Any, Any]
    ) -> Iterator[tuple[Address, Shape]]:
        for member in shape.members:
            value = held.get(member.field)
            keys = () if value is None else keys_of(member, value)[:_MOST_ELEMENTS]
            if member.is_repeated:
                self._lists.append(_Slot(address, member, None, len(value or ())))
            if member.keys is not None:
                self._values += [_Slot(address, member, key, key, is_key=True) for key in keys]
                self._vacancies.append(_Slot(address, member, _NEW, _zero(member.keys), True))
            if isinstance(member.kind, Domain):
                for key in keys:
                    scalar = assignable(member, value if key is None else value[key])  # type: ignore[index]
                    self._values.append(_Slot(address, member, key, scalar))
                if member.is_list:
                    self._vacancies.append(_Slot(address, member, _NEW, _zero(member.kind)))
                elif value is None and not member.is_repeated:
                    self._vacancies.append(_Slot(address, member, None, member.field.default_value))
            elif value is None and not member.is_repeated and not member.kind.is_atomic:
                yield (*address, (member, None)), member.kind

    def only(self, name: str) -> "Survey":
        """Return the part that is about the fields of some name."""
        part = copy(self)
        part._values, part._lists, part._vacancies = (
            [slot for slot in slots if slot.member.field.name == name]
            for slots in (self._values, self._lists, self._vacancies)
        )
        return part

    def first_elements(self) -> list[Edit]:
        return [partial(self._resize, slot, 1) for slot in self._lists if not slot.value]

    def exact(self, relation: Relation, found: Any, wanted: Any) -> list[Edit]:
        """Return edits of the places that hold `found`, in some form."""
        edits: list[Edit] = [
            partial(self._write, slot, value)
            for slot in (*self._values, *self._vacancies)
            for value in _replacements(slot.value, relation, found, wanted)
        ]
        if type(found) is int and type(wanted) is int:
            edits += [
                partial(self._resize, slot, count)
                for slot in self._lists
                for count in _near(wanted, relation)
                if slot.value == found and 0 <= count <= _MOST_VACANCIES
            ]
        return edits

    def wholesale(self, relation: Relation, found: Any, wanted: Any) -> list[Edit]:
        """Return an edit of all such places for each message that is there.

        A default may have come from more fields than could be tried one by one.
        """
        writes: dict[Address, list[tuple[_Slot, Any]]] = {each: [] for each in self._present}
        for slot in (*self._values, *self._vacancies):
            if slot.address in writes and not slot.is_key:
                values = islice(_replacements(slot.value, relation, found, wanted), 1)
                writes[slot.address] += [(slot, value) for value in values]
        return [partial(self._write_all, each) for each in writes.values() if each]

    def guessed(self, found: Any, wanted: Any) -> list[Edit]:
        """Return edits that suit a number which was worked out from one of the message's."""
        if type(found) is not int or type(wanted) is not int:
            return []
        return [
            partial(self._write, slot, value)
            for slot in (*self._values, *self._vacancies)
            if type(old := slot.value) is int
            for value in dict.fromkeys(
                (old + wanted - found, old ^ wanted ^ found, old * wanted // (found or 1))
            )
        ]

    def with_word(self, word: Any) -> Edit | None:
        """Return an edit that puts a word in some field that can hold it, alone or in its text."""
        choices = self._builder.choices
        slots = self._values if self._values and choices.chance(0.4) else self._vacancies
        fitting = [slot for slot in slots if _converted(word, type(slot.value)) is not None] or [
            slot for slot in self._values if _converted(word, type(slot.value)) is not None
        ]
        if not fitting:
            return None
        slot = choices.pick(fitting)
        if choices.chance(_EVERYWHERE_SHARE):
            near = (each for each in fitting if each.address == slot.address and not each.is_key)
            return partial(self._write_all, [(at, _converted(word, type(at.value))) for at in near])
        old, new = slot.value, _converted(word, type(slot.value))
        if type(old) in _TEXTS and choices.chance(0.3):
            cut = choices.pick((0, len(old), choices.below(len(old) + 1)))
            new = old[:cut] + new + old[cut:]
        return partial(self._write, slot, new)

    def _write_all(self, writes: list[tuple[_Slot, Any]], root: Place) -> None:
        """They must be in one message, and no keys, so that none moves the place of another."""
        for slot, value in writes:
            self._write(slot, value, root)

    def _write(self, slot: _Slot, value: Any, root: Place) -> None:
        member, builder = slot.member, self._builder
        place = root.follow(slot.address, builder.plan)
        domain = member.keys if slot.is_key else member.kind
        assert isinstance(domain, Domain)
        value = domain.nearest(value)
        if isinstance(domain, EnumNumbers) and value not in domain.boundaries:
            return
        if not slot.is_key:
            spot = builder.new_spot(place, member) if slot.key is _NEW else None
            (spot or Spot(place, member, slot.key)).set(value)
        elif slot.key is _NEW:
            builder.renew(Spot(place, member, value))
        else:
            former = Spot(place, member, slot.key)
            held = assignable(member, former.get())
            former.delete()
            Spot(place, member, value).set(held)
        place.commit()

    def _resize(self, slot: _Slot, count: int, root: Place) -> None:
        place = root.follow(slot.address, self._builder.plan)
        held = place.message.GetField(slot.member.field)
        for key in reversed(keys_of(slot.member, held)[count:]):
            del held[key]
        for _ in range(count - len(held)):
            self._builder.renew(self._builder.new_spot(place, slot.member))
        place.commit()


def _zero(domain: Domain) -> Any:
    return domain.boundaries[0]


def _converted(value: Any, kind: type) -> Any:
    """Return a value as a field of that type would hold it, or None."""
    with suppress(ValueError):
        if kind in _TEXTS and type(value) in _TEXTS:
            data = value if type(value) is bytes else value.encode()
            return data if kind is bytes else data.decode()
        if kind in (int, float) and (type(value) is int or type(value) is float):
            return kind(value) if kind is float or isfinite(value) else None
        if kind is int and len(value) < 20 and value.isascii() and value.isdigit():
            return int(value)
    return None


def _near(number: Any, relation: Relation) -> tuple[Any, ...]:
    if relation != "order":
        return (number,)
    if type(number) is float:
        # Enough to outlast the rounding of a 32-bit field.
        step = abs(number) / 2**20 or 1.0
        return number + step, number - step, number
    return number + 1, number - 1, number


def _replacements(held: Any, relation: Relation, found: Any, wanted: Any) -> Iterator[Any]:
    kind = type(held)
    if type(found) in _TEXTS:
        if kind in _TEXTS:
            old, new = _converted(found, kind), _converted(wanted, kind)
            if old is not None and new is not None:
                yield from _in_text(held, relation, old, new)
            if kind is bytes and type(wanted) is str and found == held.hex():
                with suppress(ValueError):
                    yield bytes.fromhex(wanted)
        elif found == str(held) and (number := _converted(wanted, kind)) is not None:
            yield number
    elif type(wanted) in _TEXTS:
        return
    elif kind in (int, float):
        if held == found and (number := _converted(wanted, kind)) is not None:
            yield from _near(number, relation)
    elif kind in _TEXTS and type(found) is int and type(wanted) is int:
        for number in _near(wanted, relation):
            yield from _number_in_text(held, found, number)


def _in_text(held: Any, relation: Relation, old: Any, new: Any) -> Iterator[Any]:
    if not old:
        # A slice beyond the end is empty too.
        yield held + new
        return
    made = {"prefix": new + old, "suffix": old + new, "part": old + new}.get(relation, new)
    for start in _occurrences(held.lower(), old.lower()):
        yield held[:start] + made + held[start + len(old) :]
        if relation == "prefix":
            yield held[:start] + new + held[start + len(new) :]
        elif relation == "suffix":
            yield held[: max(start, start + len(old) - len(new))] + new + held[start + len(old) :]
        elif relation == "part" and len(old) > 1:
            middle = start + len(old) // 2
            yield held[:middle] + new + held[middle:]
            yield held[:middle] + new + held[middle + len(new) :]
    if relation == "equal" and len(old) > 1 and held == old[::-1]:
        yield new[::-1]
    # The field may be one of several pieces that were joined.
    if relation == "equal" and type(old) is str and held != old:
        pieces = zip(_JOINT.split(old), _JOINT.split(new), strict=False)
        yield from (theirs for ours, theirs in pieces if ours == held != theirs)


def _number_in_text(held: Any, old: int, new: int) -> Iterator[Any]:
    """The number may be a length, or be written in the text as digits, a character or bytes."""
    if len(held) == old and 0 <= new <= _LONGEST:
        filler = "a" if type(held) is str else b"a"
        yield held[:new].ljust(new, filler)
        if (half := min(old, new) // 2) > 1:
            yield held[: min(old, new) - half] + filler * (new - old) + held[-half:]
    spellings: list[tuple[Any, Any]] = []
    if type(held) is str:
        spellings.append((str(old), str(new)))
        if 0 <= min(old, new) <= max(old, new) < 0xD800:
            spellings.append((chr(old), chr(new)))
    else:
        for size in (1, 2, 4, 8):
            for order in ("little", "big")[: 1 + (size > 1)]:
                with suppress(OverflowError):
                    pair = (each.to_bytes(size, order, signed=each < 0) for each in (old, new))  # type: ignore[arg-type]
                    spellings.append((next(pair), next(pair)))
    for before, after in spellings:
        for start in _occurrences(held, before):
            yield held[:start] + after + held[start + len(before) :]


def _occurrences(text: Any, part: Any) -> Iterator[int]:
    """Yield the first few, and the last: what a loop has passed is right already."""
    start = -1
    for _ in range(_MOST_OCCURRENCES):
        if (start := text.find(part, start + 1)) < 0:
            return
        yield start
    if (last := text.rfind(part)) > start:
        yield last
