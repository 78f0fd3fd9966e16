"""Reads JSON text into dicts and lists, and words every syntax error.

`json.loads` will not do: it has no depth limit, takes NaN, repeated keys and lone surrogates,
and rounds large numbers before their field's type is known.
"""

import re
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
_STRING_BODY = re.compile(r"""(?:[^"\\\0-\x1f]++|\\["\\/bfnrt]|\\u[0-9A-Fa-f]{4})*+""")
_CLOSERS: dict[type, str] = {dict: "}", list: "]"}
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
        top: list[Any] = []
        # The objects and arrays that are open. Each is already in the one before it.
        holders: list[Any] = [top]
        self._advance()
        while True:
            holder = holders[-1]
            key = self._key(holders) if type(holder) is dict else None
            value = self._start_value(len(holders))
            if key is None:
                holder.append(value)
            else:
                holder[key] = value
            if type(value) in _CLOSERS:
                self._advance()
                if self._token != _CLOSERS[type(value)]:
                    holders.append(value)
                    continue
            while len(holders) > 1 and not self._pass_comma(_CLOSERS[type(holders[-1])]):
                holders.pop()
            if len(holders) == 1:
                break
        self._advance()
        if self._token:
            raise self._unexpected("the end of the text after the value")
        return top[0]

    def _advance(self) -> None:
        match: Any = _TOKEN.match(self._text, self._end)
        self._kind = match.lastgroup
        self._token = match[self._kind]
        self._end = match.end()

    def _start_value(self, depth: int) -> Any:
        """Read a scalar and stop on its last token, or return an empty object or array."""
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
        if depth > deepest_nesting(self._limit):
            raise self._error(too_deep(self._limit))
        return {} if token == "{" else []

    def _key(self, holders: list[Any]) -> str:
        """Read a key of the innermost object, and its colon."""
        if self._token != '"':
            raise self._unexpected("a key in double quotes")
        start = self._end - 1
        key = self._string()
        if key in holders[-1]:
            error = _error_at(self._text, start, f"duplicate key {describe(key)}")
            # Below the top it may be a key of a redacted map.
            error.wanted = "no duplicate key" if len(holders) > 2 else ""
            raise error
        self._advance()
        if self._token != ":":
            raise self._unexpected("':'")
        self._advance()
        return key

    def _pass_comma(self, closer: str) -> bool:
        """Move from an item to the next and return True, or else to the closing bracket."""
        self._advance()
        if self._token == closer:
            return False
        if self._token != ",":
            raise self._unexpected(f"',' or '{closer}'")
        comma = self._end - 1
        self._advance()
        if self._token == closer:
            raise _error_at(self._text, comma, f"JSON allows no trailing comma before '{closer}'")
        return True

    def _string(self) -> str:
        value: str
        try:
            value, end = scanstring(self._text, self._end)
        except ValueError:
            raise self._bad_string() from None
        if not value.isascii() and LONE_SURROGATE.search(value):
            raise self._error("the string holds an unpaired surrogate, which is not Unicode text")
        self._end = end
        return value

    def _bad_string(self) -> ParseError:
        body: Any = _STRING_BODY.match(self._text, self._end)
        fault = self._text[body.end() : body.end() + 2]
        if fault in ("", "\\"):
            return self._error("the string has no closing '\"'")
        if fault[0] == "\\":
            reason = r"expected an escape: \" \\ \/ \b \f \n \r \t, or \u and four hex digits"
        else:
            found = describe(fault[0])
            reason = f"expected a closing '\"' or an escape, got the control character {found}"
        return _error_at(self._text, body.end(), reason)

    def _error(self, reason: str) -> ParseError:
        return _error_at(self._text, self._end - len(self._token), reason)

    def _unexpected(self, wanted: str) -> ParseError:
        found = describe(self._token) if self._token else "the end of the text"
        hint = _HINTS.get("\0" if "\0" in self._text[:4] else self._token)
        error = self._error(f"expected {wanted}, got {found}" + (f"; {hint}" if hint else ""))
        if len(self._token) > 1 and not hint:
            error.wanted = wanted
        return error
