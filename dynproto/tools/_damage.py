"""Bytes that do not parse: what can still be read of them, and what probably happened."""

import re
from collections import Counter
from typing import NamedTuple

from attrs import Factory, define

from dynproto import DecodeError, Descriptor, DynamicMessage, FieldDescriptor, GetMessageClass, wire
from dynproto._limits import DEFAULT_DEPTH
from dynproto.tools._encoding import (
    as_text,
    cut_off_record,
    fields_by_number,
    is_well_formed,
    wire_type_of,
)
from dynproto.tools._paths import field_name
from dynproto.wire import Record

_GRPC_HEADER = 5
_MOST_CUTS = 4
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"BZh": "compressed with bzip2",
    b"\xfd7zXZ\0": "compressed with xz",
    b"\xff\xfe": "UTF-16 text",
    b"\xfe\xff": "UTF-16 text",
    b"version https://git-lfs": "a Git LFS pointer, not the file that it stands for",
}
_TEXT_FORMS = {
    re.compile(r"(?:\s*(?:0x)?[0-9a-fA-F]{2},?)+\s*"): "hex",
    re.compile(r"[\w+/\r\n-]+=*\s*", re.ASCII): "base64",
    re.compile(r"\s*\{.*", re.DOTALL): "json",
    re.compile(r".*", re.DOTALL): "text",
}


class Damage(NamedTuple):
    """`readable` is a well-formed message made of what comes before the fault."""

    readable: bytes
    cause: str


def first_fault(data: bytes) -> DecodeError | None:
    """Return what is wrong with the bytes as a message of any type, if anything."""
    try:
        for _ in wire.read_records(data):
            pass
    except DecodeError as error:
        return error
    return None


def examine(data: bytes, offset: int, descriptor: Descriptor | None = None) -> Damage:
    """Look into the fault at `offset`. The cause is "" where there is no telling."""
    if frames := _grpc_frames(data):
        return _examine_grpc(data, frames)
    readable, end_path = _cut(data, offset, descriptor)
    rest = data[offset : offset + 64]
    if rest and not rest.strip() and offset + len(rest) == len(data):
        return Damage(readable, "a trailing newline was added, as by echo or an editor")
    if cause := _other_format(data):
        return Damage(b"", cause)
    if _is_delimited_stream(data):
        return Damage(b"", "it is a stream of length-prefixed messages; read it with --delimited")
    if offset and not data[offset:].strip(b"\0"):
        return Damage(readable, "the message is followed by zero bytes, as from padding")
    if end_path is not None:
        inside = f", in {end_path}" if end_path else ""
        return Damage(readable, f"the data was cut off at byte {len(data)}{inside}")
    return Damage(readable, "")


def salvage(descriptor: Descriptor, readable: bytes, max_depth: int) -> DynamicMessage:
    """Parse as much as possible: a record that was cut off can hide an earlier fault."""
    message_class = GetMessageClass(descriptor)
    for _ in range(_MOST_CUTS):
        try:
            return message_class.FromString(readable, max_recursion_depth=max_depth)
        except DecodeError as error:
            readable, _ = _cut(readable, error.offset, descriptor)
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


def _other_format(data: bytes) -> str:
    for signature, description in _SIGNATURES.items():
        if data.startswith(signature):
            return f"it is {description}"
    text = as_text(data, 0, len(data))
    if text is None:
        return ""
    sample = text.removeprefix("\ufeff")[:4096]
    form = next(name for pattern, name in _TEXT_FORMS.items() if pattern.fullmatch(sample))
    return f"it is not binary; read it with --from {form}"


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


