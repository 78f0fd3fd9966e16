"""Messages that follow their length as a varint, on a stream that others may also use."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from dynproto import DynamicMessage
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.records._framings.exact_reader import ExactReader
from dynproto.records._framings.prefixed import FRAMERS
from dynproto.records._pieces import check_message_class
from dynproto.records._reader import Readable
from dynproto.records._source import check_stream, writing_all
from dynproto.records._writer import Writable

_Message = TypeVar("_Message", bound=DynamicMessage)


def read_delimited(
    message_class: type[_Message], stream: Readable, *, max_recursion_depth: int = DEFAULT_DEPTH
) -> Iterator[_Message]:
    """Yield the length-prefixed messages of a binary stream, one at a time.

    Nothing is read past the message just yielded. A damaged or cut-off stream yields the whole
    messages before the fault, then raises DecodeError; its offset counts from where reading began.
    """
    check_message_class(message_class)
    check_stream(stream, "read")
    depth = depth_limit(max_recursion_depth)
    parse: Callable[..., _Message] = message_class.FromString
    if depth != DEFAULT_DEPTH:
        parse = partial(parse, max_recursion_depth=depth)
    return ExactReader(parse, stream)


def write_delimited(
    stream: Writable,
    messages: Iterable[DynamicMessage],
    *,
    deterministic: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> None:
    """Write each message after its length. On EncodeError the stream holds those before it."""
    check_stream(stream, "write")
    if isinstance(messages, DynamicMessage):
        raise TypeError("expected an iterable of messages; for one, pass [message]")
    frame, write = FRAMERS["varint"], writing_all(stream)
    for message in messages:
        if not isinstance(message, DynamicMessage):
            raise TypeError(f"expected a dynproto message, got {type(message).__name__}")
        data = message.SerializeToString(
            deterministic=deterministic, max_recursion_depth=max_recursion_depth
        )
        write(frame(data))
