"""Replacing spans of bytes or text."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, AnyStr, NamedTuple


class Splice(NamedTuple):
    """`content` takes the place of `original[start:end]`."""

    start: int
    end: int
    content: Any


def in_order(splices: Iterable[Splice]) -> list[Splice]:
    """Insertions at one place keep their order, and come before what is replaced from there."""
    return sorted(splices, key=itemgetter(0, 1))


def spliced(original: AnyStr, splices: Iterable[Splice]) -> AnyStr:
    source: Any = memoryview(original) if isinstance(original, bytes) else original
    pieces: list[Any] = []
    position = 0
    for start, end, content in in_order(splices):
        pieces += source[position:start], content
        position = end
    pieces.append(source[position:])
    return original[:0].join(filter(None, pieces))
