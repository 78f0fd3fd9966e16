"""Recognizing and reading compressed data.

The standard library's file classes will not do: those of bz2 and xz take a damaged second stream
for padding, and drop it in silence.
"""

import re
import zlib
from collections.abc import Iterator
from importlib import import_module

from dynproto._support.compressions import CODECS
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.records._errors import DamageError
from dynproto.records._source import CHUNK_SIZE, Source

COMPRESSIONS: tuple[str, ...] = tuple(CODECS)
FRAME_COMPRESSIONS: tuple[str, ...] = ("gzip", "deflate", "zstd")
_SIGNATURES = re.compile(
    rb"(?P<gzip>\x1f\x8b)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<xz>\xfd7zXZ\0)"
)
# zstd may start with frames to skip, whose header is also the start of a valid message.
_SKIPPABLE = re.compile(rb"[P-_]\*M\x18(.{4})", re.DOTALL)
_SIGNATURE_STARTS = b"\x1f\x28B\xfd" + bytes(range(ord("P"), ord("_") + 1))
_SIGNATURE_SIZE = 16
_MOST_SKIPPED = 1 << 26
# What zstd and xz may use for their windows, however low the limit on a record.
_USUAL_WINDOW = (1 << 28) - 1


def compression_of(head: bytes) -> str | None:
    start = _after_skippable(head)
    match = _SIGNATURES.match(head, start) if start < len(head) else None
    return match.lastgroup if match and (not start or match.lastgroup == "zstd") else None


def signed_compression(source: Source) -> str | None:
    """Return the compression whose signature a source starts with."""
    head, start = source.peek(), 0
    # As a length, each of these bytes promises more than a signature takes.
    if head and head[0] in _SIGNATURE_STARTS:
        head = source.peek(_SIGNATURE_SIZE)
        while start < (end := _after_skippable(head, start)) < _MOST_SKIPPED:
            head, start = source.peek(end + _SIGNATURE_SIZE + end // 2), end
    return compression_of(head)


def _after_skippable(data: bytes, start: int = 0) -> int:
    while match := _SKIPPABLE.match(data, start):
        start = match.end() + int.from_bytes(match[1], "little")
    return start


def inflated_start(head: bytes) -> bytes | None:
    """Return how a bare zlib stream's content starts. Such a stream has no signature of its own."""
    if len(head) < 2 or head[0] & 0x8F != 8 or int.from_bytes(head[:2]) % 31:
        return None
    inflater = zlib.decompressobj()
    try:
        start = inflater.decompress(head, CHUNK_SIZE)
    except zlib.error:
        return None
    return start if inflater.eof or len(head) >= 1024 or len(start) == CHUNK_SIZE else None


def decompressed(source: Source, name: str, size: int = CHUNK_SIZE) -> Iterator[bytes]:
    """Yield the content of any number of compressed streams, in chunks of at most `size`."""
    codec, total = CODECS[name], 0
    module = import_module(codec.module)
    refusal = getattr(module, codec.error) if codec.error else OSError
    has_window = name in ("zstd", "xz") and source.limit < MAX_MESSAGE_SIZE
    aside = ", or its window is over the limit that was set" if has_window else ""
    while _skip_padding(source):
        decompressor, is_hungry = codec.decompressor(module, max(source.limit, _USUAL_WINDOW)), True
        while not decompressor.eof:
            # zlib hands back the input that it has not used, where the others keep it.
            data = getattr(decompressor, "unconsumed_tail", b"")
            if is_hungry and not data:
                data = source.take()
                if not data:
                    cut = f"the {name} data is cut off after {total} bytes"
                    raise DamageError(source.fault or cut)
            try:
                chunk = decompressor.decompress(data, size)
            except refusal as error:
                reason = f"the {name} data is damaged{aside} ({error}) after {total} bytes"
                raise DamageError(reason) from None
            is_hungry = not chunk
            total += len(chunk)
            yield chunk
        source.give_back(decompressor.unused_data)
    if source.fault:
        raise DamageError(source.fault)


def _skip_padding(source: Source) -> bool:
    """Pass the zeros that tapes and xz put between streams, and tell whether anything follows."""
    while (head := source.peek()).startswith(b"\0"):
        source.skip(len(head) - len(head.lstrip(b"\0")))
    return bool(head)
