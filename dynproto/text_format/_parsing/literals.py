"""The values of string and number tokens, in the text format and in .proto files.

Each function raises ValueError, worded for the user, and leaves the position to its caller.
"""

import re

from dynproto._support import c_escapes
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
    return c_escapes.unescape(data, c_escapes.PROTO_SOURCE if surrogates else c_escapes.TEXT_FORMAT)
