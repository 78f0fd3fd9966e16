"""The limits on a message's size and depth, shared by every format."""

from operator import index

MAX_MESSAGE_SIZE = 2**31 - 1
DEFAULT_DEPTH = 100
# The native codecs recurse on the C stack, so no caller may raise the depth limit past this.
DEPTH_CEILING = 1000

OUT_OF_STACK = "nesting is too deep for the stack that this thread has left"

# What counts as long on a terminal, and how much of it is shown.
LONG_LIST, LIST_START = 16, 8
LONG_STRING, STRING_START = 256, 32


def depth_limit(max_recursion_depth: int) -> int:
    """Return the limit in force for a caller's `max_recursion_depth`."""
    limit = index(max_recursion_depth)
    if limit < 0:
        raise ValueError(f"max_recursion_depth must not be negative, got {limit}")
    return limit if limit < DEPTH_CEILING else DEPTH_CEILING


def too_deep_parts(limit: int) -> tuple[str, str]:
    """Return the reason and the hint, which may be empty, for nesting past `limit`."""
    if limit >= DEPTH_CEILING:
        return f"nesting depth exceeds {limit} levels, the most that max_recursion_depth allows", ""
    return f"nesting depth exceeds {limit} levels", "raise max_recursion_depth to allow more"


def too_deep(limit: int) -> str:
    """Word the refusal of nesting past `limit`."""
    return "; ".join(filter(None, too_deep_parts(limit)))
