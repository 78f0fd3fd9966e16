"""The exception for text that cannot be read."""

from dynproto._support.errors import Error


class ParseError(Error):
    """Text is not a valid message. `line` and `column` count from 1."""

    __module__ = "dynproto.text_format"

    def __init__(self, reason: str, line: int = 0, column: int = 0) -> None:
        super().__init__(reason, line, column)
        self.reason = reason
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.reason}" if self.line else self.reason

    def GetLine(self) -> int:
        return self.line

    def GetColumn(self) -> int:
        return self.column
