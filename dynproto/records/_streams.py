"""Reading a file that may be gzipped or cut off, and splitting it into its messages."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from dynproto import DecodeError, wire
from dynproto._support.limits import MAX_MESSAGE_SIZE

# No message starts so, since the first byte has a wire type that does not exist.
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_SIZE = 1 << 20
_LONGEST_PREFIX = 10
# Text format has no way to end a message, so a stream has this comment before each.
_HEADING = re.compile(rb"^(?:\xef\xbb\xbf)?# --- message \d+ ---[ \t\r]*$", re.MULTILINE)


class Payload(NamedTuple):
    """One message's bytes. `start` counts the bytes before them or, in text, the lines."""

    data: bytes
    start: int = 0
    fault: str = ""


class Source(io.RawIOBase):
    """Passes on what a stream has, without waiting for more. Damaged gzip ends it early."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.position = 0
        self.fault = ""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = b"" if self.fault else self._stream.read1(len(buffer))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            what = "cut off" if isinstance(error, EOFError) else f"damaged ({error})"
            data, self.fault = b"", f"the gzip data is {what} after {self.position} bytes"
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def unzipped(stream: io.BufferedReader) -> Source | None:
    """Return the content of a stream that is gzipped."""
    return Source(gzip.GzipFile(fileobj=stream)) if stream.peek(2).startswith(_GZIP_MAGIC) else None


def read_at_most(stream: io.BufferedReader, size: int) -> bytes:
    """Unlike `read(size)`, allocate only for the bytes that are there."""
    if size <= _CHUNK_SIZE:
        return stream.read(size)
    collected = io.BytesIO()
    while chunk := stream.read(min(size - collected.tell(), _CHUNK_SIZE)):
        collected.write(chunk)
    return collected.getvalue()


def frames(stream: io.BufferedReader) -> Iterator[Payload]:
    """Yield length-prefixed messages. One with a fault is the last, and has what there is of it."""
    position = 0
    while prefix := stream.read(1):
        while prefix[-1] >= 0x80 and len(prefix) < _LONGEST_PREFIX and (more := stream.read(1)):
            prefix += more
        try:
            size, _ = wire.read_varint(prefix, 0, len(prefix))
            if size > MAX_MESSAGE_SIZE:
                raise DecodeError(f"{size} bytes is over the limit of 2 GiB")
        except DecodeError as error:
            yield Payload(b"", position, f"bad length: {error.reason} (at byte {position})")
            return
        data, fault = read_at_most(stream, size), ""
        if len(data) < size:
            fault = f"truncated: it needs {size} bytes, {len(data)} remain (at byte {position})"
        if prefix + data in (b"\n", b"\r\n"):
            fault += "\nLikely cause: a trailing newline was added, as by echo or an editor."
            data = b""
        yield Payload(data, position + len(prefix), fault)
        position += len(prefix) + size


def json_lines(stream: io.BufferedReader) -> Iterator[Payload]:
    for lines_before, line in enumerate(chain.from_iterable(map(bytes.splitlines, stream))):
        content = line.removeprefix(codecs.BOM_UTF8).strip()
        if content in (b"[", b"{"):
            reason = "JSON Lines has one whole message a line, and this JSON is spread over several"
            yield Payload(b"", lines_before, f"{reason}; jq -c converts it")
        elif content:
            yield Payload(line, lines_before)


def heading(number: int) -> str:
    return f"# --- message {number} ---\n"


def count_headings(data: bytes) -> int:
    return len(_HEADING.findall(data)) if b"# --- message" in data else 0


def text_sections(stream: io.BufferedReader) -> Iterator[Payload]:
    """Yield the text under each heading, and any before the first that is more than comments."""
    lines: list[bytes] = []
    start, is_message = 0, False
    for lines_before, line in enumerate(stream):
        if _HEADING.match(line):
            if is_message:
                yield Payload(b"".join(lines), start)
            lines, start, is_message = [], lines_before + 1, True
        else:
            lines.append(line)
            is_message = is_message or line.removeprefix(codecs.BOM_UTF8).lstrip()[:1] not in b"#"
    if is_message:
        yield Payload(b"".join(lines), start)


SPLITTERS = {"binary": frames, "json": json_lines, "text": text_sections}
