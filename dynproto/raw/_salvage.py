"""Bytes that do not parse: what can still be read of them, and what probably happened."""

from codecs import BOM_UTF8
from typing import NamedTuple

from dynproto import DecodeError, Descriptor, DynamicMessage, GetMessageClass, wire
from dynproto.raw._cutting import cut
from dynproto.records._saved_forms import foreign_format, spelling_of, written_form
from dynproto.wire import as_text, is_well_formed

_GRPC_HEADER = 5
_MOST_CUTS = 4
_REPLACEMENT_CHARACTER = "\ufffd".encode()


class Damage(NamedTuple):
    """`readable` is a well-formed message made of what comes before the fault."""

    readable: bytes
    cause: str


def examine(data: bytes, offset: int, descriptor: Descriptor | None = None) -> Damage:
    """Look into the fault at `offset`. The cause is "" where there is no telling."""
    if frames := _grpc_frames(data):
        return _examine_grpc(data, frames)
    if foreign := foreign_format(data):
        return Damage(b"", f"it is {foreign}")
    if form := spelling_of(data) or written_form(data):
        return Damage(b"", f"it is not binary; read it with --from {form}")
    readable, end_path = cut(data, offset, descriptor)
    rest = data[offset:]
    if rest.isspace():
        return Damage(readable, "a trailing newline was added, as by echo or an editor")
    # A newline is also the tag of a string or message in field 1.
    if not data.startswith(b"\n") and as_text(data, 0, len(data)) is not None:
        return Damage(b"", "it is text, but neither JSON nor text format")
    if _is_delimited_stream(data):
        return Damage(b"", "it is a stream of length-prefixed messages; read it with --delimited")
    if data.startswith(BOM_UTF8) or _REPLACEMENT_CHARACTER in data[offset : offset + 8]:
        return Damage(readable, "the bytes were saved or sent as text, which changed them")
    if offset and not rest.strip(b"\0"):
        return Damage(readable, "the message is followed by zero bytes, as from padding")
    if end_path is not None:
        inside = f", in {end_path}" if end_path else ""
        return Damage(readable, f"the data was cut off{inside}")
    return Damage(readable, "")


def sound_part(data: bytes, max_depth: int) -> bytes:
    """Return what can be read of data that may be damaged, with no schema."""
    fault = first_fault(data, max_depth)
    if fault is None:
        return data
    readable = examine(data, fault.offset).readable
    return b"" if first_fault(readable, max_depth) else readable


def first_fault(data: bytes, max_depth: int) -> DecodeError | None:
    """Return what is wrong with the bytes as a message of any type, if anything."""
    try:
        for _ in wire.read_records(data, max_depth=max_depth):
            pass
    except DecodeError as error:
        return error
    return None


def salvage(descriptor: Descriptor, readable: bytes, max_depth: int) -> DynamicMessage:
    """Parse as much as possible: a record that was cut off can hide an earlier fault."""
    message_class: type[DynamicMessage] = GetMessageClass(descriptor)
    for _ in range(_MOST_CUTS):
        try:
            return message_class.FromString(readable, max_recursion_depth=max_depth)
        except DecodeError as error:
            readable, _ = cut(readable, error.offset, descriptor)
    return message_class()


def _grpc_frames(data: bytes) -> list[tuple[int, int]]:
    """Return the spans of the payloads, if the data is a series of whole gRPC frames."""
    frames, position = [], 0
    while position + _GRPC_HEADER <= len(data) and data[position] in (0, 1):
        start = position + _GRPC_HEADER
        position = start + int.from_bytes(data[position + 1 : start], "big")
        frames.append((start, position))
        if position == start and len(frames) > 1:
            return []  # A run of zeros is more likely padding.
    # gRPC-Web ends with a frame of trailers.
    is_whole = position == len(data) or data[position : position + 1] == b"\x80"
    return frames if is_whole else []


def _examine_grpc(data: bytes, frames: list[tuple[int, int]]) -> Damage:
    start, end = frames[0]
    what = "a gRPC frame" if len(frames) == 1 else f"{len(frames)} gRPC frames"
    if data[0]:
        return Damage(b"", f"it is {what}, compressed after a {_GRPC_HEADER}-byte header")
    readable = data[start:end] if is_well_formed(data, start, end) else b""
    return Damage(readable, f"it is {what}; the message is bytes {start} to {end - 1}")


def _is_delimited_stream(data: bytes) -> bool:
    position = 0
    while position < len(data):
        try:
            size, start = wire.read_varint(data, position, len(data))
        except DecodeError:
            return False
        position = start + size
        if position > len(data) or not is_well_formed(data, start, position):
            return False
    return any(data)
