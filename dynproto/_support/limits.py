"""The limits on a message's size and depth, shared by every format."""

import sys
from _thread import allocate_lock
from collections.abc import Callable
from operator import index
from typing import TypeVar

MAX_MESSAGE_SIZE = 2**31 - 1
DEFAULT_DEPTH = 100
# The native codecs recurse on the C stack, so no caller may raise the depth limit past this.
DEPTH_CEILING = 1000
_FRAMES_PER_LEVEL = 10

OUT_OF_STACK = "nesting is too deep for the stack that this thread has left"

_Result = TypeVar("_Result")


def depth_limit(max_recursion_depth: int) -> int:
    """Return the limit in force for a caller's `max_recursion_depth`."""
    limit = index(max_recursion_depth)
    if limit < 0:
        raise ValueError(f"max_recursion_depth must not be negative, got {limit}")
    return min(limit, DEPTH_CEILING)


def too_deep_parts(limit: int) -> tuple[str, str]:
    """Return the reason and the hint, which may be empty, for nesting past `limit`."""
    if limit >= DEPTH_CEILING:
        return f"nesting depth exceeds {limit} levels, the most that max_recursion_depth allows", ""
    return f"nesting depth exceeds {limit} levels", "raise max_recursion_depth to allow more"


def too_deep(limit: int) -> str:
    """Word the refusal of nesting past `limit`."""
    return "; ".join(filter(None, too_deep_parts(limit)))


class _Headroom:
    """Raises Python's recursion limit for as long as any thread is inside."""

    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._inside = 0
        self._usual_limit = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._usual_limit = sys.getrecursionlimit()
                sys.setrecursionlimit(self._usual_limit + DEPTH_CEILING * _FRAMES_PER_LEVEL)
            self._inside += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                sys.setrecursionlimit(self._usual_limit)


headroom = _Headroom()


def with_headroom(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Call a function that bounds its own depth, however little Python stack is left.

    It is called a second time if it runs out, so it must be safe to repeat.
    """
    try:
        return function(*arguments)
    except RecursionError:
        pass
    with headroom:
        return function(*arguments)
