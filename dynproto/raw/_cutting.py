"""Making a well-formed message of the bytes before a fault."""

from collections.abc import Iterator

from dynproto import Descriptor, FieldDescriptor, wire
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.wire import OpenRecord, Record


def cut(data: bytes, offset: int, descriptor: Descriptor | None) -> tuple[bytes, str | None]:
    """Close every open message at the fault. Also return where the data ends, if it was cut off.

    A record that runs past the end of the data is itself the fault, yet may hold whole records.
    """
    levels = [OpenRecord(None, len(data))]
    position = wire.walk_to(data, offset, levels)
    is_cut_off = levels[-1].end == len(data) and wire.runs_out(data, position)
    last: list[OpenRecord] = []
    while is_cut_off and len(levels) < DEFAULT_DEPTH:
        position = wire.walk_to(data, len(data), levels, position)
        partial = wire.cut_off_record(data, position, levels[-1].end)
        if partial is None:
            break
        levels[-1].seen[partial.number, partial.wire_type] += 1
        last = [OpenRecord(partial, partial.end)]
        *_, (holder, field) = _fields_along([*levels, *last], descriptor)
        if not (field and field.message_type if holder else _starts_as_message(data, partial)):
            break
        levels.append(last.pop())
        position = partial.payload_start
    path = ".".join(_steps([*levels, *last], descriptor)) if is_cut_off else None
    return _close(data, levels, position), path


def _fields_along(
    levels: list[OpenRecord], holder: Descriptor | None
) -> Iterator[tuple[Descriptor | None, FieldDescriptor | None]]:
    """Yield the type that holds each open record, and its field, where the schema has them."""
    for record in (level.record for level in levels if level.record):
        fields = holder.all_fields if holder else ()
        field = next((each for each in fields if each.number == record.number), None)
        yield holder, field
        holder = field.message_type if field and field.wire_type == record.wire_type else None


def _steps(levels: list[OpenRecord], descriptor: Descriptor | None) -> Iterator[str]:
    fields = _fields_along(levels, descriptor)
    for outer, inner, (_, field) in zip(levels, levels[1:], fields, strict=False):
        assert inner.record is not None
        number, wire_type = inner.record[:2]
        if field is None:
            yield str(number)
            continue
        name = f"({field.full_name})" if field.is_extension else field.name
        is_listed = field.is_repeated and field.wire_type == wire_type
        yield f"{name}[{outer.seen[number, wire_type] - 1}]" if is_listed else name


def _starts_as_message(data: bytes, partial: Record) -> bool:
    start, end = partial.payload_start, partial.end
    if wire.as_text(data, start, end) is not None:
        return False
    position = wire.walk_to(data, end, [OpenRecord(None, end)], start)
    return position == end or wire.runs_out(data, position)


def _close(data: bytes, levels: list[OpenRecord], position: int) -> bytes:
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
