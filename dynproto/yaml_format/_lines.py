"""Places in a text, as an editor counts them."""

import re
from bisect import bisect_right

_LINE_END = re.compile(r"\r\n?|\n")


class Lines:
    def __init__(self, text: str) -> None:
        self._starts = [0, *(found.end() for found in _LINE_END.finditer(text))]

    def place(self, position: int) -> tuple[int, int]:
        """Return the line and the column, which count from 1."""
        line = bisect_right(self._starts, position)
        return line, position - self._starts[line - 1] + 1
