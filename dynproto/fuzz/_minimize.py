"""Shrinks a message by its structure, for as long as it still does what the caller wants."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import blake2b
from typing import Any, TypeVar

from dynproto._support.limits import DEPTH_CEILING
from dynproto.fuzz._generation.message_classes import is_message, serialize
from dynproto.fuzz._generation.places import Address, Place, Spot, assignable, keys_of, parse
from dynproto.fuzz._generation.plan import Member, Plan

_Message = TypeVar("_Message")
_Items = TypeVar("_Items", str, bytes, tuple[Any, ...])

# Text is cut into no more pieces than this at a time, so that a tensor costs few calls.
_MOST_PIECES = 16


def minimize(message: _Message, still_fails: Callable[[_Message], object]) -> _Message:
    """Return the smallest message found for which `still_fails` returns True.

    It is given a new message each time, and never the same content twice. Required fields stay.
    """
    if not is_message(message):
        raise TypeError(f"expected a message, got {type(message).__name__}")
    plan = Plan(type(message))
    load: Callable[[bytes], _Message] = plan.types.parse
    data = serialize(message)
    if not still_fails(load(data)):
        raise ValueError("still_fails is not true of the message as it was given")
    return load(Minimizer(plan, data, lambda each: bool(still_fails(load(each)))).run())


class Minimizer:
    """`best` is always bytes that fail, so it can be taken after an interruption."""

    def __init__(self, plan: Plan, data: bytes, still_fails: Callable[[bytes], bool]) -> None:
        self.best = data
        self._plan = plan
        self._still_fails = still_fails
        self._tried = {_digest(data)}

    def run(self) -> bytes:
        before = None
        while self.best != before:
            before = self.best
            # Values are worth simplifying only once all that can go has gone.
            self._visit(self._prune)
            if self.best == before:
                self._visit(self._simplify)
        return self.best

    def _visit(self, step: Callable[[Address], None]) -> None:
        waiting: deque[Address] = deque([()])
        while waiting:
            address = waiting.popleft()
            step(address)
            waiting += [(*address, each) for each in self._ways_down(self._open(address))]

    def _ways_down(self, place: Place) -> Iterator[tuple[Member, Any] | None]:
        if place.room > 0 and place.payload(self._plan) is not None:
            yield None
        yield from ((spot.member, spot.key) for spot in self._spots(place) if spot.member.shape)

    def _spots(self, place: Place) -> Iterator[Spot]:
        for field, value in place.message.ListFields():
            member = self._plan.member(field)
            yield from (Spot(place, member, key) for key in keys_of(member, value))

    def _open(self, address: Address) -> Place:
        root = Place(parse(self._plan.root, self.best), self._plan.root, DEPTH_CEILING)
        return root.follow(address, self._plan)

    def _attempt(self, address: Address, edit: Callable[[Place], object]) -> bool:
        place = self._open(address)
        edit(place)
        place.commit()
        data = serialize(place.route()[-1].message)
        if len(data) > len(self.best) or (digest := _digest(data)) in self._tried:
            return False
        self._tried.add(digest)
        if does_fail := self._still_fails(data):
            self.best = data
        return does_fail

    def _prune(self, address: Address) -> None:
        self._attempt(address, lambda place: place.message.DiscardUnknownFields())
        fields = [field for field, _ in self._open(address).message.ListFields()]
        optional = [field for field in fields if not field.is_required]
        _cut(optional, lambda gone, _: self._attempt(address, partial(_clear, gone)))
        for field, value in self._open(address).message.ListFields():
            if field.is_repeated:
                self._cut_elements(address, self._plan.member(field), value)
        self._hoist(address)

    def _cut_elements(self, address: Address, member: Member, held: Any) -> None:
        def remove(gone: Sequence[Any], start: int, place: Place) -> None:
            container = place.message.GetField(member.field)
            for key in [slice(start, start + len(gone))] if member.is_list else gone:
                del container[key]

        keys = list(keys_of(member, held))
        finest = 1 if member.shape else len(keys) // _MOST_PIECES
        _cut(keys, lambda *part: self._attempt(address, partial(remove, *part)), finest)

    def _hoist(self, address: Address) -> None:
        """Put a descendant of the same type in a message's place."""
        top = self._open(address)
        waiting = deque(top.children(self._plan))
        while waiting:
            inner = waiting.popleft()
            if inner.shape is not top.shape:
                waiting += inner.children(self._plan)
            elif self._attempt(address, partial(_replace, inner.message)):
                return

    def _simplify(self, address: Address) -> None:
        place = self._open(address)
        if place.payload(self._plan) is not None:
            return
        for spot in list(self._spots(place)):
            if spot.member.shape is None:
                self._simplify_value(address, spot)

    def _simplify_value(self, address: Address, spot: Spot) -> None:
        def takes(value: Any) -> bool:
            return self._attempt(address, lambda at: Spot(at, spot.member, spot.key).set(value))

        value = assignable(spot.member, spot.get())
        if isinstance(value, str | bytes):
            shorten(value, takes, len(value) // _MOST_PIECES)  # type: ignore[type-var]
        elif (spot.member.field.map_value or spot.member.field).enum_type is not None:
            return
        elif value and not takes(type(value)()):
            if type(value) is int:
                _toward_zero(value, takes)
            elif type(value) is float:
                takes(1.0)


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


def _clear(fields: Sequence[Any], place: Place) -> None:
    for field in fields:
        place.message.ClearField(field)


def _replace(content: Any, place: Place) -> None:
    place.message.CopyFrom(content)


def _cut(items: Any, can_go: Callable[[Any, int], bool], finest: int = 1) -> None:
    """Offer runs of `items` for removal, each with where it now starts, from the longest down."""
    size = len(items)
    while size >= max(finest, 1):
        start = 0
        while start < len(items):
            if can_go(items[start : start + size], start):
                items = items[:start] + items[start + size :]
            else:
                start += size
        size = min(size, len(items))
        size = (size + 1) // 2 if size > 1 else 0


def shorten(items: _Items, takes: Callable[[_Items], bool], finest: int = 1) -> _Items:
    """Return what is left of a text or a tuple once all that `takes` can do without has gone."""

    def can_go(gone: Any, start: int) -> bool:
        nonlocal items
        shorter = items[:start] + items[start + len(gone) :]
        if is_taken := takes(shorter):
            items = shorter
        return is_taken

    _cut(items, can_go, finest)
    return items


def _toward_zero(value: int, takes: Callable[[int], bool]) -> None:
    """Find the least size that fails, as if all larger ones did."""
    sign, low, high = (1 if value > 0 else -1), 0, abs(value)
    if takes(sign):
        return
    # Most numbers matter exactly, and this one call shows it.
    if high > 1 and takes(sign * (high - 1)):
        high -= 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if takes(sign * middle) else (middle, high)
