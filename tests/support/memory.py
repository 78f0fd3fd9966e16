"""Measures what a piece of work allocates."""

import tracemalloc
from typing import Any, NamedTuple


class Traced(NamedTuple):
    """`kept` is the bytes that stay allocated while the result is held."""

    result: Any
    kept: int
    peak: int


def traced(work):
    """Every thread counts, even xdist's, so a tight bound takes the least of two tries."""
    tracemalloc.start()
    try:
        return Traced(work(), *tracemalloc.get_traced_memory())
    finally:
        tracemalloc.stop()
