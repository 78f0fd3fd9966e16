"""The native twin writes from a message's bytes, and builds no message on the way."""

from typing import Any


def write_directly(message: Any) -> str | None:
    """Return what `write_by_levels` would, or None if the engine has no faster way."""
    return None
