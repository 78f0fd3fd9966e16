"""The tokens of the text format and of .proto files, which differ only in their comments.

A token is a plain string: a name, a number without its sign, a quoted string with its quotes, any
other single character, or "" at the end. Scanning never fails. A string that is not closed gives
its lone quote as a token and such a comment gives "/*", which no grammar accepts.
"""

import re
from typing import NamedTuple

_SPACE = r"[ \t\n\r\v\f]*"
_TOKEN = r"""(
    [A-Za-z_][A-Za-z0-9_]*
  | \.?[0-9][0-9A-Za-z_.]* (?: (?<=[eE])[+-][0-9A-Za-z_.]* )?
  | "[^"\\\n]*+ (?: \\[^\n][^"\\\n]*+ )*+ "
  | '[^'\\\n]*+ (?: \\[^\n][^'\\\n]*+ )*+ '
  | /\* | . | \Z
)"""
_HASH_COMMENT = r"\#[^\n]*"
_SLASH_COMMENT = r"//[^\n]*|/\*.*?\*/"
_FLAGS = re.VERBOSE | re.DOTALL
_NEXT_IN_TEXT = re.compile(f"{_SPACE}(?:{_HASH_COMMENT}{_SPACE})*{_TOKEN}", _FLAGS).match
_NEXT_IN_PROTO = re.compile(f"{_SPACE}(?:(?:{_SLASH_COMMENT}){_SPACE})*{_TOKEN}", _FLAGS).match
_PROTO_COMMENTS = re.compile(_SLASH_COMMENT, _FLAGS).finditer

_LONGEST_SHOWN = 40
_DESCRIPTIONS = {
    "": "the end of the input",
    '"': "a string that is not closed on its line",
    "'": "a string that is not closed on its line",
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

    __slots__ = ("_next", "end", "previous_end", "start", "text", "token")

    def __init__(self, text: str, *, proto_comments: bool = False) -> None:
        self.text = text
        self._next = _NEXT_IN_PROTO if proto_comments else _NEXT_IN_TEXT
        self.token = ""
        self.start = self.end = self.previous_end = 0
        self.seek(1 if text.startswith("\ufeff") else 0)

    def advance(self) -> str:
        """Move to the next token and return the one passed. The end stays the end."""
        passed = self.token
        self.previous_end = self.end
        found = self._next(self.text, self.end)
        assert found is not None
        self.token = found[1]
        self.start, self.end = found.span(1)
        return passed

    def accept(self, token: str) -> bool:
        """Pass the current token if it is `token`."""
        if self.token != token:
            return False
        self.advance()
        return True

    def peek(self) -> str:
        """Return the token after the current one."""
        found = self._next(self.text, self.end)
        assert found is not None
        return found[1]

    def seek(self, offset: int) -> None:
        """Move to the first token at or after `offset`, which is outside any token or comment."""
        self.end = offset
        self.advance()

    def comments(self) -> list[Comment]:
        """Return the .proto comments between the previous token and the current one."""
        return comments_between(self.text, self.previous_end, self.start)


def comments_between(text: str, start: int, end: int) -> list[Comment]:
    """Return the .proto comments in the gap between two neighbouring tokens."""
    return [Comment(found[0], *found.span()) for found in _PROTO_COMMENTS(text, start, end)]


def locate(text: str, offset: int) -> tuple[int, int]:
    """Return the line and column of `offset`, from 1. It costs O(offset), so keep it for errors."""
    line_start = text.rfind("\n", 0, offset) + 1
    if line_start == 0 and offset and text.startswith("\ufeff"):
        line_start = 1
    return text.count("\n", 0, offset) + 1, offset - line_start + 1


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


def describe(token: str) -> str:
    """Word a token for an error message: short, and safe to show on a terminal."""
    if token in _DESCRIPTIONS:
        return _DESCRIPTIONS[token]
    return repr(token if len(token) <= _LONGEST_SHOWN else f"{token[:_LONGEST_SHOWN]}...")
