"""Recognizing and reading compressed data.

The standard library's file classes will not do: those of bz2 and xz take a damaged second stream
for padding, and drop it in silence.
"""

import re
from collections.abc import Iterator
from importlib import import_module

from dynproto._support.compressions import CODECS
from dynproto.records._errors import DamageError
from dynproto.records._source import CHUNK_SIZE, Source

COMPRESSIONS: tuple[str, ...] = tuple(CODECS)
FRAME_COMPRESSIONS: tuple[str, ...] = ("gzip", "deflate", "zstd")
_SIGNATURES = re.compile(
    rb"(?P<gzip>\x1f\x8b)"
    # pzstd puts a skippable frame first.
    rb"|(?P<zstd>(?:P\*M\x18\x04\0\0\0.{4})?\x28\xb5\x2f\xfd)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<xz>\xfd7zXZ\0)",
    re.DOTALL,
)
SIGNATURE_STARTS = b"\x1fP\x28B\xfd"
SIGNATURE_SIZE = 16


def compression_of(head: bytes) -> str | None:
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


def decompressed(source: Source, name: str, size: int = CHUNK_SIZE) -> Iterator[bytes]:
    """Yield the content of any number of compressed streams, in chunks of at most `size`."""
    codec, total = CODECS[name], 0
    module = import_module(codec.module)
    refusal = getattr(module, codec.error) if codec.error else OSError
    while _skip_padding(source):
        decompressor, is_hungry = codec.decompressor(module), True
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
                reason = f"the {name} data is damaged ({error}) after {total} bytes"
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
