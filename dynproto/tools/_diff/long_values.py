"""Where two long strings or bytes differ."""

from typing import AnyStr, NamedTuple

_BLOCK = 1 << 16


class Mismatch(NamedTuple):
    """The values are equal before `offset`, and again after `left_end` and `right_end`.

    `differing` is how many bytes or characters differ in place; None if the lengths differ.
    """

    offset: int
    left_end: int
    right_end: int
    differing: int | None


def mismatch(left: AnyStr, right: AnyStr) -> Mismatch | None:
    """Return the stretch in which two strings, or two bytes, differ; None if they are equal."""
    if not (isinstance(left, str | bytes) and type(left) is type(right)):
        raise TypeError(
            f"expected two str or two bytes, got {type(left).__name__} and {type(right).__name__}"
        )
    if left == right:
        return None
    head = _shared_start(left, right)
    tail = _shared_start(left[head:][::-1], right[head:][::-1])
    left_end, right_end = len(left) - tail, len(right) - tail
    if left_end != right_end:
        return Mismatch(head, left_end, right_end, None)
    starts = range(head, left_end, _BLOCK)
    count = sum(_count(left[at : at + _BLOCK], right[at : at + _BLOCK]) for at in starts)
    return Mismatch(head, left_end, right_end, count)


def _shared_start(left: AnyStr, right: AnyStr) -> int:
    """Compare in ever smaller blocks, so that nearly all the work is the interpreter's memcmp."""
    at, limit, size = 0, min(len(left), len(right)), _BLOCK
    while size:
        while at + size <= limit and left[at : at + size] == right[at : at + size]:
            at += size
        size //= 16
    return at


def _count(left: AnyStr, right: AnyStr) -> int:
    if left == right:
        return 0
    if isinstance(left, str):
        return sum(map(str.__ne__, left, right))
    changed = int.from_bytes(left) ^ int.from_bytes(right)
    return len(left) - changed.to_bytes(len(left)).count(0)
