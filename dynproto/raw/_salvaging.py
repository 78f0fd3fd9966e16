"""Bytes that do not parse: what can still be read of them, and what probably happened."""

from codecs import BOM_UTF8
from typing import Any, NamedTuple

from dynproto import DecodeError, Descriptor, DynamicMessage, GetMessageClass, records, wire
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.raw._arguments import as_bytes, as_descriptor
from dynproto.raw._cutting import cut

_MOST_CUTS = 4
_REPLACEMENT_CHARACTER = "\ufffd".encode()


class Salvage(NamedTuple):
    """What can be read of some bytes. `error` is None if that is all of them.

    `readable` is a well-formed message made of what comes before the fault, and `message` is that
    parsed, if a type was given. `cause` is "" where there is no telling. Where the bytes are
    sound but are not one binary message, `form` or `framing` names the way to read them.
    """

    message: Any
    readable: bytes
    error: DecodeError | None = None
    cause: str = ""
    form: str | None = None
    framing: str | None = None


def salvage(
    data: bytes,
    message_type: type[DynamicMessage] | Descriptor | None = None,
    *,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> Salvage:
    """Read as much of damaged bytes as can be read, and say what is wrong with the rest."""
    data, max_depth = as_bytes(data), depth_limit(max_recursion_depth)
    descriptor = None if message_type is None else as_descriptor(message_type)
    try:
        return Salvage(_read(data, descriptor, max_depth), data)
    except DecodeError as fault:
        error = fault.with_traceback(None)
    found = _diagnose(data, error.offset, descriptor)._replace(error=error)
    readable = found.readable
    # A record that was cut off can hide an earlier fault.
    for _ in range(_MOST_CUTS):
        try:
            message = _read(readable, descriptor, max_depth)
            return found._replace(message=message, readable=readable)
        except DecodeError as fault:
            readable, _ = cut(readable, fault.offset, descriptor)
    return found._replace(message=_read(b"", descriptor, max_depth), readable=b"")


def _read(data: bytes, descriptor: Descriptor | None, max_depth: int) -> Any:
    if descriptor is not None:
        return GetMessageClass(descriptor).FromString(data, max_recursion_depth=max_depth)
    for _ in wire.read_records(data, max_depth=max_depth):
        pass
    return None


def _diagnose(data: bytes, offset: int, descriptor: Descriptor | None) -> Salvage:
    if other := records.recognize(data):
        return Salvage(None, other.first, None, other.cause, other.form, other.framing)
    readable, end_path = cut(data, offset, descriptor)
    rest = data[offset:]
    if rest.isspace():
        cause = "a trailing newline was added, as by echo or an editor"
    # A newline is also the tag of a string or message in field 1.
    elif not data.startswith(b"\n") and wire.as_text(data, 0, len(data)) is not None:
        readable, cause = b"", "it is text, but neither JSON nor text format"
    elif data.startswith(BOM_UTF8) or _REPLACEMENT_CHARACTER in data[offset : offset + 8]:
        cause = "the bytes were saved or sent as text, which changed them"
    elif offset and not rest.strip(b"\0"):
        cause = "the message is followed by zero bytes, as from padding"
    elif end_path is not None:
        cause = f"the data was cut off, in {end_path}" if end_path else "the data was cut off"
    else:
        cause = ""
    return Salvage(None, readable, cause=cause)
