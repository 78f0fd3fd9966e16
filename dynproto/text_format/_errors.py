"""The exceptions of the text format."""

from dynproto._support import errors


class Error(errors.Error):
    """Base of the text format's exceptions."""

    __module__ = "dynproto.text_format"


class ParseError(Error):
    """Text is not a valid message. `line` and `column` count from 1."""

    __module__ = "dynproto.text_format"

    def __init__(self, reason: str, line: int = 0, column: int = 0, *, hint: str = "") -> None:
        super().__init__(reason, line, column)
        self.reason = reason
        self.line = line
        self.column = column
        self.hint = hint

    def __str__(self) -> str:
        text = f"{self.reason}; {self.hint}" if self.hint else self.reason
        return f"{self.line}:{self.column}: {text}" if self.line else text

    def GetLine(self) -> int:
        return self.line

    def GetColumn(self) -> int:
        return self.column
