"""The loop of `read_delimited`. It is compiled."""

import errno
import io
from collections.abc import Callable
from typing import Any

from dynproto._support.errors import DecodeError
from dynproto._support.limits import MAX_MESSAGE_SIZE

# A length is only a claim, and `read(n)` allocates n bytes before it knows that they exist.
_LARGEST_READ = 1 << 20
_LARGEST = MAX_MESSAGE_SIZE  # A copy, which the native engine holds as a C number.
_LONGEST_PREFIX = 10


class ExactReader:
    """Reads records exactly, so it cannot scan ahead as the other readers do."""

    def __init__(self, parse: Callable[[bytes], Any], stream: Any) -> None:
        self.parse = parse
        self.stream = stream
        self.read = stream.read
        # A call to `read` is much of the cost. Where a byte can be put back, a length that
        # follows one of two bytes is read in one call.
        self.may_step_back = type(stream) in (io.BytesIO, io.BufferedReader) and stream.seekable()
        self.prefix_size = 0
        self.is_over = False
        self.offset = 0
        self.start = 0
        self.count = 0

    def __iter__(self) -> "ExactReader":
        return self

    def __next__(self) -> Any:
        # Like a generator, it is over after an error.
        was_over, self.is_over = self.is_over, True
        data = None if was_over else self.next_record()
        if data is None:
            raise StopIteration
        try:
            message = self.parse(data)
        except DecodeError as error:
            reason = f"message {self.count} of the stream: {error.reason}"
            offset = self.start + error.offset
            raise DecodeError(reason, offset, error.path, hint=error.hint) from None
        self.is_over = False
        return message

    def close(self) -> None:
        self.is_over = True

    def next_record(self) -> Any:
        """Return a record's bytes, or None at the end of the stream."""
        self.count += 1
        size, index = 0, 0
        piece = _as_bytes(self.read_some(2 if self.may_step_back and self.prefix_size > 1 else 1))
        if not piece:
            return None
        at = 0
        while True:
            byte = piece[at]
            size |= (byte & 0x7F) << 7 * index
            index, at = index + 1, at + 1
            if byte < 0x80:
                break
            if index == _LONGEST_PREFIX:
                raise self.fault(f"has a length longer than {_LONGEST_PREFIX} bytes")
            if at == len(piece):
                piece, at = _as_bytes(self.read_some(1)), 0
                if not piece:
                    raise self.fault("is truncated inside its length")
        if at < len(piece):
            self.stream.seek(-1, io.SEEK_CUR)
        self.prefix_size = index
        if size > _LARGEST:
            raise self.fault(f"claims {size} bytes, more than the limit of 2 GiB")
        data = self.read_some(min(size, _LARGEST_READ)) if size else b""
        if len(data) != size:
            data = self.read_rest(data, size)
        self.start = self.offset + index
        self.offset = self.start + size
        return data

    def read_rest(self, start: bytes, size: int) -> bytes:
        chunks, missing = [start], size - len(start)
        while missing > 0:
            chunk = self.read_some(min(missing, _LARGEST_READ)) if start else b""
            if not chunk:
                raise self.fault(f"is truncated: it needs {size} bytes, {size - missing} remain")
            chunks.append(chunk)
            missing -= len(chunk)
        return b"".join(chunks)

    def read_some(self, size: int) -> Any:
        try:
            data = self.read(size)
        except EOFError as error:  # How gzip, bz2 and lzma report a file that was cut off.
            raise self.fault(f"is truncated: {error}") from None
        if data is None:
            raise BlockingIOError(errno.EAGAIN, "read_delimited needs a blocking stream")
        return data

    def fault(self, reason: str) -> DecodeError:
        return DecodeError(f"message {self.count} of the stream {reason}", self.offset)


def _as_bytes(data: Any) -> bytes:
    return data if type(data) is bytes else bytes(memoryview(data))
