"""The compressions of the standard library, with its backport of zstd, and their extensions."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import PurePath
from typing import Any, NamedTuple

_GZIP = 31  # zlib's `wbits` for its largest window, inside gzip's header.


class Codec(NamedTuple):
    """`module` is imported on first use, since a Python may have been built without it."""

    module: str
    compressor: Callable[[Any], Any]
    decompressor: Callable[[Any, int], Any]  # It is told the most bytes that it may hold.
    error: str | None


def _zstd_decompressor(module: Any, most: int) -> Any:
    """By itself it refuses the windows of `zstd --long=28` and more."""
    window = module.DecompressionParameter.window_log_max
    return module.ZstdDecompressor(options={window: min(most.bit_length(), window.bounds()[1])})


CODECS = {
    "gzip": Codec(
        "zlib", lambda m: m.compressobj(wbits=_GZIP), lambda m, _: m.decompressobj(_GZIP), "error"
    ),
    "deflate": Codec("zlib", lambda m: m.compressobj(), lambda m, _: m.decompressobj(), "error"),
    "zstd": Codec(
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
        lambda m: m.ZstdCompressor(options={m.CompressionParameter.checksum_flag: True}),
        _zstd_decompressor,
        "ZstdError",
    ),
    "bz2": Codec("bz2", lambda m: m.BZ2Compressor(), lambda m, _: m.BZ2Decompressor(), None),
    "xz": Codec(
        "lzma",
        lambda m: m.LZMACompressor(),
        lambda m, most: m.LZMADecompressor(memlimit=most),
        "LZMAError",
    ),
}
_EXTENSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2", ".xz": "xz"}


def compression_by_name(name: str) -> str | None:
    return _EXTENSIONS.get(PurePath(name).suffix.lower())


# These promise a stream of JSON values, even of one or none.
LINES_SUFFIXES = (".jsonl", ".ndjson")


def form_suffix(name: str) -> str:
    """Return the last extension that is not a compression's, in lower case."""
    suffixes = [each for each in PurePath(name.lower()).suffixes if each not in _EXTENSIONS]
    return suffixes[-1] if suffixes else ""


def compressor(name: str) -> Any:
    codec = CODECS[name]
    return codec.compressor(import_module(codec.module))
