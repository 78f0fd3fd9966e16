"""The values of string and number tokens, in the text format and in .proto files.

Each function raises ValueError, worded for the user, and leaves the position to its caller.
"""

import codecs
import re

from dynproto.text_format._parsing.tokenizer import describe

_INTEGER = re.compile(r"([1-9][0-9]*)|(0[0-7]*)|0[xX]([0-9A-Fa-f]+)").fullmatch
_FLOAT = re.compile(
    r"(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][+-]?[0-9]++)?"
).fullmatch
_FLOAT_NAMES = ("inf", "infinity", "nan")
_BASES = {1: 10, 2: 8, 3: 16}
# Enough for any finite double, and few enough that converting them takes no time.
_MOST_DIGITS = 400

# The type URLs that may stand between brackets. The group is the type's name.
match_type_url = re.compile(
    r"(?!/)(?!.*%(?![0-9A-Fa-f]{2}))[-\w.~!$&()*+,;=/%]+/([A-Za-z_][\w.]*)", re.ASCII
).fullmatch

# Finds an escape that Python's own decoder would read differently, or not at all.
_UNUSUAL_ESCAPE = re.compile(r"""\\(?![0-3abfnrtv\\'"]|x[0-9A-Fa-f]{2})""").search
_ESCAPE = re.compile(
    rb"""\\(?: (?P<octal>[0-7]{1,3})
             | [xX](?P<hex>[0-9A-Fa-f]{1,2})
             | u(?P<high>[dD][89abAB][0-9A-Fa-f]{2}) \\u(?P<low>[dD][c-fC-F][0-9A-Fa-f]{2})
             | (?P<code_point>u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8})
             | (?P<letter>.) )""",
    re.VERBOSE | re.DOTALL,
)
_LETTERS = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))


def parse_integer(token: str) -> int:
    """Return the value of a decimal, octal or hexadecimal token. The caller checks its range."""
    found = _INTEGER(token)
    if found is None or found.lastindex is None:
        octal = token.isdigit() and token.isascii()
        hint = " (a leading zero means octal)" if octal else ""
        raise ValueError(f"expected an integer, found {describe(token)}{hint}")
    digits = found[found.lastindex].lstrip("0")
    if len(digits) > _MOST_DIGITS:
        raise ValueError(f"an integer of {len(digits)} digits is out of range")
    return int(digits or "0", _BASES[found.lastindex])


def parse_float(token: str) -> float:
    """Return the value of a decimal token, infinite if too large. No suffix, no `inf`."""
    if _FLOAT(token) is None:
        raise ValueError(f"expected a decimal number, found {describe(token)}")
    return float(token)


def parse_text_float(token: str) -> float:
    """Return the value of a float in the text format, which adds an `f` suffix and names."""
    bare = token.lower()
    if bare != "inf":
        bare = bare.removesuffix("f")
    if bare not in _FLOAT_NAMES and _FLOAT(bare) is None:
        raise ValueError(f"expected a decimal number, found {describe(token)}")
    return float(bare)


def check_number(token: str) -> None:
    """Refuse a token that is neither an integer nor a float of the text format."""
    if _INTEGER(token) is None:
        parse_text_float(token)


def unescape(token: str, *, surrogates: bool = False) -> bytes:
    r"""Return the bytes of a quoted string token.

    With `surrogates`, as protoc has it, `\ud83d\ude00` is one character, a lone half is let
    through, bytes that `surrogateescape` decoded are restored, and `\400` wraps round. The text
    format forbids these.
    """
    try:
        data = token[1:-1].encode("utf-8", "surrogateescape" if surrogates else "strict")
    except UnicodeEncodeError:
        raise ValueError("a string holds a lone surrogate, which is not a character") from None
    if "\\" not in token:
        return data
    if _UNUSUAL_ESCAPE(token.replace("\\\\", " ")) is None:
        return codecs.escape_decode(data)[0]
    return _ESCAPE.sub(lambda found: _escaped_bytes(found, surrogates), data)


def _escaped_bytes(found: re.Match[bytes], surrogates: bool) -> bytes:
    escape = found[0].decode("ascii", "replace")
    kind = found.lastgroup
    if kind == "octal":
        if not surrogates and int(found[kind], 8) > 0xFF:
            raise ValueError(f"{escape} is more than a byte; the highest is \\377")
        return bytes([int(found[kind], 8) & 0xFF])
    if kind == "hex":
        return bytes([int(found[kind], 16)])
    if kind == "letter":
        if found[kind][0] not in _LETTERS:
            shown = escape if escape.isprintable() else "\\"
            raise ValueError(f"{shown} is not a valid escape; write \\\\ for a backslash")
        return bytes([_LETTERS[found[kind][0]]])
    if kind == "low":
        code = 0x10000 + (int(found["high"], 16) - 0xD800 << 10) + int(found["low"], 16) - 0xDC00
    else:
        code = int(escape[2:], 16)
    if code > 0x10FFFF:
        raise ValueError(f"{escape} is past the last Unicode character")
    if not surrogates and (kind == "low" or 0xD800 <= code <= 0xDFFF):
        raise ValueError(f"{escape} uses a surrogate; write a character as \\U and 8 hex digits")
    return chr(code).encode("utf-8", "surrogatepass")
