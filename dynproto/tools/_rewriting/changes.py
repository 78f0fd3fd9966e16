"""What differs between two messages, one level at a time."""

from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Sequence
from operator import attrgetter
from struct import Struct
from typing import Any, NamedTuple, TypeAlias

from attrs import frozen

from dynproto import DynamicMessage, FieldDescriptor, UnknownFieldSet, wire
from dynproto._support.limits import DEPTH_CEILING
from dynproto.tools._diff.alignment import common_ends, gaps, match_equal, match_similar
from dynproto.tools._messages import serialize
from dynproto.tools._types import value_field

# The parts of an element, each with the name or number of its field.
Parts: TypeAlias = Callable[[Any], Collection[tuple[Hashable, Hashable]]]

_bits = Struct("d").pack
_FLOATS = (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE)


class Change(NamedTuple):
    """A field's two values. None is for one that is not set, or an empty list or map."""

    field: FieldDescriptor
    old: Any
    new: Any


class Addition(NamedTuple):
    """New element `new` goes after old element `after`, or first for -1. It may have been moved."""

    after: int
    new: int
    moved_from: int | None


class Pairing(NamedTuple):
    """How one list becomes another, by indexes."""

    changed: list[tuple[int, int]]
    removed: list[int]
    added: list[Addition]


@frozen(kw_only=True)
class Intent:
    """What two messages do not show of the edit between them.

    `deleted` has the indexes that went from a list, by its field and its length before.
    """

    write_zeros: bool
    ignore_unknown: bool
    deleted: dict[tuple[FieldDescriptor, int], set[Any]]

    def pair(self, field: FieldDescriptor, old: Sequence[Any], new: Sequence[Any]) -> Pairing:
        return self.deletion(field, old, new) or pair_elements(field, old, new)

    def deletion(self, field: Any, old: Sequence[Any], new: Sequence[Any]) -> Pairing | None:
        gone = self.deleted.get((field, len(old)))
        if gone and [each for index, each in enumerate(old) if index not in gone] == list(new):
            return Pairing([], sorted(gone), [])
        return None


def changed_fields(old: DynamicMessage, new: DynamicMessage) -> list[Change]:
    before, after = dict(old.ListFields()), dict(new.ListFields())
    fields = sorted(before.keys() | after.keys(), key=attrgetter("number"))
    changes = (Change(field, before.get(field), after.get(field)) for field in fields)
    return [each for each in changes if not _is_same_field(*each)]


def is_same(old: Any, new: Any) -> bool:
    """Compare single values. Floats are the same if their bits are."""
    return _bits(old) == _bits(new) if isinstance(old, float) else bool(old == new)


def _is_same_field(field: FieldDescriptor, old: Any, new: Any) -> bool:
    if old is None or new is None:
        return False
    if not field.is_repeated:
        return is_same(old, new)
    if len(old) != len(new):
        return False
    if value_field(field).type not in _FLOATS:
        return bool(old == new)
    if field.is_map:
        return all(key in new and is_same(value, new[key]) for key, value in old.items())
    return all(map(is_same, old, new))


def unknown_records(message: DynamicMessage) -> list[bytes]:
    if not len(UnknownFieldSet(message)):
        return []
    rest = type(message)()
    rest.CopyFrom(message)
    for field, _ in message.ListFields():
        rest.ClearField(field)
    return [record for _, record in _records(serialize(rest))]


def _records(data: bytes) -> list[tuple[int, bytes]]:
    records = wire.read_records(data, max_depth=DEPTH_CEILING)
    return [(each.number, data[each.start : each.end]) for each in records]


def pair_elements(field: FieldDescriptor, old: Sequence[Any], new: Sequence[Any]) -> Pairing:
    if field.message_type is not None:
        return pair_up(old, new, lambda each: serialize(each, deterministic=True), _records)
    if field.type in _FLOATS:
        return pair_up(list(map(_bits, old)), list(map(_bits, new)))
    return pair_up(old, new)


