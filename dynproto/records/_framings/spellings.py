"""Bytes spelt out as people paste them: hex, base64, a hex dump, or Python's literal."""

import ast
import binascii
import re
from base64 import urlsafe_b64decode
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import pairwise

from dynproto.records._errors import DamageError
from dynproto.records._source import Source

START = rb"(?:\xef\xbb\xbf)?\s*+"
_HEX = re.compile(START + rb"(?:(?:0x|\\x)?+[0-9a-fA-F]{2}[\s,:]*+){2,}+")
_BASE64 = re.compile(START + rb"(?=\S{4})(?:[\w+/-]++={0,2}\s*+)++")
_HEX_SEPARATOR = re.compile(r"[\s,:]+|\\x|\b0[xX]")
_LITERAL = re.compile(START + rb"""(?:bytearray\()?b['"]""")
# An offset shows by its colon, by the gap after it, or by being wider than the groups.
_DUMP = re.compile(
    START
    + rb"(?:0x)?(?:[0-9a-f]{4,16}:[ \t]+|0{4,16}(?:[ \t]{2,}|\t| (?=\w\w\s))|0{7} )[0-9a-f]{2}",
    re.IGNORECASE,
)
_DUMP_LINE = re.compile(r"\s*(?:0x)?([0-9a-fA-F]{4,16})(?::|\b)\s*(.*)")
_DUMP_BYTES = re.compile(
    r"(?:(?:[0-9a-f]{2} ){8} (?=[0-9a-f]{2}(?: |$)))?(?:(?:[0-9a-f]{2})+(?: |$))+", re.IGNORECASE
)
_LONGEST_DUMP = 1 << 26


def spelling_of(data: bytes) -> str | None:
    """Return "hex" or "base64" if the data looks like bytes spelt out in that way."""
    if _HEX.fullmatch(data) or is_pasted(data):
        return "hex"
    # Words are made of the same letters.
    return "base64" if _BASE64.fullmatch(data) and b" " not in data.strip() else None


def is_pasted(data: bytes) -> bool:
    """Tell whether the data starts as a hex dump or a literal does."""
    return bool(_DUMP.match(data) or _LITERAL.match(data))


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")


def from_hex(data: bytes) -> bytes:
    text = _text(data)
    if _LITERAL.match(data):
        return _from_literal(text)
    if _DUMP.match(data):
        return _from_dump(text)
    groups = _HEX_SEPARATOR.split(text)
    for group in groups:
        if stray := re.search(r"[^0-9a-fA-F]", group):
            raise DamageError(f"not hex: {stray[0]!r} is not a hex digit")
        if len(group) % 2:
            ending = group if len(group) <= 16 else f"...{group[-16:]}"
            raise DamageError(f"not hex: {ending!r} has an odd number of digits")
    return bytes.fromhex("".join(groups))


def _from_literal(text: str) -> bytes:
    # Only known escapes pass, so that Python has nothing to warn of.
    body = r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\x[0-9a-fA-F]{2}|\\[0-3][0-7]{2}|\\[\\'"abfnrtv])*+\1"""
    match = re.fullmatch(body, text.strip().removeprefix("bytearray(").removesuffix(")"))
    if match is None:
        raise DamageError("it starts as a Python bytes literal, but is not one whole literal")
    value: bytes = ast.literal_eval(match[0])
    return value


def _from_dump(text: str) -> bytes:
    """Read what xxd, hexdump -C, od -t x1, tcpdump -X and Wireshark write."""
    rows: list[tuple[str, bytes]] = []
    repeated = set()
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() == "*":
            repeated.add(len(rows) - 1)
        elif match := _DUMP_LINE.fullmatch(line):
            digits = _DUMP_BYTES.match(match[2].rstrip())
            if match[2] and not digits:
                raise DamageError(f"line {number} of the hex dump has no bytes after its offset")
            rows.append((match[1], bytes.fromhex(digits[0]) if digits else b""))
        elif line.strip():
            raise DamageError(f"line {number} of the hex dump does not start with an offset")
    if re.match(r"\s*0{7} +\w{4,}", text):
        raise DamageError(
            "it is a dump of words, which does not keep the order of bytes; use xxd or hexdump -C"
        )
    for base in (16, 8, 10):
        if (data := _join_rows(rows, repeated, base)) is not None:
            return data
    raise DamageError("the offsets of the hex dump do not match its bytes; is a line missing?")


def _join_rows(rows: list[tuple[str, bytes]], repeated: set[int], base: int) -> bytes | None:
    if not rows or any(int(digit, 16) >= base for offset, _ in rows for digit in offset):
        return None
    data = bytearray()
    for index, ((offset, row), (following, _)) in enumerate(pairwise(rows)):
        size = int(following, base) - int(offset, base)
        if index in repeated and row and size > 0 and size % len(row) == 0:
            if len(data) + size > _LONGEST_DUMP:
                raise DamageError("the hex dump repeats a line past the limit of 64 MiB")
            row *= size // len(row)
        if len(row) != size:
            return None
        data += row
    return None if len(rows) - 1 in repeated else bytes(data) + rows[-1][1]


def from_base64(data: bytes) -> bytes:
    """Take either alphabet, any white space, and padding or none."""
    digits = b"".join(data.removeprefix(BOM_UTF8).split()).rstrip(b"=")
    if stray := re.search(rb"[^\w+/-]", digits):
        mark = _text(digits[stray.start() : stray.start() + 4])[:1]
        raise DamageError(f"not base64: it has {mark!r}{' before the end' * (mark == '=')}")
    try:
        return urlsafe_b64decode(digits + b"==")
    except binascii.Error:
        raise DamageError("not base64: its last group has only one character") from None


def base64_chunks(source: Source) -> Iterator[bytes]:
    """Decode a stream. It may be padded anywhere, as gRPC-Web's is after each frame."""
    held = b""
    if source.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
        source.skip(len(BOM_UTF8))
    while chunk := source.take():
        *padded, held = (held + b"".join(chunk.split())).split(b"=")
        whole = len(held) - len(held) % 4
        yield from map(from_base64, (*padded, held[:whole]))
        held = held[whole:]
    if source.fault:
        raise DamageError(source.fault)
    yield from_base64(held)


DECODERS = {"hex": from_hex, "base64": from_base64}
