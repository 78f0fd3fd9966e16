"""Turns JSON text into dicts and lists. The native twin does so faster for well-formed text."""

from typing import Any

from dynproto.json_format._parsing.syntax import read_json


def scan(text: str, limit: int) -> Any:
    """Return the one value in `text`, for a parser that allows `limit` levels of messages."""
    return read_json(text, limit)
