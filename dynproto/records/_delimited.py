"""Streams of messages, each preceded by its length as a varint."""

import errno
import io
from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from dynproto._support.errors import DecodeError
from dynproto._support.limits import DEFAULT_DEPTH, MAX_MESSAGE_SIZE, depth_limit
from dynproto.reflection._classes import DynamicMessage, MessageClass
from dynproto.wire import encode_varint

_Message = TypeVar("_Message", bound=DynamicMessage)
_LONGEST_PREFIX = 10
# A length is only a claim, and `read(n)` allocates n bytes before it knows that they exist.
_CHUNK_SIZE = 1 << 20


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class _Writable(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


def read_delimited(
    message_class: type[_Message], stream: _Readable, *, max_recursion_depth: int = DEFAULT_DEPTH
) -> Iterator[_Message]:
    """Yield the length-prefixed messages of a binary stream, one at a time.

    Nothing is read past the message just yielded. A damaged or cut-off stream yields the whole
    messages before the fault, then raises DecodeError; its offset counts from where reading began.
    """
    if not isinstance(message_class, MessageClass):
        raise TypeError(f"expected a message class, got {type(message_class).__name__}")
    _check_stream(stream, "read")
    return _read_messages(message_class, stream, depth_limit(max_recursion_depth))


def write_delimited(
    stream: _Writable,
    messages: Iterable[DynamicMessage],
    *,
    deterministic: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> None:
    """Write each message after its length. On EncodeError the stream holds those before it."""
    _check_stream(stream, "write")
    if isinstance(messages, DynamicMessage):
        raise TypeError("expected an iterable of messages; for one, pass [message]")
    is_raw = isinstance(stream, io.RawIOBase)
    for message in messages:
        if not isinstance(message, DynamicMessage):
            raise TypeError(f"expected a dynproto message, got {type(message).__name__}")
        data = message.SerializeToString(
            deterministic=deterministic, max_recursion_depth=max_recursion_depth
        )
        record = encode_varint(len(data)) + data
        if is_raw:
            _write_all(stream, record)
        else:
            stream.write(record)


def _check_stream(stream: object, method: str) -> None:
    if not hasattr(stream, method) or isinstance(stream, io.TextIOBase):
        raise TypeError(
            f"expected a binary stream, such as open(path, '{method[0]}b') or an io.BytesIO, "
            f"got {type(stream).__name__}"
        )


def _write_all(stream: _Writable, data: bytes) -> None:
    """Write to an unbuffered stream, which may take only a part at a time."""
    position = 0
    while position < len(data):
        written = stream.write(data[position : position + _CHUNK_SIZE])
        if not written:
            raise BlockingIOError(errno.EAGAIN, "write_delimited needs a blocking stream")
        position += written


def _read_messages(
    message_class: type[_Message], stream: _Readable, depth: int
) -> Iterator[_Message]:
    offset = count = 0
    while True:
        count += 1
        try:
            prefix = _read_prefix(stream)
            if prefix is None:
                return
            size, prefix_size = prefix
            data = _read_exactly(stream, size)
        except DecodeError as error:
            raise DecodeError(f"message {count} of the stream {error.reason}", offset) from None
        except EOFError as error:  # How gzip, bz2 and lzma report a file that was cut off.
            raise DecodeError(
                f"message {count} of the stream is truncated: {error}", offset
            ) from None
        offset += prefix_size
        try:
            message = message_class.FromString(data, max_recursion_depth=depth)
        except DecodeError as error:
            reason = f"message {count} of the stream: {error.reason}"
            raise DecodeError(reason, offset + error.offset, error.path) from None
        offset += size
        yield message


def _read_prefix(stream: _Readable) -> tuple[int, int] | None:
    """Return a length and the number of bytes that gave it, or None at the end of the stream."""
    size = 0
    for index in range(_LONGEST_PREFIX):
        byte = _read_some(stream, 1)
        if not byte:
            if index == 0:
                return None
            raise DecodeError("is truncated inside its length")
        size |= (byte[0] & 0x7F) << 7 * index
        if byte[0] < 0x80:
            if size > MAX_MESSAGE_SIZE:
                raise DecodeError(f"claims {size} bytes, more than the limit of 2 GiB")
            return size, index + 1
    raise DecodeError(f"has a length longer than {_LONGEST_PREFIX} bytes")


def _read_exactly(stream: _Readable, size: int) -> bytes:
    chunks = []
    missing = size
    while missing:
        chunk = _read_some(stream, min(missing, _CHUNK_SIZE))
        if not chunk:
            raise DecodeError(f"is truncated: it needs {size} bytes, {size - missing} remain")
        chunks.append(chunk)
        missing -= len(chunk)
    return b"".join(chunks)


def _read_some(stream: _Readable, size: int) -> bytes:
    data = stream.read(size)
    if data is None:
        raise BlockingIOError(errno.EAGAIN, "read_delimited needs a blocking stream")
    return data