@define
class _Level:
    """A message or group that is open at the fault. `record` is None for the outermost."""

    record: Record | None
    fields: dict[int, FieldDescriptor] | None
    end: int
    step: str = ""
    seen: Counter[int] = Factory(Counter)

    def field_for(self, record: Record) -> FieldDescriptor | None:
        field = self.fields.get(record.number) if self.fields else None
        return field if field is not None and wire_type_of(field) == record.wire_type else None

    def step_to(self, record: Record) -> str:
        field = self.fields.get(record.number) if self.fields else None
        if field is None:
            return str(record.number)
        is_listed = field.is_repeated and self.field_for(record)
        return field_name(field) + (f"[{self.seen[record.number]}]" if is_listed else "")

    def enter(self, record: Record) -> "_Level":
        field = self.field_for(record)
        fields = fields_by_number(field.message_type) if field and field.message_type else None
        end = self.end if record.wire_type == wire.START_GROUP else record.end
        return _Level(record, fields, end, self.step_to(record))


def _cut(data: bytes, offset: int, descriptor: Descriptor | None) -> tuple[bytes, str | None]:
    """Close every open message at the fault. Also return where the data ends, if it was cut off.

    A record that runs past the end of the data is itself the fault, yet may hold whole records.
    """
    levels = [_Level(None, fields_by_number(descriptor) if descriptor else None, len(data))]
    position, last_step = _advance(data, levels, 0, offset), ""
    is_cut_off = levels[-1].end == len(data) and _runs_out(data, position)
    while is_cut_off and len(levels) < DEFAULT_DEPTH:
        position = _advance(data, levels, position, len(data))
        partial = cut_off_record(data, position, levels[-1].end)
        if partial is None:
            break
        if not _holds_message(data, levels[-1], partial):
            last_step = levels[-1].step_to(partial)
            break
        levels.append(levels[-1].enter(partial))
        position = partial.payload_start
    steps = [step for step in (*(level.step for level in levels), last_step) if step]
    return _close(data, levels, position), ".".join(steps) if is_cut_off else None


def _advance(data: bytes, levels: list[_Level], position: int, offset: int) -> int:
    """Move to `offset`, or to an earlier fault, entering the records that contain it."""
    while position < offset:
        level = levels[-1]
        try:
            token = wire.read_token(data, position, level.end)
        except DecodeError:
            break
        if token.wire_type == wire.END_GROUP:
            opened = level.record
            if opened is None or (opened.number, opened.wire_type) != (
                token.number,
                wire.START_GROUP,
            ):
                break
            levels.pop()
        elif token.wire_type == wire.START_GROUP or offset < token.end:
            levels.append(level.enter(token))
            token = token._replace(end=token.payload_start)
        if token.wire_type != wire.END_GROUP:
            level.seen[token.number] += 1
        position = token.end
    return position


def _runs_out(data: bytes, position: int) -> bool:
    """Tell whether the record at `position` is sound as far as the data goes."""
    if cut_off_record(data, position, len(data)):
        return True
    try:
        wire.read_token(data, position, len(data))
    except DecodeError:
        # Zeros finish any number that was cut short.
        tail = data[position : position + 32]
        try:
            return wire.read_token(tail + bytes(8), 0, len(tail) + 8).end > len(tail) > 0
        except DecodeError:
            return False
    return False


def _holds_message(data: bytes, level: _Level, partial: Record) -> bool:
    if level.fields is not None:
        field = level.field_for(partial)
        return field is not None and field.message_type is not None
    start, end = partial.payload_start, partial.end
    if as_text(data, start, end) is not None:
        return False
    position = _advance(data, [_Level(None, None, end)], start, end)
    return position == end or _runs_out(data, position)


def _close(data: bytes, levels: list[_Level], position: int) -> bytes:
    """Return `data[:position]` with the lengths and end tags that the open levels need."""
    heads: list[bytes] = []
    tails: list[bytes] = []
    size = 0
    for record in (level.record for level in reversed(levels) if level.record):
        heads.append(data[record.payload_start : position])
        size += len(heads[-1])
        header = wire.encode_tag(record.number, record.wire_type)
        if record.wire_type == wire.START_GROUP:
            tails.append(wire.encode_tag(record.number, wire.END_GROUP))
            size += len(tails[-1])
        else:
            header += wire.encode_varint(size)
        heads.append(header)
        size += len(header)
        position = record.start
    return b"".join([data[:position], *reversed(heads), *tails])
