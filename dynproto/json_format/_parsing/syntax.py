"""Reads JSON text into dicts and lists, and words every syntax error.

`json.loads` will not do: it has no depth limit, takes NaN, repeated keys and lone surrogates,
and rounds large numbers before their field's type is known.
"""

import re
from json import JSONDecodeError
from json.decoder import scanstring  # type: ignore[attr-defined]
from math import isinf
from typing import Any

from dynproto._support.limits import too_deep
from dynproto.json_format._errors import ParseError, describe

_LONGEST_INTEGER = len(str(-(2**63)))
# A point and 15 digits, which a double always tells apart from a whole number.
_LONGEST_EXACT_REAL = 16
_TOKEN = re.compile(
    r"""[ \t\r\n]*+(?:
        (?P<mark>[{}\[\]:,"])
      | (?P<integer>-?(?:0|[1-9][0-9]*+))(?![\w.+-])
      | (?P<real>-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?)(?![\w.+-])
      | (?P<word>true|false|null)\b
      | (?P<other>[\w.+-]{1,61}|.|\Z)
    )""",
    re.VERBOSE | re.DOTALL,
)
_WORDS = {"true": True, "false": False, "null": None}
_HINTS = {
    "'": "JSON strings take double quotes",
    "\u201c": "JSON strings take straight double quotes",
    "/": "JSON has no comments",
    "#": "JSON has no comments",
    "\0": "the text looks like UTF-16, and JSON must be UTF-8",
    "NaN": "write it in double quotes",
    "Infinity": "write it in double quotes",
    "-Infinity": "write it in double quotes",
    "True": "JSON spells it true",
    "False": "JSON spells it false",
    "None": "JSON spells it null",
}

LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class WrittenNumber(float):
    """A number that looks whole or infinite once rounded, with the digits that it really had."""

    __slots__ = ("text",)
    text: str

    def __str__(self) -> str:
        return self.text


def read_real(text: str) -> float:
    number = float(text)
    is_exact = len(text) <= _LONGEST_EXACT_REAL and "e" not in text.lower()
    if not is_exact and (number.is_integer() or isinf(number)):
        number = WrittenNumber(number)
        number.text = text
    return number


def read_integer(text: str) -> float:
    return int(text) if len(text) <= _LONGEST_INTEGER and text != "-0" else read_real(text)


def deepest_nesting(limit: int) -> int:
    """Return how deep brackets may nest: a message takes an object, and at most one array or map.

    The slack leaves a message just past the limit to the parser, which knows its path.
    """
    return 2 * limit + 2


def decode(source: str | bytes | bytearray | memoryview) -> str:
    """Return the text without its byte-order mark."""
    if isinstance(source, str):
        return str.removeprefix(source, "\ufeff")
    if not isinstance(source, bytes | bytearray | memoryview):
        raise TypeError(f"expected JSON text as str or bytes, got {type(source).__name__}")
    try:
        return str(source, "utf-8-sig")
    except UnicodeDecodeError as error:
        data = error.object
        before = data[: error.start].decode()
        is_utf16 = data[:2] in (b"\xff\xfe", b"\xfe\xff") or 0 in data[:2]
        found = "UTF-16" if is_utf16 else f"the byte 0x{data[error.start]:02x}"
        raise _error_at(before, len(before), f"expected UTF-8 text, got {found}") from None


def read_json(text: str, limit: int) -> Any:
    """Return the one value in `text`, for a parser that allows `limit` levels of messages."""
    return _Reader(text, limit).read()


def _error_at(text: str, position: int, reason: str) -> ParseError:
    line = text.count("\n", 0, position) + 1
    return ParseError(reason, line, position - text.rfind("\n", 0, position))


class _Reader:
    def __init__(self, text: str, limit: int) -> None:
        self._text = text
        self._limit = limit
        self._kind = self._token = ""
        self._end = 0

    def read(self) -> Any:
        self._advance()
        value = self._value(deepest_nesting(self._limit))
        self._advance()
        if self._token:
            raise self._unexpected("the end of the text after the value")
        return value

    def _advance(self) -> None:
        match: Any = _TOKEN.match(self._text, self._end)
        self._kind = match.lastgroup
        self._token = match[self._kind]
        self._end = match.end()

    def _value(self, room: int) -> Any:
        """Read the value that starts at the current token, and stop on its last token."""
        token, kind = self._token, self._kind
        if token == '"':
            return self._string()
        if kind == "integer":
            return read_integer(token)
        if kind == "real":
            return read_real(token)
        if kind == "word":
            return _WORDS[token]
        if token not in ("{", "["):
            raise self._unexpected("a value")
        if not room:
            raise self._error(too_deep(self._limit))
        return self._object(room - 1) if token == "{" else self._array(room - 1)

    def _object(self, room: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        self._advance()
        while self._token != "}":
            if self._token != '"':
                raise self._unexpected("a key in double quotes")
            start = self._end - 1
            key = self._string()
            if key in members:
                raise _error_at(self._text, start, f"duplicate key {describe(key)}")
            self._advance()
            if self._token != ":":
                raise self._unexpected("':'")
            self._advance()
            members[key] = self._value(room)
            self._pass_comma("}")
        return members

    def _array(self, room: int) -> list[Any]:
        items = []
        self._advance()
        while self._token != "]":
            items.append(self._value(room))
            self._pass_comma("]")
        return items

    def _pass_comma(self, closer: str) -> None:
        """Move from an item to the start of the next, or to the closing bracket."""
        self._advance()
        if self._token == ",":
            comma = self._end - 1
            self._advance()
            if self._token == closer:
                reason = f"JSON allows no trailing comma before '{closer}'"
                raise _error_at(self._text, comma, reason)
        elif self._token != closer:
            raise self._unexpected(f"',' or '{closer}'")

    def _string(self) -> str:
        value: str
        try:
            value, end = scanstring(self._text, self._end)
        except JSONDecodeError as error:
            raise self._bad_string(error) from None
        if not value.isascii() and LONE_SURROGATE.search(value):
            raise self._error("the string holds an unpaired surrogate, which is not Unicode text")
        self._end = end
        return value

    def _bad_string(self, error: JSONDecodeError) -> ParseError:
        if error.msg.startswith("Unterminated"):
            return self._error("the string has no closing '\"'")
        if error.msg.startswith("Invalid control"):
            found = describe(self._text[error.pos])
            reason = f"expected a closing '\"' or an escape, got the control character {found}"
            return _error_at(self._text, error.pos, reason)
        backslash = self._text.rfind("\\", 0, error.pos + 1)
        reason = r"expected an escape: \" \\ \/ \b \f \n \r \t, or \u and four hex digits"
        return _error_at(self._text, backslash, reason)

    def _error(self, reason: str) -> ParseError:
        return _error_at(self._text, self._end - len(self._token), reason)

    def _unexpected(self, wanted: str) -> ParseError:
        found = describe(self._token) if self._token else "the end of the text"
        hint = _HINTS.get("\0" if "\0" in self._text[:4] else self._token)
        return self._error(f"expected {wanted}, got {found}" + (f"; {hint}" if hint else ""))
