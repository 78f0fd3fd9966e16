"""A stream of bytes that can be looked into before it is read."""

import errno
import io
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.records._errors import DamageError

CHUNK_SIZE = 1 << 16


class Source:
    """Waits for no more than it is asked for, and allocates only for bytes that are there.

    A DamageError from the chunks ends it early, and `fault` then says why. `limit` is the size of
    the largest record that may be taken from it.
    """

    def __init__(self, chunks: Iterator[bytes], limit: int = MAX_MESSAGE_SIZE) -> None:
        self._chunks = chunks
        self._kept: deque[bytes] | None = None
        self.limit = limit
        self._pending = b""
        self._set_aside: list[memoryview] = []  # The next is last.
        self.position = 0
        self.fault = ""

    def peek(self, least: int = 1) -> bytes:
        """Return what is at hand: at least `least` bytes, unless the stream ends first."""
        if not self._pending:
            self._pending = self._next_chunk()
        if len(self._pending) < least and (chunk := self._next_chunk()):
            collected = io.BytesIO()
            collected.writelines((self._pending, chunk))
            while collected.tell() < least and (chunk := self._next_chunk()):
                collected.write(chunk)
            self._pending = collected.getvalue()
        return self._pending

    def skip(self, size: int) -> None:
        """Pass over bytes that `peek` has shown."""
        rest, self._pending = memoryview(self._pending)[size:], b""
        self.position += size
        # A long rest is set aside in chunks, or each small skip would copy all of it.
        starts = reversed(range(0, len(rest), CHUNK_SIZE))
        self._set_aside.extend(rest[start : start + CHUNK_SIZE] for start in starts)
        if rest:
            self._pending = self._next_chunk()

    def keep(self) -> deque[bytes]:
        """Return a queue that gets each chunk from here on, whatever is skipped or taken."""
        self._kept = deque([self._pending, *map(bytes, reversed(self._set_aside))])
        return self._kept

    def read_again(self, file: BinaryIO, size: int) -> None:
        """Take at once all `size` bytes of the plain file that the chunks are from."""
        if not self.position and len(self._pending) < size:
            file.seek(-len(self._pending), io.SEEK_CUR)
            self._pending = file.read(size)
            if self._kept is not None:
                self._kept.clear()
                self._kept.append(self._pending)

    def give_back(self, data: bytes) -> None:
        self._pending = data + self._pending
        self.position -= len(data)

    def take(self) -> bytes:
        """Return the next bytes, or none at the end."""
        data, self._pending = self._pending or self._next_chunk(), b""
        self.position += len(data)
        return data

    def _next_chunk(self) -> bytes:
        if self._set_aside:
            return bytes(self._set_aside.pop())
        try:
            chunk = next(filter(None, self._chunks), b"")
        except DamageError as damage:
            chunk, self.fault = b"", str(damage)
        if chunk and self._kept is not None:
            self._kept.append(chunk)
        return chunk


def chunks_of(stream: Any, size: int) -> Iterator[bytes]:
    # A buffered stream's `read` would wait until a pipe has sent all of `size`.
    read = getattr(stream, "read1", stream.read)
    while True:
        try:
            chunk = read(size)
        except io.UnsupportedOperation:
            if read == stream.read:
                raise
            read = stream.read
            continue
        except EOFError as error:  # How gzip.open and its kin report a file that was cut off.
            raise DamageError(f"truncated: {error}") from None
        if chunk is None:
            raise BlockingIOError(errno.EAGAIN, "records are read from a blocking stream")
        if not chunk:
            return
        yield bytes(chunk)


def first_bytes(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[:size]
        if (size := size - len(chunk)) <= 0:
            return
    raise DamageError("truncated: the file is shorter than it was")


def check_stream(stream: object, method: str) -> None:
    if not hasattr(stream, method) or isinstance(stream, io.TextIOBase):
        raise TypeError(
            f"expected a binary stream, such as open(path, '{method[0]}b') or an io.BytesIO, "
            f"got {type(stream).__name__}"
        )


def writing_all(stream: Any) -> Callable[[bytes], object]:
    """Return a function that writes all its bytes, where an unbuffered stream may take a part."""
    write: Callable[[bytes], object] = stream.write
    return partial(_write_in_parts, stream) if isinstance(stream, io.RawIOBase) else write


def _write_in_parts(stream: io.RawIOBase, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        written = stream.write(rest)
        if not written:
            raise BlockingIOError(errno.EAGAIN, "records are written to a blocking stream")
        rest = rest[written:]
