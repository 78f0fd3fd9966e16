"""Reads the descriptors that generated code embeds as literals. The code is never run."""

import binascii
import heapq
import re
from collections.abc import Iterator

from dynproto._support.c_escapes import GENERATED_CODE, unescape
from dynproto._support.errors import SchemaError
from dynproto.schema._sources.descriptor_shape import (
    MAX_FILE_SIZE,
    declared_name,
    has_usual_name,
    is_file,
    measure,
    split,
    too_large,
)
from dynproto.schema._sources.embedded import gzipped

MAX_FALSE_LEADS = 200_000

_QUOTED = rb""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_HEX_BYTE = rb"0x[0-9a-fA-F]{1,2}\b"
_COMMENT = rb"//[^\n]*+|\#[^\n]*+|/\*[^\n*]*+\*/"
# A listing copied from the web has line numbers, and non-breaking spaces for its indents.
_LINE_NUMBER = rb"\n[ \t]*+\d++(?!x)[:|.]?"
_GAP = rb"(?:%s|[\s+,]|\xc2\xa0|%s)*+" % (_LINE_NUMBER, _COMMENT)

# Every descriptor starts with a newline: escaped, in base64, or as a number, perhaps gzipped.
# These are searched for apart, since a pattern that begins with a fixed byte is ten times as fast.
_ESCAPED_START = re.compile(rb"""\\(?<=["']\\)(?<!\\["']\\)(?:n|x0[aA]|012)""")
_BASE64_START = re.compile(rb'"C[g-v][A-Za-z0-9+/]{10}')
# A formatter may have changed the quotes of JavaScript.
_QUOTED_BASE64_START = re.compile(rb"'C[g-v][A-Za-z0-9+/]{10}")
_NUMBER_START = re.compile(rb"0x(?:0[aA],|1[fF], ?0x8[bB],)")
_RUN = re.compile(rb"(?:b?(?:%s|%s)%s)++" % (_QUOTED, _HEX_BYTE, _GAP))
_PIECE = re.compile(rb"b?(%s|%s)%s" % (_QUOTED, _HEX_BYTE, _GAP))
_CLOSING = re.compile(rb"""[)};\]\[]|(?!b["']|0x)\w""")

# What generators write just before the literal. There it can only be a descriptor.
_MARKERS = (
    b"AddSerializedFile",
    b"InternalAddGeneratedFile",
    b"SERIALIZED",
    b"descriptorData",
    b"descriptor[]",
    b"descriptor_data",
    b"fileDesc",
    b"file_desc",
    b"internalAddGeneratedFile",
    b"protodesc_cold",
    b"rawDesc",
    b"serialized_pb",
)
_CSHARP_CALLS = rb"global::System\.Convert\.FromBase64String|Concat"
_INTRODUCTION = re.compile(
    rb"""(?:%s)\w*+(?:[\s\d=(){\[\]+:|.]|\xc2\xa0|""|byte|_?b|string|%s|//[^\n]*+)*+\Z"""
    % (b"|".join(map(re.escape, _MARKERS)), _CSHARP_CALLS)
)
_INTRODUCTION_REACH = 200
_BRACKET = re.compile(rb"[(){]")
# Enough code to spell the longest name, or the head of a gzip stream.
_HEAD = 8192


def is_generated(code: bytes) -> bool:
    """Say whether code has any of the words that generators put before a descriptor."""
    return any(marker in code for marker in _MARKERS)


def read_listing(code: bytes) -> list[tuple[int, bytes]]:
    """Return each embedded descriptor after its line number. A damaged one is a SchemaError."""
    found = []
    inflater = gzipped.Inflater()
    line, counted, false_leads = 1, 0, 0
    for start, end in _runs(code):
        line += code.count(b"\n", counted, start)
        counted = start
        files = _descriptors(code, start, end, inflater)
        if files is None:
            raise SchemaError(f"the descriptor that starts on line {line} is cut short or damaged")
        found += [(line, file) for file in files]
        false_leads += not files
        if false_leads > MAX_FALSE_LEADS:
            raise SchemaError(f"gave up after {MAX_FALSE_LEADS:,} strings that are not descriptors")
    return found


def _runs(code: bytes) -> Iterator[tuple[int, int]]:
    """Yield the span of each run of adjacent literals that might be a descriptor."""
    starts = heapq.merge(
        (escape.start() - 1 for escape in _ESCAPED_START.finditer(code)),
        (text.start() for text in _BASE64_START.finditer(code)),
        (text.start() for text in _QUOTED_BASE64_START.finditer(code)),
        (number.start() for number in _NUMBER_START.finditer(code)),
    )
    end = 0
    for start in starts:
        if start >= end:
            run = _RUN.match(code, start)
            end = run.end() if run else start
            yield start, end


def _descriptors(
    code: bytes, start: int, end: int, inflater: gzipped.Inflater
) -> list[bytes] | None:
    """Return the descriptors in a run of literals, or None if it is a damaged one."""
    head = _decode_head(code, start, end)
    is_gzipped = gzipped.holds_descriptors(head, 0)
    if not (is_gzipped or declared_name(head)):
        return []
    introduction = _INTRODUCTION.search(code, max(0, start - _INTRODUCTION_REACH), start)
    if not (is_gzipped or introduction or has_usual_name(head)):
        return []
    if end - start > MAX_FILE_SIZE:
        raise too_large()
    data = _decode(code, start, end)
    if is_gzipped:
        inflated = inflater.inflate(data, 0)
        return split(inflated) if inflated else None
    if not introduction and not measure(data, 0).is_descriptor:
        return []
    needs_closing = introduction is not None and _BRACKET.search(introduction[0]) is not None
    if not _is_finished(code, end, needs_closing):
        return None
    # A character array may spell out its terminator.
    return next(([file] for file in (data, data.removesuffix(b"\0")) if is_file(file)), None)


def _is_finished(code: bytes, end: int, needs_closing: bool) -> bool:
    """Say whether a run stops where it should. What is left of one that was cut may still parse."""
    if end < len(code):
        return _CLOSING.match(code, end) is not None
    return not needs_closing and not code.rstrip().endswith((b"+", b","))


def _decode_head(code: bytes, start: int, end: int) -> bytes:
    """Decode the beginning of a run, even if its first literal is very long or never closed."""
    if head := _decode(code, start, min(end, start + _HEAD)):
        return head
    stop = start + _HEAD if end == start else min(end, start + _HEAD)
    body = code[start + 1 : stop].partition(b"\n")[0]
    return _from_base64(body) if body.startswith(b"C") else _unescape(body)


def _decode(code: bytes, start: int, end: int) -> bytes:
    pieces = []
    while piece := _PIECE.match(code, start, end):
        pieces.append(piece[1])
        start = piece.end()
    if pieces and pieces[0].startswith((b'"C', b"'C")):
        return _from_base64(b"".join(piece[1:-1] for piece in pieces))
    values = {piece: _value(piece) for piece in set(pieces)}
    return b"".join([values[piece] for piece in pieces])


def _from_base64(text: bytes) -> bytes:
    """protobuf-es leaves out the padding, and the head of a run may end anywhere."""
    try:
        return binascii.a2b_base64((text[:-1] if len(text) % 4 == 1 else text) + b"==")
    except binascii.Error:
        return b""


def _value(piece: bytes) -> bytes:
    return bytes([int(piece, 16)]) if piece.startswith(b"0x") else _unescape(piece[1:-1])


def _unescape(text: bytes) -> bytes:
    return unescape(text, GENERATED_CODE)
