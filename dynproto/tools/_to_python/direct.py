"""The native twin converts a message's bytes, and builds no message on the way."""

from typing import Any


def convert_directly(message: Any, enum_names: bool) -> dict[str, Any] | None:
    """Return what `convert_by_levels` would, or None if the engine has no faster way."""
    return None
