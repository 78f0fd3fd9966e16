"""Matching the elements of two lists, in time close to linear.

Myers' algorithm gives the fewest edits but is quadratic in their number, so it runs only a few
edits ahead. Lists further apart are first cut at values that occur once in each.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

Pair: TypeAlias = tuple[int, int]
Features: TypeAlias = Callable[[int], Collection[Hashable]]
# A row and column reached, the number of matches just before them, and the point before those.
_Point: TypeAlias = tuple[int, int, int, "_Point | None"]

_EXACT_EDITS = 200
_EDITS_AHEAD = 24
# Where no single value is unique, as in a tensor of small integers, a run of them often is.
_ANCHOR_WIDTHS = (1, 24)
_LARGEST_TABLE = 400
# Enough to pair elements that share nothing, too little to outweigh any that share something.
_PAIRING_BONUS = 1e-6


def match_equal(
    left: Sequence[object], right: Sequence[object], shape: Callable[[Any], Hashable] | None
) -> list[Pair]:
    """Return the indexes of elements that correspond, increasing on both sides.

    Elements are compared with `==`. If they are not hashable, `shape` gives a hashable part
    that equal ones share, and a pair may then be equal only in that.
    """
    head, tail = common_ends(left, right)
    rows, columns = range(head, len(left) - tail), range(head, len(right) - tail)
    middle = _match_middle(left, right, rows, columns, shape)
    in_place = [(i, i) for i in range(head, min(rows.stop, columns.stop)) if left[i] == right[i]]
    # Values overwritten where they stand often equal a neighbour by chance.
    if _edit_count(in_place, rows, columns) < _edit_count(middle, rows, columns):
        middle = in_place
    ending = zip(range(rows.stop, len(left)), range(columns.stop, len(right)), strict=True)
    return [*((i, i) for i in range(head)), *middle, *ending]


def gaps(pairs: Iterable[Pair], rows: range, columns: range) -> Iterator[tuple[range, range]]:
    """Yield the indexes left out before each pair, and after the last, where there are any."""
    row, column = rows.start, columns.start
    for i, j in (*pairs, (rows.stop, columns.stop)):
        if row < i or column < j:
            yield range(row, i), range(column, j)
        row, column = i + 1, j + 1


def common_ends(left: Sequence[object], right: Sequence[object]) -> Pair:
    shorter = min(len(left), len(right))
    head = tail = 0
    while head < shorter and left[head] == right[head]:
        head += 1
    while head + tail < shorter and left[-1 - tail] == right[-1 - tail]:
        tail += 1
    return head, tail


def _edit_count(pairs: list[Pair], rows: range, columns: range) -> int:
    return sum(max(len(removed), len(added)) for removed, added in gaps(pairs, rows, columns))


def _match_middle(
    left: Sequence[object],
    right: Sequence[object],
    rows: range,
    columns: range,
    shape: Callable[[Any], Hashable] | None,
) -> list[Pair]:
    if not rows or not columns:
        return []
    pairs, reached = _search(left, right, rows, columns, _EXACT_EDITS)
    if reached == (rows.stop, columns.stop):
        return pairs
    shapes = [list(map(shape, side)) if shape else side for side in (left, right)]
    pairs = []
    for width in _ANCHOR_WIDTHS:
        for gap in list(gaps(pairs, rows, columns)):
            windows = [_windows(*side, width) for side in zip(shapes, gap, strict=True)]
            pairs += _longest_chain(_unique_matches(*windows))
        pairs.sort()
    for gap in list(gaps(pairs, rows, columns)):
        pairs += _search_in_stages(left, right, *gap)
    return sorted(pairs)


def _windows(values: Sequence[object], span: range, width: int) -> list[tuple[Hashable, int]]:
    if width == 1:
        return [(values[i], i) for i in span]
    codes = [hash(values[i]) for i in span]
    return [(hash(tuple(codes[i : i + width])), span[i]) for i in range(len(span) - width + 1)]


def _unique_matches(
    left: Iterable[tuple[Hashable, int]], right: Iterable[tuple[Hashable, int]]
) -> list[Pair]:
    """Pair the indexes of the values that occur once on each side."""
    sides: list[dict[Hashable, int]] = [{}, {}]
    for places, values in zip(sides, (left, right), strict=True):
        for value, index in values:
            places[value] = -1 if value in places else index
    rows, columns = sides
    return [(i, j) for value, i in rows.items() if i >= 0 and (j := columns.get(value, -1)) >= 0]


def _longest_chain(pairs: list[Pair]) -> list[Pair]:
    """Return the most pairs, out of some with distinct rows, that increase on both sides."""
    pairs = sorted(pairs)
    last_columns: list[int] = []
    lengths = []
    for _, column in pairs:
        length = bisect_left(last_columns, column)
        last_columns[length : length + 1] = [column]
        lengths.append(length)
    chain: list[Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(last_columns) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _search_in_stages(
    left: Sequence[object], right: Sequence[object], rows: range, columns: range
) -> list[Pair]:
    pairs: list[Pair] = []
    stride = 0
    while rows and columns:
        found, (row, column) = _search(left, right, rows, columns, _EDITS_AHEAD)
        if len(found) >= _EDITS_AHEAD or (row, column) == (rows.stop, columns.stop):
            pairs += found
            rows, columns, stride = range(row, rows.stop), range(column, columns.stop), 0
        else:
            # Little but chance is shared here: move on in step, further each time.
            stride += _EDITS_AHEAD
            in_step = zip(rows[:stride], columns[:stride], strict=False)
            pairs += [(i, j) for i, j in in_step if left[i] == right[j]]
            rows, columns = rows[stride:], columns[stride:]
    return pairs


def _search(
    left: Sequence[object], right: Sequence[object], rows: range, columns: range, most_edits: int
) -> tuple[list[Pair], Pair]:
    """Myers' search: return the matches on the way that gets furthest, and where it ends."""
    row_stop, column_stop = rows.stop, columns.stop
    front: dict[int, _Point] = {}
    starts: dict[int, tuple[int, _Point | None]] = {rows.start - columns.start: (rows.start, None)}
    for _ in range(most_edits + 1):
        front = {}
        for diagonal, (first, previous) in starts.items():
            i, j = first, first - diagonal
            while i < row_stop and j < column_stop and left[i] == right[j]:
                i, j = i + 1, j + 1
            front[diagonal] = (i, j, i - first, previous)
            if i == row_stop and j == column_stop:
                return _matches_before(front[diagonal]), (i, j)
        starts = {d + 1: (point[0] + 1, point) for d, point in front.items() if point[0] < row_stop}
        for diagonal, point in front.items():
            if point[1] < column_stop and point[0] > starts.get(diagonal - 1, (-1,))[0]:
                starts[diagonal - 1] = (point[0], point)
    best = max(front.values(), key=lambda point: point[0] + point[1])
    return _matches_before(best), (best[0], best[1])


