"""Between serialized messages and Arrow's tables. It needs the `arrow` extra."""

from dynproto.arrow._decoding import decode, read, schema

__all__ = ["decode", "read", "schema"]
