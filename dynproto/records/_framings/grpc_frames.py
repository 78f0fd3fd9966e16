"""What the flag of a gRPC frame adds to a length: compression, and gRPC-Web's trailers."""

import re
from collections.abc import Mapping

from dynproto._support.compressions import compressor
from dynproto.records._compression import compression_of, decompressed
from dynproto.records._errors import DamageError, too_large
from dynproto.records._pieces import Format
from dynproto.records._source import Source

COMPRESSED, TRAILERS = 0x01, 0x80
FLAGS = (0, COMPRESSED, TRAILERS, TRAILERS | COMPRESSED)
# How base64 starts when its first byte is a flag.
SPELT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:A[A-HQ-X]|g[AQ])[\w+/-]{4}")
_TRAILER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [^\0\r\n]*", re.ASCII)


def check_flag(flag: int) -> None:
    if flag not in FLAGS:
        raise DamageError(f"a gRPC frame does not start with the byte {flag:#04x}")


def open_frame(flag: int, data: bytes, stored: Format, limit: int) -> bytes | None:
    """Return a frame's message, or None once its trailers are noted."""
    if flag & COMPRESSED:
        # The name is in an HTTP header, which a body does not keep.
        name = "zstd" if compression_of(data) == "zstd" else "gzip"
        name = "deflate" if data and data[0] & 0x0F == 8 and name == "gzip" else name
        content = Source(decompressed(Source(iter([data]), limit), name))
        data = content.peek(limit + 1)
        if content.fault:
            raise DamageError(f"its frame is compressed, and {content.fault}")
        if len(data) > limit:
            raise DamageError(too_large(limit))
        stored.frame_compression = name
    if not flag & TRAILERS:
        return data
    lines = [line.partition(b":") for line in data.splitlines() if line.strip()]
    if not all(colon for _, colon, _ in lines):
        raise DamageError("its frame is marked as gRPC-Web trailers, but holds something else")
    stored.trailers = {
        name.strip().lower().decode(errors="replace"): value.strip().decode(errors="replace")
        for name, _, value in lines
    }
    return None


def frame(data: bytes, compression: str | None, flag: int = 0) -> bytes:
    if compression:
        packer = compressor(compression)
        data, flag = packer.compress(data) + packer.flush(), flag | COMPRESSED
    return bytes([flag]) + len(data).to_bytes(4, "big") + data


def trailers_frame(trailers: Mapping[str, str]) -> bytes:
    lines = [f"{name}: {value}" for name, value in trailers.items()]
    for name, line in zip(trailers, lines, strict=True):
        if ":" in name or not _TRAILER.fullmatch(line):
            raise ValueError(f"the trailer {name!r} does not fit on one line of HTTP")
    return frame("".join(f"{line}\r\n" for line in lines).encode(), None, TRAILERS)