def pair_up(
    old: Sequence[Any],
    new: Sequence[Any],
    key: Callable[[Any], Hashable] | None = None,
    parts: Parts | None = None,
) -> Pairing:
    """Match the elements of two lists. `key` makes one hashable, and `parts` splits that key."""
    head, tail = common_ends(old, new)
    left, right = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(left) == len(right) == 1:
        return Pairing([(head, head)], [], [])
    if key is not None:
        left, right = list(map(key, left)), list(map(key, right))
    pairs, moves = _correspondence(left, right, parts)
    pairing = Pairing([(head + i, head + j) for i, j in pairs if left[i] != right[j]], [], [])
    for rows, columns in gaps(pairs, range(len(left)), range(len(right))):
        pairing.removed.extend(head + i for i in rows)
        pairing.added.extend(
            Addition(head + rows.stop - 1, head + j, head + moves[j] if j in moves else None)
            for j in columns
        )
    return pairing


def _correspondence(
    left: Sequence[Any], right: Sequence[Any], parts: Parts | None
) -> tuple[list[tuple[int, int]], dict[int, int]]:
    """Return the pairs that keep their order, and for each moved element where it was."""
    if len(left) > len(right) and (kept := _places_in(left, right)) is not None:
        return [(i, j) for j, i in enumerate(kept)], {}
    pairs = match_equal(left, right, None)
    unmatched = list(gaps(pairs, range(len(left)), range(len(right))))
    if _was_set_in_place(left, right, unmatched, parts):
        return [(i, i) for i in range(len(left))], {}
    places: dict[Hashable, deque[int]] = defaultdict(deque)
    for rows, _ in unmatched:
        for i in rows:
            places[left[i]].append(i)
    moves = {
        j: places[right[j]].popleft()
        for _, columns in unmatched
        for j in columns
        if places.get(right[j])
    }
    moved = set(moves.values())
    for rows, columns in unmatched:
        ours, theirs = [i for i in rows if i not in moved], [j for j in columns if j not in moves]
        if parts is None:
            pairs += zip(ours, theirs, strict=False)
        elif ours and theirs:
            sides = [parts(left[i]) for i in ours], [parts(right[j]) for j in theirs]
            similar = match_similar(
                range(len(ours)), range(len(theirs)), sides[0].__getitem__, sides[1].__getitem__
            )
            pairs += [(ours[i], theirs[j]) for i, j in similar]
    return sorted(pairs), moves


def _places_in(longer: Sequence[Any], shorter: Sequence[Any]) -> list[int] | None:
    """Return where the elements are, if the one list is the other with some left out."""
    places: list[int] = []
    for index, each in enumerate(longer):
        if len(places) < len(shorter) and each == shorter[len(places)]:
            places.append(index)
    return places if len(places) == len(shorter) else None


def _was_set_in_place(
    left: Sequence[Any],
    right: Sequence[Any],
    unmatched: list[tuple[range, range]],
    parts: Parts | None,
) -> bool:
    """A value that is set may equal a neighbour by chance, and should not be taken for it."""
    if len(left) != len(right) or Counter(left) == Counter(right):
        return False
    unequal = [(ours, theirs) for ours, theirs in zip(left, right, strict=True) if ours != theirs]
    if len(unequal) > sum(max(len(rows), len(columns)) for rows, columns in unmatched):
        return False
    return parts is None or all(
        len({name for name, _ in {*parts(ours)} ^ {*parts(theirs)}}) <= 1
        for ours, theirs in unequal
    )


class Order:
    """Where a new item goes: in its order if the others are in theirs, and otherwise last."""

    def __init__(self, ranks: list[Any]) -> None:
        self._ranks = ranks
        self._is_sorted = ranks == sorted(ranks)

    def before(self, rank: Any) -> int:
        """Return the index of the item to follow, or -1."""
        return (bisect_right(self._ranks, rank) if self._is_sorted else len(self._ranks)) - 1
