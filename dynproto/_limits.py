"""The limits on a message's size and depth, shared by every format."""

import sys
from _thread import RLock
from collections.abc import Callable
from operator import index
from typing import TypeVar

MAX_MESSAGE_SIZE = 2**31 - 1
DEFAULT_DEPTH = 100
# The native codecs recurse on the C stack, so no caller may raise the depth limit past this.
DEPTH_CEILING = 1000
_FRAMES_PER_LEVEL = 10

_Result = TypeVar("_Result")
_headroom_lock = RLock()


def depth_limit(max_recursion_depth: int) -> int:
    """Return the limit in force for a caller's `max_recursion_depth`."""
    limit = index(max_recursion_depth)
    if limit < 0:
        raise ValueError(f"max_recursion_depth must not be negative, got {limit}")
    return min(limit, DEPTH_CEILING)


def too_deep(limit: int) -> str:
    """Word the refusal of nesting past `limit`."""
    if limit >= DEPTH_CEILING:
        return f"nesting depth exceeds {limit} levels, the most that max_recursion_depth allows"
    return f"nesting depth exceeds {limit} levels; raise max_recursion_depth to allow more"


def with_headroom(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Call a function that bounds its own depth, however little Python stack is left.

    It is called a second time if it runs out, so it must be safe to repeat.
    """
    try:
        return function(*arguments)
    except RecursionError:
        pass
    with _headroom_lock:
        usual = sys.getrecursionlimit()
        sys.setrecursionlimit(usual + DEPTH_CEILING * _FRAMES_PER_LEVEL)
        try:
            return function(*arguments)
        finally:
            sys.setrecursionlimit(usual)
