"""The compressions of the standard library, with its backport of zstd.

Their file classes will not do: those of bz2 and xz take a damaged second stream for padding, and
drop it in silence.
"""

import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import PurePath
from typing import Any, NamedTuple

from dynproto.records._errors import DamageError
from dynproto.records._source import CHUNK_SIZE, Source

_GZIP = 31  # zlib's `wbits` for its largest window, inside gzip's header.


class _Codec(NamedTuple):
    """`module` is imported on first use, since a Python may have been built without it."""

    module: str
    compressor: Callable[[Any], Any]
    decompressor: Callable[[Any], Any]
    error: str | None


_CODECS = {
    "gzip": _Codec(
        "zlib", lambda m: m.compressobj(wbits=_GZIP), lambda m: m.decompressobj(_GZIP), "error"
    ),
    "deflate": _Codec("zlib", lambda m: m.compressobj(), lambda m: m.decompressobj(), "error"),
    "zstd": _Codec(
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
        lambda m: m.ZstdCompressor(options={m.CompressionParameter.checksum_flag: True}),
        lambda m: m.ZstdDecompressor(),
        "ZstdError",
    ),
    "bz2": _Codec("bz2", lambda m: m.BZ2Compressor(), lambda m: m.BZ2Decompressor(), None),
    "xz": _Codec("lzma", lambda m: m.LZMACompressor(), lambda m: m.LZMADecompressor(), "LZMAError"),
}
COMPRESSIONS: tuple[str, ...] = tuple(_CODECS)
FRAME_COMPRESSIONS: tuple[str, ...] = ("gzip", "deflate", "zstd")
EXTENSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2", ".xz": "xz"}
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


def compression_by_name(name: str) -> str | None:
    return EXTENSIONS.get(PurePath(name).suffix.lower())


def compressor(name: str) -> Any:
    codec = _CODECS[name]
    return codec.compressor(import_module(codec.module))


def decompressed(source: Source, name: str, size: int = CHUNK_SIZE) -> Iterator[bytes]:
    """Yield the content of any number of compressed streams, in chunks of at most `size`."""
    codec, total = _CODECS[name], 0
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
