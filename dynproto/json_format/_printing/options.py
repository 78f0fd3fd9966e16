"""How JSON is to be written."""

from typing import Any


class JsonOptions:
    """The options of `MessageToDict`. With `as_python`, the result is that of `tools.to_python`.

    Keywords would take a sixth of the time of printing a small message, so it has positions too.
    """

    def __init__(
        self,
        limit: int,
        pool: Any = None,
        proto_names: bool = False,
        enum_numbers: bool = False,
        without_presence: bool = False,
        unquote_int64: bool = False,
        float_precision: int | None = None,
        keeps_unknown: bool = False,
        as_python: bool = False,
    ) -> None:
        self.limit = limit
        self.pool = pool
        self.proto_names = proto_names
        self.enum_numbers = enum_numbers
        self.without_presence = without_presence
        self.unquote_int64 = unquote_int64
        self.float_precision = float_precision
        self.keeps_unknown = keeps_unknown
        self.as_python = as_python
