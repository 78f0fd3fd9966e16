"""Reads the backslash escapes of C, in the dialects that protobuf meets."""

import codecs
import re
from typing import NamedTuple


class Dialect(NamedTuple):
    r"""What a reader takes beyond the text format's escapes.

    `is_loose`: `\400` wraps round, `\ud83d\ude00` is one character and a lone half is let through.
    `has_long_hex`: `\x` takes all the digits that follow, not two.
    `refuses_nothing`: `\e` is the escape character, and any other letter stands for itself.
    """

    is_loose: bool = False
    has_long_hex: bool = False
    refuses_nothing: bool = False


TEXT_FORMAT = Dialect()
PROTO_SOURCE = Dialect(is_loose=True)
DEFAULT_VALUE = Dialect(has_long_hex=True)
GENERATED_CODE = Dialect(is_loose=True, refuses_nothing=True)

# These are compiled on first use, since importing dynproto imports this module.
# An escape that Python's own decoder would read differently, or not at all.
_UNUSUAL = rb"""\\(?![0-3abfnrtv\\'"]|x[0-9A-Fa-f]{2})"""
_ESCAPE = rb"""(?sx)\\(?: (?P<octal>[0-7]{1,3})
                        | [xX](?P<hex>[0-9A-Fa-f]{1,%s})
                        | u(?P<high>[dD][89abAB][0-9A-Fa-f]{2})
                          \\u(?P<low>[dD][c-fC-F][0-9A-Fa-f]{2})
                        | (?P<code_point>u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8})
                        | (?P<letter>.?) )"""
_LETTERS = dict(zip("abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))


def unescape(body: bytes, dialect: Dialect) -> bytes:
    """Return the bytes that a literal spells between its quotes, or raise a worded ValueError."""
    if b"\\" not in body:
        return body
    if not dialect.has_long_hex and not re.search(_UNUSUAL, body.replace(b"\\\\", b" ")):
        return codecs.escape_decode(body)[0]
    known: dict[bytes, bytes] = {}

    def replace(found: re.Match[bytes]) -> bytes:
        if found[0] not in known:
            try:
                known[found[0]] = _value(found, dialect)
            except ValueError:
                if not dialect.refuses_nothing:
                    raise
                known[found[0]] = b"\x1b" if found[0] == b"\\e" else found[0][1:]
        return known[found[0]]

    return re.sub(_ESCAPE % (b"" if dialect.has_long_hex else b"2"), replace, body)


def _value(found: re.Match[bytes], dialect: Dialect) -> bytes:
    escape = found[0].decode("ascii", "replace")
    kind = found.lastgroup
    if kind in ("octal", "hex"):
        number = int(found[kind], 8 if kind == "octal" else 16)
        if number > 0xFF and not dialect.is_loose:
            raise ValueError(f"{escape} is more than a byte; the highest is \\377")
        return bytes([number & 0xFF])
    if kind == "letter":
        if escape[1:] not in _LETTERS:
            shown = escape if escape.isprintable() else "\\"
            raise ValueError(f"{shown} is not a valid escape; write \\\\ for a backslash")
        return bytes([_LETTERS[escape[1:]]])
    if kind == "low":
        code = 0x10000 + (int(found["high"], 16) - 0xD800 << 10) + int(found["low"], 16) - 0xDC00
    else:
        code = int(escape[2:], 16)
    if code > 0x10FFFF:
        raise ValueError(f"{escape} is past the last Unicode character")
    if not dialect.is_loose and (kind == "low" or 0xD800 <= code <= 0xDFFF):
        raise ValueError(f"{escape} uses a surrogate; write a character as \\U and 8 hex digits")
    return chr(code).encode("utf-8", "surrogatepass")
