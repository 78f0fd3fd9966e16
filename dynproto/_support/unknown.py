"""The `unknown` option, which says what a conversion does with fields that the schema lacks."""

from typing import Literal

# The key of JSON, and the column of a table, that carries them.
UNKNOWN_KEY = "(unknown)"

OnWriting = Literal["keep", "drop"]
OnReading = Literal["refuse", "keep", "drop"]


def keeps_unknown(unknown: OnWriting) -> bool:
    if unknown not in ("keep", "drop"):
        raise ValueError(f"unknown must be 'keep' or 'drop', not {unknown!r}")
    return unknown == "keep"


def check_on_reading(unknown: OnReading) -> OnReading:
    if unknown not in ("refuse", "keep", "drop"):
        raise ValueError(f"unknown must be 'refuse', 'keep' or 'drop', not {unknown!r}")
    return unknown
