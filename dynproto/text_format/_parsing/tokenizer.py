"""The tokens of the text format and of .proto files, which differ only in their comments.

A token is a plain string: a name, a number without its sign, a quoted string with its quotes, any
other single character, or "" at the end. Scanning never fails. A string that is not closed gives
its lone quote as a token and such a comment gives "/*", which no grammar accepts.
"""

import re
from typing import NamedTuple

_PROTO_COMMENTS = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL).finditer
_DESCRIPTIONS = {
    "": "the end of the input",
    '"': "a string that is not closed on its line",
    "'": "a string that is not closed on its line",
    "\0": "a NUL character (if this is UTF-16, save it as UTF-8)",
    "\xa0": "a non-breaking space (use a plain one)",
    "/*": "a /* comment that is never closed",
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "a curly quote (use a straight one)"),
}


class Comment(NamedTuple):
    """A .proto comment with its markers. A `//` comment stops before its newline."""

    text: str
    start: int
    end: int


class Tokenizer:
    """A cursor over tokens. The current one is `token`, which is `text[start:end]`.

    `previous_end` is where the token before it ends. A leading byte-order mark is skipped.
    With `proto_comments`, comments are `//` and `/* */`; otherwise they start with `#`.
    """

    def __init__(self, text: str, *, proto_comments: bool = False) -> None:
        self.text = text
        self._proto_comments = proto_comments
        self._newline = "\n" if proto_comments else _newline_of(text)
        self.token = ""
        self.start = self.end = self.previous_end = 0
        self.seek(1 if text.startswith("\ufeff") else 0)

    def advance(self) -> str:
        """Move to the next token and return the one passed. The end stays the end."""
        passed = self.token
        self.previous_end = self.end
        self.start = self._skip_blanks(self.end)
        self.end = self._token_end(self.start)
        self.token = self.text[self.start : self.end]
        return passed

    def accept(self, token: str) -> bool:
        """Pass the current token if it is `token`."""
        if self.token != token:
            return False
        self.advance()
        return True

    def peek(self) -> str:
        """Return the token after the current one."""
        start = self._skip_blanks(self.end)
        return self.text[start : self._token_end(start)]

    def seek(self, offset: int) -> None:
        """Move to the first token at or after `offset`, which is outside any token or comment."""
        self.end = offset
        self.advance()

    def comments(self) -> list[Comment]:
        """Return the .proto comments between the previous token and the current one."""
        return comments_between(self.text, self.previous_end, self.start)

    # The character sets below are written in place, since only then do they compile to a switch.

    def _skip_blanks(self, position: int) -> int:
        text = self.text
        size = len(text)
        while position < size:
            letter = text[position]
            if letter in " \n\t\r\v\f":
                position += 1
            elif letter in "#/":
                end = self._comment_end(position)
                if end == position:
                    break
                position = end
            else:
                break
        return position

    def _comment_end(self, start: int) -> int:
        """Return the end of the comment at `start`, or `start` if there is no whole one."""
        text = self.text
        if text.startswith("//" if self._proto_comments else "#", start):
            end = text.find(self._newline, start)
            return len(text) if end < 0 else end
        if self._proto_comments and text.startswith("/*", start):
            end = text.find("*/", start + 2)
            return start if end < 0 else end + 2
        return start

    def _token_end(self, start: int) -> int:
        text = self.text
        size = len(text)
        if start >= size:
            return start
        first = text[start]
        end = start + 1
        if first in "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ":
            while end < size:
                letter = text[end]
                if letter not in "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789":
                    break
                end += 1
            return end
        if first in "\"'":
            return self._string_end(start)
        if first in "0123456789" or (first == "." and end < size and text[end] in "0123456789"):
            return self._number_end(end)
        if first == "/" and self._proto_comments and text.startswith("*", end):
            return end + 1
        return end

    def _number_end(self, end: int) -> int:
        """Take in trailing letters too, so that `1x` is one bad number and not two good tokens."""
        text = self.text
        size = len(text)
        while end < size:
            letter = text[end]
            if letter in "0123456789.abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ":
                end += 1
                continue
            if letter not in "+-" or text[end - 1] not in "eE":
                break
            end += 1
        return end

    def _string_end(self, start: int) -> int:
        text = self.text
        quote = text[start : start + 1]
        searched = start + 1
        while True:
            closing = text.find(quote, searched)
            if closing < 0 or text.find("\n", searched, closing) >= 0:
                return start + 1
            run_start = closing
            while text[run_start - 1] == "\\":
                run_start -= 1
            if (closing - run_start) % 2 == 0:
                return closing + 1
            searched = closing + 1


def _newline_of(text: str) -> str:
    """Where lines end in a lone CR, the first comment must not swallow the rest of the file."""
    return "\n" if "\n" in text else "\r"


def comments_between(text: str, start: int, end: int) -> list[Comment]:
    """Return the .proto comments in the gap between two neighbouring tokens."""
    return [Comment(found[0], *found.span()) for found in _PROTO_COMMENTS(text, start, end)]


def locate(text: str, offset: int) -> tuple[int, int]:
    """Return the line and column of `offset`, from 1. It costs O(offset), so keep it for errors."""
    newline = _newline_of(text)
    line_start = text.rfind(newline, 0, offset) + 1
    if line_start == 0 and offset and text.startswith("\ufeff"):
        line_start = 1
    return text.count(newline, 0, offset) + 1, offset - line_start + 1


def source_line(text: str, offset: int) -> str:
    """Return the line that holds `offset`, without its line ending."""
    end = text.find("\n", offset)
    line = text[text.rfind("\n", 0, offset) + 1 : len(text) if end < 0 else end]
    return line.removesuffix("\r").removeprefix("\ufeff")


def is_name(token: str) -> bool:
    return token.isidentifier() and token.isascii()


def is_number(token: str) -> bool:
    """Say whether a token starts as a number does; it may still be malformed."""
    return "0" <= token[:1] <= "9" or (token[:1] == "." and len(token) > 1)


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "\"'"


def describe(token: str, *, longest: int = 60) -> str:
    """Word a token for an error message: short, and safe to show on a terminal."""
    if token in _DESCRIPTIONS:
        return _DESCRIPTIONS[token]
    return repr(token if len(token) <= longest else f"{token[:longest]}...")
