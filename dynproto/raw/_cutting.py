"""Making a well-formed message of the bytes before a fault."""

from collections import Counter

from attrs import Factory, define

from dynproto import DecodeError, Descriptor, FieldDescriptor, wire
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.raw._wire_shapes import as_text, cut_off_record, runs_out, wire_type_of
from dynproto.tools._paths import field_name
from dynproto.tools._types import fields_by_number
from dynproto.wire import Record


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


def cut(data: bytes, offset: int, descriptor: Descriptor | None) -> tuple[bytes, str | None]:
    """Close every open message at the fault. Also return where the data ends, if it was cut off.

    A record that runs past the end of the data is itself the fault, yet may hold whole records.
    """
    levels = [_Level(None, fields_by_number(descriptor) if descriptor else None, len(data))]
    position, last_step = _advance(data, levels, 0, offset), ""
    is_cut_off = levels[-1].end == len(data) and runs_out(data, position)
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


def _holds_message(data: bytes, level: _Level, partial: Record) -> bool:
    if level.fields is not None:
        field = level.field_for(partial)
        return field is not None and field.message_type is not None
    start, end = partial.payload_start, partial.end
    if as_text(data, start, end) is not None:
        return False
    position = _advance(data, [_Level(None, None, end)], start, end)
    return position == end or runs_out(data, position)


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
