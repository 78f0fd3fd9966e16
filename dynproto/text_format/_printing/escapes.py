"""The old home of `_support.quoting`, for the command."""

from dynproto._support.quoting import BYTE_ESCAPES, escape_bytes, escape_text

__all__ = ["BYTE_ESCAPES", "escape_bytes", "escape_text"]
