"""The exceptions raised for bad data. Each carries its location as attributes."""

from collections.abc import Sequence


class Error(Exception):
    """Base of every exception that dynproto raises for bad data or a bad schema."""

    __module__ = "dynproto"


class DecodeError(Error):
    """Bytes are not a valid message. `offset` is where the faulty record starts."""

    __module__ = "dynproto"

    def __init__(self, reason: str, offset: int = 0, path: str = "") -> None:
        super().__init__(reason, offset, path)
        self.reason = reason
        self.offset = offset
        self.path = path

    def __str__(self) -> str:
        inside = f" in {self.path}" if self.path else ""
        return f"{self.reason} (at byte {self.offset}{inside})"


class EncodeError(Error):
    """A message cannot be written. `missing` holds the paths of its unset required fields."""

    __module__ = "dynproto"

    def __init__(self, reason: str, missing: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.missing = list(missing)


class SchemaError(Error):
    """A schema is malformed or invalid. `line` and `column` count from 1; 0 means no source."""

    __module__ = "dynproto"

    def __init__(
        self,
        reason: str,
        *,
        file: str = "",
        element: str = "",
        line: int = 0,
        column: int = 0,
        source_line: str = "",
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.file = file
        self.element = element
        self.line = line
        self.column = column
        self.source_line = source_line

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        headline = ": ".join(part for part in (place, self.element, self.reason) if part)
        return f"{headline}\n  {self.source_line}" if self.source_line else headline
