"""Finding the places that have one type: one inside itself, or one that is used twice."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from dynproto import wire
from dynproto.raw._inference.evidence import Shape, Values

_Pairs: TypeAlias = list[tuple[Shape, Shape]]

_ENOUGH_LIKENESS = 4
_GREAT_LIKENESS = 8
_MOST_RIVALS = 40
_MOST_PAIRS = 2000
_NUMBERS = dict.fromkeys(("bool", "int64", "uint64"), "varint")
_CONTAINERS = ("message", "group", "map")


def reachable(roots: list[Shape]) -> list[Shape]:
    """Return the shapes that the verdicts make types, outermost first."""
    found, seen = list(roots), set(roots)
    for shape in found:
        for _, values in shape.all_values():
            child = _content(values)
            if child is not None and child not in seen:
                seen.add(child)
                found.append(child)
    return found


def _content(values: Values) -> Shape | None:
    return values.child if values.verdict and values.verdict.kind in _CONTAINERS else None


class Merger:
    """Joins the evidence of shapes that agree. The fields then need judging again."""

    def __init__(self, roots: list[Shape]) -> None:
        self._shapes = reachable(roots)
        self._rank = {shape: rank for rank, shape in enumerate(self._shapes)}
        self._merged: dict[Shape, Shape] = {}
        # Groups and map entries are declared where they are used, and payloads have their names.
        self._free = {roots[0]} if roots[0].known is None else set()
        for shape in self._shapes:
            for _, values in shape.all_values():
                if values.child and values.verdict and values.verdict.kind == "message":
                    self._free.add(values.child)

    def merge(self) -> None:
        for shape in self._candidates():
            self._merge_with_ancestor(shape)
        by_first_field: dict[int, list[Shape]] = defaultdict(list)
        for shape in self._candidates():
            rivals = by_first_field[min(shape.fields)]
            alike = (
                each for each in map(self._find, rivals[-_MOST_RIVALS:]) if _are_alike(each, shape)
            )
            if not any(self._unify(each, shape) for each in alike):
                rivals.append(shape)
        for shape in self._shapes:
            for _, values in shape.all_values():
                values.child = values.child and self._find(values.child)

    def _candidates(self) -> Iterator[Shape]:
        for shape in self._shapes:
            if shape in self._free and shape.fields and shape not in self._merged:
                yield shape

    def _find(self, shape: Shape) -> Shape:
        while shape in self._merged:
            shape = self._merged[shape]
        return shape

    def _merge_with_ancestor(self, shape: Shape) -> None:
        steps = [shape.step]
        for above in shape.ancestors():
            ancestor = self._find(above)
            if (
                above in self._free
                and _recurs(ancestor, shape, steps)
                and self._unify(ancestor, shape)
            ):
                return
            steps.insert(0, above.step)

    def _unify(self, first: Shape, second: Shape) -> bool:
        pairs = self._pairs_to_join(first, second)
        for ours, theirs in pairs or ():
            ours, theirs = sorted(map(self._find, (ours, theirs)), key=self._order)
            if ours is not theirs:
                self._merged[theirs] = ours
                _join(ours, theirs)
        return pairs is not None

    def _order(self, shape: Shape) -> int:
        return self._rank.get(shape, len(self._rank))

    def _pairs_to_join(self, first: Shape, second: Shape) -> _Pairs | None:
        """Try the merger out, with all that it entails. None means that two fields disagree."""
        trial: dict[Shape, Shape] = {}
        fields: dict[Shape, dict[int, dict[int, Values]]] = {}
        is_sure = _likeness(first, second) >= _GREAT_LIKENESS
        pairs, joined = [(first, second)], []
        for pair in pairs:
            ours, theirs = (_follow(trial, self._find(each)) for each in pair)
            if ours is theirs:
                continue
            if len(pairs) > _MOST_PAIRS:
                return None
            trial[theirs] = ours
            joined.append((ours, theirs))
            together = fields.setdefault(ours, dict(ours.fields))
            for number, field in fields.get(theirs, theirs.fields).items():
                if together.setdefault(number, field) is field:
                    continue
                if len(field) > 1 or field.keys() != together[number].keys():
                    return None
                (left,), (right,) = together[number].values(), field.values()
                if not _agree(left, right, is_sure=is_sure):
                    return None
                if (
                    left.child
                    and right.child
                    and all(_content(each) or _is_blank(each) for each in (left, right))
                ):
                    pairs.append((left.child, right.child))
                if _is_blank(left):
                    together[number] = field
        return joined


def _follow(links: dict[Shape, Shape], shape: Shape) -> Shape:
    while shape in links:
        shape = links[shape]
    return shape


def _is_blank(values: Values) -> bool:
    return values.wire_type == wire.LENGTH_DELIMITED and not values.size


def _kind(values: Values) -> tuple[str, bool]:
    assert values.verdict is not None
    return _NUMBERS.get(values.verdict.kind, values.verdict.kind), values.verdict.is_packed


def _agree(left: Values, right: Values, *, is_sure: bool) -> bool:
    """`is_sure` lets text be the bytes that the same field has elsewhere."""
    kinds = {_kind(each) for each in (left, right) if not _is_blank(each)}
    if _is_blank(left) or _is_blank(right):
        return kinds <= {("string", False), ("bytes", False), ("message", False)}
    if is_sure and kinds == {("string", False), ("bytes", False)}:
        return True
    # A map that had one entry each time was judged a message.
    is_lone_entry = any(_kind(each)[0] == "message" and each.most == 1 for each in (left, right))
    return len(kinds) == 1 or (kinds == {("map", False), ("message", False)} and is_lone_entry)


def _join(ours: Shape, theirs: Shape) -> None:
    ours.instances += theirs.instances
    ours.inexact += theirs.inexact
    ours.is_any &= theirs.is_any
    ours.weight = max(ours.weight, theirs.weight)
    for number, values in theirs.all_values():
        own = ours.fields.setdefault(number, {}).setdefault(values.wire_type, values)
        if own is not values:
            if _is_blank(own):
                own.verdict, own.child = values.verdict, values.child
            own.join(values)
            if _content(own) is None and own.size:
                own.child = None


def _likeness(first: Shape, second: Shape) -> int:
    """Weigh the fields that both have. Small numbers in the first few fields are in every type."""
    return sum(
        1 + (wire.VARINT not in first.fields[number]) + (number > 5)
        for number in first.fields.keys() & second.fields.keys()
    )


def _are_alike(first: Shape, second: Shape) -> bool:
    shared = first.fields.keys() & second.fields.keys()
    sizes = len(first.fields), len(second.fields)
    is_close = 4 * len(shared) >= 3 * (sum(sizes) - len(shared)) or len(shared) == min(sizes) > 3
    return first is not second and is_close and _likeness(first, second) >= _ENOUGH_LIKENESS


def _recurs(ancestor: Shape, shape: Shape, steps: list[int]) -> bool:
    """`steps` are the field numbers that lead from the ancestor to the shape."""
    step = steps[0]
    shared = ancestor.fields.keys() & shape.fields.keys()
    if ancestor is shape:
        return False
    if step not in shape.fields:
        is_leaf = shape.fields.keys() == ancestor.fields.keys() - {step}
        return is_leaf and _likeness(ancestor, shape) >= _ENOUGH_LIKENESS - 1
    if len(shared) > 1:
        return 2 * len(shared) >= len(shape.fields)
    # With nothing but the link to go by, it takes a longer chain.
    inner: Shape | None = shape
    for number in steps:
        inner = inner and next((each.child for each in inner.fields.get(number, {}).values()), None)
    return inner is not None and step in inner.fields
