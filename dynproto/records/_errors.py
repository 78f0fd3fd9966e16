"""What is raised and warned of a stream."""

from typing import Any

from dynproto import DecodeError
from dynproto._support.limits import MAX_MESSAGE_SIZE


class RecordError(DecodeError):
    """A stream is cut off or corrupt, or one of its records is not a message of the type.

    `number` counts records from 1, and is 0 in a file of one message. `offset` counts bytes after
    decompression. In JSON and text, `line` and `column` count from 1. `data` is what there is of
    the record. `likely_framing` names another framing that the stream seems to have. With
    `is_ambiguous`, the stream can be read in two ways, and `guess=True` would take the likelier.
    `file` is the name of the file, if it has one, and `format` how it is stored, if that is known.
    `is_absent` says that the file is sound, but lacks the type that was picked, or the
    `absent_topics`.
    """

    __module__ = "dynproto.records"

    def __init__(
        self,
        reason: str,
        offset: int = 0,
        path: str = "",
        *,
        hint: str = "",
        number: int = 0,
        line: int = 0,
        column: int = 0,
        data: bytes = b"",
    ) -> None:
        super().__init__(reason, offset, path, hint=hint)
        self.number = number
        self.line = line
        self.column = column
        self.data = data
        self.likely_framing: str | None = None
        self.is_ambiguous = False
        self.is_absent = False
        self.absent_topics: list[str] = []
        self.file = ""
        self.format: Any = None

    def __str__(self) -> str:
        place = [f"record {self.number}"] * bool(self.number)
        place += [f"line {self.line}"] * bool(self.line)
        text = ": ".join(filter(None, (self.file, ", ".join(place), super().__str__())))
        return f"{text}; try framing={self.likely_framing!r}" if self.likely_framing else text


class RecordWarning(UserWarning):
    """All of a stream was read, but perhaps not as it was meant."""

    __module__ = "dynproto.records"

    def __init__(self, reason: str, likely_framing: str | None = None, file: str = "") -> None:
        super().__init__(reason, likely_framing, file)
        self.reason, self.file = reason, file
        self.likely_framing = likely_framing

    def __str__(self) -> str:
        advice = f"; try framing={self.likely_framing!r}" if self.likely_framing else ""
        return ": ".join(filter(None, (self.file, self.reason))) + advice


class DamageError(Exception):
    """A fault that is not yet located in a record."""

    def __init__(self, reason: str, data: bytes = b"") -> None:
        super().__init__(reason)
        self.data = data


def too_large(limit: int) -> str:
    if limit < MAX_MESSAGE_SIZE:
        return f"it is larger than the limit of {limit} bytes that was set for a record"
    return "it is larger than 2 GiB, the most that one message can be"
