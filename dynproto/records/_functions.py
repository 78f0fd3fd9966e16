"""Reading or writing a whole stream in one call."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial as bind
from typing import Any, TypeVar, overload

from dynproto import DynamicMessage
from dynproto._support.compressions import compression_by_name
from dynproto._support.limits import DEFAULT_DEPTH, MAX_MESSAGE_SIZE
from dynproto._support.unknown import OnReading, OnWriting
from dynproto.records._pieces import (
    AUTO,
    FRAMINGS,
    SINGLE,
    WRITTEN,
    Batch,
    Format,
    check_choice,
    check_message_class,
)
from dynproto.records._reader import Readable, Reader
from dynproto.records._recognizing import framing_by_name
from dynproto.records._source import check_stream
from dynproto.records._writer import Writable, Writer

_Message = TypeVar("_Message", bound=DynamicMessage)
_Source = str | os.PathLike[str] | Readable
_PAYLOADS_AT_ONCE = 1024


@overload
def read(
    message_class: type[_Message],
    source: _Source,
    framing: str = ...,
    *,
    compression: str | None = ...,
    topics: Collection[str] | None = ...,
    guess: bool = ...,
    unknown: OnReading = ...,
    ignore_unknown: bool = ...,
    max_recursion_depth: int = ...,
    max_record_size: int = ...,
) -> Iterator[_Message]: ...
@overload
def read(
    message_class: None,
    source: _Source,
    framing: str = ...,
    *,
    compression: str | None = ...,
    topics: Collection[str] | None = ...,
    guess: bool = ...,
    unknown: OnReading = ...,
    ignore_unknown: bool = ...,
    max_recursion_depth: int = ...,
    max_record_size: int = ...,
) -> Iterator[Any]: ...
def read(
    message_class: type[DynamicMessage] | None,
    source: _Source,
    framing: str = AUTO,
    *,
    compression: str | None = "auto",
    topics: Collection[str] | None = None,
    guess: bool = False,
    unknown: OnReading = "keep",
    ignore_unknown: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
    max_record_size: int = MAX_MESSAGE_SIZE,
) -> Iterator[Any]:
    """Yield the messages of a file or binary stream, in constant memory.

    With no class, yield each record's bytes or, from MCAP, messages of the file's own types.
    With no `framing`, TFRecord and MCAP are recognized, and a name such as `.jsonl` is followed.
    A cut-off or corrupt stream yields its whole records, then raises RecordError.
    """

    def content(reader: Reader) -> Iterator[Any]:
        if message_class is not None or reader.format.framing == "mcap":
            return reader.messages(message_class)
        return reader.payloads()

    opener = bind(
        _opener(message_class, source, framing),
        compression=compression,
        topics=topics,
        guess=guess,
        unknown=unknown,
        ignore_unknown=ignore_unknown,
        max_recursion_depth=max_recursion_depth,
        max_record_size=max_record_size,
    )
    return _opened(opener, content)


def batches(
    source: _Source,
    framing: str = AUTO,
    *,
    message_class: type[DynamicMessage] | None = None,
    size: int = 1 << 20,
    compression: str | None = "auto",
    topics: Collection[str] | None = None,
    guess: bool = False,
    unknown: OnReading = "keep",
    ignore_unknown: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
    max_record_size: int = MAX_MESSAGE_SIZE,
) -> Iterator[Batch]:
    """Yield the records as binary, about `size` bytes at a time. The options are those of `read`.

    JSON and text need the class. In MCAP it picks a type.
    """
    opener = bind(
        _opener(message_class, source, framing),
        compression=compression,
        topics=topics,
        guess=guess,
        unknown=unknown,
        ignore_unknown=ignore_unknown,
        max_recursion_depth=max_recursion_depth,
        max_record_size=max_record_size,
        chunk_size=size,
    )
    return _opened(opener, lambda reader: reader.batches(message_class, size))


def _opener(
    message_class: type[DynamicMessage] | None, source: _Source, framing: str
) -> Callable[..., Reader]:
    """Check the arguments now, and leave the file alone until the first record is asked for."""
    check_choice("framing", framing, (AUTO, *FRAMINGS, SINGLE))
    if message_class is not None:
        check_message_class(message_class)
    if not isinstance(source, str | os.PathLike):
        check_stream(source, "read")
    form = None if framing == AUTO else "binary"
    return bind(Reader, source, framing, form=form, message_class=message_class)


def _opened(
    opener: Callable[[], Reader], content: Callable[[Reader], Iterator[Any]]
) -> Iterator[Any]:
    with opener() as reader:
        yield from content(reader)


def write(
    destination: str | os.PathLike[str] | Writable,
    messages: Iterable[DynamicMessage | bytes],
    framing: str = AUTO,
    *,
    compression: str | None = "auto",
    frame_compression: str | None = None,
    trailers: Mapping[str, str] | None = None,
    array: bool = False,
    indent: int | str | None = None,
    deterministic: bool = False,
    partial: bool = False,
    unknown: OnWriting = "keep",
    plain_nans: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> int:
    """Write messages, or their bytes, and return how many. A path is replaced only on success.

    By default a path is framed and compressed as its extension says. `frame_compression` and
    `trailers` are for gRPC, and `array` and `indent` for JSON. The rest are those of a Writer.
    """
    name = os.fspath(destination) if isinstance(destination, str | os.PathLike) else ""
    if framing == AUTO:
        framing = framing_by_name(name) or "varint"
    check_choice("framing", framing, FRAMINGS)
    if isinstance(messages, DynamicMessage | bytes | bytearray | str):
        raise TypeError("expected an iterable of messages; for one, pass [message]")
    if (frame_compression or trailers) and framing != "grpc":
        raise ValueError("frame_compression and trailers are for the framing 'grpc'")
    if (array or indent is not None) and framing != "json":
        raise ValueError("array and indent are for the framing 'json'")
    if compression == "auto":
        compression = compression_by_name(name)
    stored = Format(
        form=framing if framing in WRITTEN else "binary",
        framing=framing,
        compression=compression,
        frame_compression=frame_compression,
        trailers=dict(trailers or {}),
        array=array,
        indent=indent,
    )
    with Writer(
        destination,
        stored,
        deterministic=deterministic,
        partial=partial,
        unknown=unknown,
        plain_nans=plain_nans,
        max_recursion_depth=max_recursion_depth,
    ) as writer:
        for message in _of_column(messages) if hasattr(messages, "to_pylist") else messages:
            writer.write(message)
    return writer.count


def _of_column(column: Any) -> Iterator[bytes]:
    """Yield the payloads of an Arrow array, such as `arrow.encode` returns."""
    if column.null_count:
        raise ValueError("a null payload is no message; drop_null() leaves those out")
    for start in range(0, len(column), _PAYLOADS_AT_ONCE):
        yield from column[start : start + _PAYLOADS_AT_ONCE].to_pylist()
