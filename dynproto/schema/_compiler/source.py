"""The text of a .proto file, and errors that point into it."""

import re
from bisect import bisect_right
from functools import cached_property

from dynproto._support.errors import SchemaError
from dynproto.descriptor._fault import printable, shortened

_SHOWN_AROUND_COLUMN = 100


class Source:
    def __init__(self, name: str, content: str | bytes) -> None:
        self.name = name
        # As in protoc, comments and string literals may hold any bytes.
        text = content if isinstance(content, str) else content.decode("utf-8", "surrogateescape")
        line_end = "\r\n" if "\n" in text else "\r"
        self.text = text.removeprefix("\ufeff").replace(line_end, "\n")

    def locate(self, offset: int) -> tuple[int, int]:
        """Return the line and column, counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line_at(self, offset: int) -> str:
        """Return the line, or the part of a long one around `offset`, safe for a terminal."""
        start = max(offset - self.locate(offset)[1] + 1, offset - _SHOWN_AROUND_COLUMN)
        line = self.text[start : offset + _SHOWN_AROUND_COLUMN].partition("\n")[0]
        return "".join(each if each.isprintable() or each == "\t" else "\ufffd" for each in line)

    def error(self, reason: str, offset: int, element: str = "", hint: str = "") -> SchemaError:
        line, column = self.locate(offset)
        return SchemaError(
            shortened(reason),
            file=printable(self.name),
            element=printable(element),
            line=line,
            column=column,
            source_line=self.line_at(offset),
            hint=shortened(hint),
        )

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]
