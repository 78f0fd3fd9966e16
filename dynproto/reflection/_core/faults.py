"""The wording of codec errors. An engine only says at which byte it stopped."""

from __future__ import annotations

from dynproto import wire
from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.limits import MAX_MESSAGE_SIZE, too_deep, too_deep_parts
from dynproto.descriptor import FieldDescriptor
from dynproto.reflection._core.layout import Field, Layout

_MOST_PATHS_SHOWN = 20


def too_large(size: int) -> str:
    return f"a message may have {MAX_MESSAGE_SIZE} bytes (2 GiB), and this one has {size} or more"


def too_large_to_encode(size: int) -> EncodeError:
    return EncodeError(too_large(size))


def too_large_to_write() -> EncodeError:
    """A writer stops on passing the limit, so it does not know the whole size."""
    return EncodeError(f"the message would take more than the limit of {MAX_MESSAGE_SIZE:,} bytes")


def too_deep_to_encode(limit: int) -> EncodeError:
    return EncodeError(too_deep(limit))


def incomplete(layout: Layout, missing: list[str]) -> EncodeError:
    shown = ", ".join(missing[:_MOST_PATHS_SHOWN])
    if len(missing) > _MOST_PATHS_SHOWN:
        shown += f" and {len(missing) - _MOST_PATHS_SHOWN} more"
    return EncodeError(
        f"{layout.descriptor.full_name} is missing required fields: {shown}", missing
    )


def path_step(field: Field) -> str:
    return f"({field.descriptor.full_name})" if field.is_extension else field.name


class _Level:
    """A message or group on the way to the fault. An unknown group has no layout."""

    def __init__(self, layout: Layout | None, walked: wire.OpenRecord, step: str) -> None:
        if layout is not None:
            layout.update()
        self.layout = layout
        self.end, self.seen = walked.end, walked.seen
        self.step = step

    def field_for(self, number: int, wire_type: int) -> Field | None:
        field = self.layout.by_number.get(number) if self.layout else None
        if field is None or field.wire_type == wire_type:
            return field
        is_packed = wire_type == wire.LENGTH_DELIMITED and field.is_list and not field.is_message
        return field if is_packed else None

    def step_to(self, number: int, wire_type: int, *, is_counted: bool) -> str:
        field = self.field_for(number, wire_type)
        if field is None:
            return str(number)
        if field.is_container and field.wire_type in (wire.LENGTH_DELIMITED, wire.START_GROUP):
            return f"{path_step(field)}[{self.seen[number, wire_type] - is_counted}]"
        return path_step(field)


def decode_error(layout: Layout, data: bytes, offset: int, depth_limit: int) -> DecodeError:
    """Explain what is wrong with the record at `offset`, the first fault in `data`."""
    levels = _levels_around(layout, data, offset)
    level = levels[-1]
    steps = [outer.step for outer in levels[1:]]
    try:
        tag = wire.read_varint(data, offset, level.end)[0]
        if level.field_for(tag >> 3, tag & 7):
            steps.append(level.step_to(tag >> 3, tag & 7, is_counted=False))
        token = wire.read_token(data, offset, level.end)
        cause = _explain(level, data, token, len(levels) > depth_limit)
        reason, hint = (cause, "") if cause else too_deep_parts(depth_limit)
    except DecodeError as error:
        reason, hint = error.reason, error.hint
    return DecodeError(
        f"not a valid {layout.descriptor.full_name}: {reason}", offset, ".".join(steps), hint=hint
    )


def _levels_around(layout: Layout, data: bytes, offset: int) -> list[_Level]:
    walked = [wire.OpenRecord(None, len(data))]
    wire.walk_to(data, offset, walked)
    inwards = iter(walked)
    levels = [_Level(layout, next(inwards), "")]
    for inner in inwards:
        outer, record = levels[-1], inner.record
        assert record is not None
        if extension := _item_around(outer, data, record, offset):
            levels.append(_Level(extension.child, next(inwards), path_step(extension)))
        else:
            field = outer.field_for(record.number, record.wire_type)
            step = outer.step_to(record.number, record.wire_type, is_counted=True)
            levels.append(_Level(field.child if field else None, inner, step))
    return levels


def _item_around(level: _Level, data: bytes, token: wire.Record, offset: int) -> Field | None:
    """Return the extension, if a token starts a MessageSet item whose payload holds the offset."""
    if not level.layout or not level.layout.is_message_set or token[:2] != wire.MESSAGE_SET_ITEM:
        return None
    try:
        item = wire.read_record(data, token.start, level.end, len(data))
    except DecodeError:  # The fault is in the item itself, so it is walked as a group.
        return None
    number, payload = wire.read_item(data, item)
    is_inside = payload is not None and payload.payload_start <= offset < payload.end
    return level.layout.by_number.get(number) if is_inside else None


def _explain(level: _Level, data: bytes, token: wire.Record, is_at_limit: bool) -> str | None:
    """Say what is wrong with a record that is well framed, or None if it is only too deep."""
    if token.wire_type == wire.END_GROUP:
        return f"the end of group {token.number} matches no start"
    if token.wire_type == wire.START_GROUP:
        return None if is_at_limit else f"group {token.number} is never closed"
    field = level.field_for(token.number, token.wire_type)
    if field is None or field.child is not None:
        return None
    if field.kind == FieldDescriptor.TYPE_STRING:
        return "a string is not valid UTF-8"
    position = token.payload_start
    while field.wire_type == wire.VARINT and position < token.end:
        position = wire.read_varint(data, position, token.end)[1]
    return f"{token.end - token.payload_start} bytes are not a whole number of packed values"
