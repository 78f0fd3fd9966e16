"""What a target did with one input, besides its answer."""

from typing import Any, Literal, NamedTuple, TypeAlias

Relation: TypeAlias = Literal["equal", "order", "list", "prefix", "suffix", "part", "pattern"]
# A number for the place and occasion, the relation that was tested, two plain values, and the name
# of the field that was read last. For the last four relations, the second value was looked for in
# the first. "list" only says that the field, which is repeated, was read.
Comparison: TypeAlias = tuple[int, Relation, Any, Any, str]

_MOST_EXACT = 4


class Trace(NamedTuple):
    """`features` stand for the branches taken. `lines` are those new to the process, by file."""

    features: frozenset[int]
    comparisons: tuple[Comparison, ...] = ()
    lines: tuple[tuple[str, int], ...] = ()


def feature(branch: int, hits: int) -> int:
    """Going round a loop is news only when the count has about doubled."""
    return branch << 4 | (hits if hits <= _MOST_EXACT else 2 + hits.bit_length())


def branch_of(feature: int) -> int:
    return feature >> 4
