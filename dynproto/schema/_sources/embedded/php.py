"""Reads the descriptor sets in the GPBMetadata classes of generated PHP."""

import re

from dynproto._support.c_escapes import GENERATED_CODE, unescape
from dynproto._support.errors import SchemaError
from dynproto.schema._sources.descriptor_shape import split

_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<\?php")
_CALL = re.compile(rb"""->internalAddGeneratedFile\(\s*+(?=["']|hex2bin)""")
# protoc has written hex digits, then raw bytes in single quotes, and now writes escapes.
_ARGUMENT = re.compile(
    rb"""(?sx) (?: hex2bin\( (?P<hex> (?:[\s.]|"[0-9a-fA-F]*+")++ ) \)
                 | ' (?P<raw> (?:[^'\\]++|\\.)*+ ) '
                 | " (?P<escaped> (?:[^"\\]++|\\.)*+ ) " ) \s*+ [,)]"""
)


def is_php(head: bytes) -> bool:
    return _START.match(head) is not None


def read_metadata(code: bytes) -> list[tuple[int, bytes]]:
    """Return each descriptor after its line number. A damaged one is a SchemaError."""
    found = []
    line, counted = 1, 0
    while call := _CALL.search(code, counted):
        line += code.count(b"\n", counted, call.end())
        argument = _ARGUMENT.match(code, call.end())
        files = argument and split(_value(argument))
        if not argument or not files:
            is_converted = argument and argument["raw"] and b"\r\n" in code[: call.start()]
            raise SchemaError(
                f"the descriptor that starts on line {line} is cut short or damaged",
                hint="it holds raw bytes, and its line endings were changed"
                if is_converted
                else "",
            )
        found += [(line, file) for file in files]
        counted = argument.end()
        line += code.count(b"\n", call.end(), counted)
    return found


def _value(argument: re.Match[bytes]) -> bytes:
    if argument["raw"] is not None:
        return re.sub(rb"\\([\\'])", rb"\1", argument["raw"])
    if argument["escaped"] is not None:
        return unescape(argument["escaped"], GENERATED_CODE)
    digits = re.sub(rb"\W", b"", argument["hex"])
    return b"" if len(digits) % 2 else bytes.fromhex(digits.decode())
