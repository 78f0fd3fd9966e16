"""Inflates gzipped descriptors, and refuses bombs before they fill memory."""

import zlib
from collections.abc import Callable

from dynproto._support.errors import SchemaError
from dynproto.schema._sources.descriptor_shape import MAX_FILE_SIZE, begins_like_descriptors

MAGIC = b"\x1f\x8b\x08"

# Real descriptors shrink to between a third and a thirtieth of their size.
MAX_RATIO = 200
_ALWAYS_ALLOWED = 2**20
_CHUNK = 2048
_GZIP_WINDOW = zlib.MAX_WBITS | 16


class Inflater:
    """Inflates the streams of one source, whose output is limited in total."""

    def __init__(self, is_wanted: Callable[[bytes], bool] = begins_like_descriptors) -> None:
        self._is_wanted = is_wanted
        self._read = 0
        self._written = 0

    def inflate(self, data: bytes, start: int) -> bytes | None:
        """Return what the stream at `start` holds, or None unless it is whole and wanted."""
        if not self._is_wanted(_head(data, start)):
            return None
        stream = zlib.decompressobj(_GZIP_WINDOW)
        parts = []
        for position in range(start, len(data), _CHUNK):
            chunk = data[position : position + _CHUNK]
            try:
                parts.append(stream.decompress(chunk))
            except zlib.error:
                return None
            self._count(len(chunk) - len(stream.unused_data), len(parts[-1]))
            if stream.eof:
                return b"".join(parts)
        return None

    def _count(self, read: int, written: int) -> None:
        self._read += read
        self._written += written
        if self._written > min(MAX_FILE_SIZE, _ALWAYS_ALLOWED + MAX_RATIO * self._read):
            raise SchemaError(
                f"gzipped descriptors may expand to at most {MAX_RATIO} times their size "
                f"and {MAX_FILE_SIZE >> 20} MiB"
            )


def holds_descriptors(data: bytes, start: int) -> bool:
    """Say whether a gzip stream begins at `start` and its first bytes are a descriptor's."""
    return begins_like_descriptors(_head(data, start))


def _head(data: bytes, start: int) -> bytes:
    try:
        return zlib.decompressobj(_GZIP_WINDOW).decompress(data[start : start + _CHUNK], _CHUNK)
    except zlib.error:
        return b""
