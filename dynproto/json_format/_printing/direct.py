"""The native twin writes JSON from a message's bytes, and builds no message on the way.

Each function returns what `by_levels` would, or NotImplemented if the engine has no faster way.
The options are a tuple in the order of `rules.Options`.
"""

from typing import Any


def direct_text(
    message: Any, options: tuple[Any, ...], indent: str | None, ensure_ascii: bool
) -> Any:
    return NotImplemented


def direct_value(message: Any, options: tuple[Any, ...]) -> Any:
    return NotImplemented


def sorted_text(value: Any, indent: str | None, ensure_ascii: bool) -> Any:
    """Write what `direct_value` returned, with its keys in order."""
    return NotImplemented