def _matches_before(point: _Point | None) -> list[Pair]:
    pairs: list[Pair] = []
    while point is not None:
        row, column, count, point = point
        pairs += [(row - back, column - back) for back in range(1, count + 1)]
    return pairs[::-1]


def match_similar(rows: range, columns: range, left: Features, right: Features) -> list[Pair]:
    """Pair unequal elements, in order, with those whose features they most share."""
    if len(rows) * len(columns) <= _LARGEST_TABLE or min(len(rows), len(columns)) == 1:
        return _most_similar(rows, columns, left, right)
    votes = Counter(
        _unique_matches(
            ((feature, i) for i in rows for feature in left(i)),
            ((feature, j) for j in columns for feature in right(j)),
        )
    )
    favourites = dict(pair for pair, _ in reversed(votes.most_common()))
    pairs = _longest_chain(list(favourites.items()))
    for removed, added in list(gaps(pairs, rows, columns)):
        if len(removed) * len(added) <= _LARGEST_TABLE:
            pairs += _most_similar(removed, added, left, right)
        else:
            pairs += zip(removed, added, strict=False)
    return sorted(pairs)


def _most_similar(rows: range, columns: range, left: Features, right: Features) -> list[Pair]:
    if not rows or not columns or len(rows) == len(columns) == 1:
        return list(zip(rows, columns, strict=False))
    # best[i][j] is the greatest total similarity of the elements from i and from j onwards.
    theirs = [set(right(j)) for j in columns]
    best = [[0.0] * (len(columns) + 1) for _ in range(len(rows) + 1)]
    paired = set()
    for i in reversed(range(len(rows))):
        ours = set(left(rows[i]))
        for j in reversed(range(len(columns))):
            similarity = len(ours & theirs[j]) / (len(ours | theirs[j]) or 1)
            together = similarity + _PAIRING_BONUS + best[i + 1][j + 1]
            best[i][j] = max(together, best[i + 1][j], best[i][j + 1])
            if best[i][j] == together:
                paired.add((i, j))
    pairs, i, j = [], 0, 0
    while i < len(rows) and j < len(columns):
        if (i, j) in paired:
            pairs.append((rows[i], columns[j]))
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs
