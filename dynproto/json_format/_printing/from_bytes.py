"""The native engine writes JSON from a message's bytes, and builds no message on the way.

Each function returns None for what is left to `from_values`, as everything is on this engine.
"""

from typing import Any

from dynproto.json_format._printing.options import JsonOptions


def text_from_bytes(
    message: Any, options: JsonOptions, indent: str | None, ensure_ascii: bool
) -> str | None:
    return None


def dicts_from_bytes(message: Any, options: JsonOptions) -> list[Any] | None:
    """The result is alone in a list, since it may itself be None."""
    return None


def sorted_text(value: Any, indent: str | None, ensure_ascii: bool) -> str | None:
    """Write dicts and lists, with their keys in order."""
    return None
