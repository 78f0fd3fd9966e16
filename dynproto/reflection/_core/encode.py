"""The binary encoder of the pure engine."""

from collections.abc import Callable, Iterable
from typing import Any

from dynproto import wire
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.reflection._core.faults import too_deep_to_encode, too_large_to_encode
from dynproto.reflection._core.layout import Field, Layout
from dynproto.reflection._core.scalar_bytes import encoder_for, little_endian
from dynproto.reflection._core.scalar_checks import sorted_keys
from dynproto.wire import LENGTH_DELIMITED, VARINT, encode_tag, encode_varint


class _Output(bytearray):
    """The bytes so far, and the options of the call that writes them."""

    __slots__ = (
        "deep",
        "depth_limit",
        "deterministic",
        "floor",
        "is_complete",
        "upb_order",
        "waiting",
    )
    depth_limit: int
    deterministic: bool
    upb_order: str | None
    is_complete: bool
    # Recursion stops below this much room, at a message that is in `deep` or else joins `waiting`.
    floor: int
    deep: dict[int, bytes]
    waiting: list[tuple[Any, int]]


_DEEPEST_RECURSION = 16
# Appends a field's records, given its stored value and how many levels may follow.
_Write = Callable[[_Output, Any, int], None]


def encode(message: Any, deterministic: bool, depth_limit: int, complete: bool) -> bytes | None:
    output = _write_root(message, deterministic, depth_limit)
    if len(output) > MAX_MESSAGE_SIZE:
        raise too_large_to_encode(len(output))
    return None if complete and not output.is_complete else bytes(output)


def encoded_size(message: Any, depth_limit: int) -> int:
    return len(_write_root(message, False, depth_limit))


def _write_root(message: Any, deterministic: bool, depth_limit: int) -> _Output:
    """A deep message is written in bands of levels. A band waits for those below it."""
    output = _Output()
    output.deterministic, output.depth_limit, output.is_complete = deterministic, depth_limit, True
    output.upb_order = message._layout_.upb_order if deterministic else None
    output.deep, output.waiting = {}, [(message, depth_limit)]
    while True:
        top, room = output.waiting[-1]
        output.floor = max(room - _DEEPEST_RECURSION, 0)
        _write_message(output, top, room)
        if output.waiting[-1][0] is top:
            if top is message:
                return output
            output.deep[id(output.waiting.pop()[0])] = bytes(output)
        output.clear()


def _write_deep(output: _Output, message: Any, room: int) -> None:
    if room < 0:
        raise too_deep_to_encode(output.depth_limit)
    if id(message) in output.deep:
        output += output.deep.pop(id(message))
    else:
        output.waiting.append((message, room))


def _write_message(output: _Output, message: Any, room: int) -> None:
    if room < output.floor:
        _write_deep(output, message, room)
        return
    layout, values = message._layout_, message._values_
    writers = layout.format_tables.get("binary") or _writers_of(layout)
    for number in _in_upb_order(layout, values) if output.upb_order else sorted(values):
        writers[number](output, values[number], room)
    for field in layout.required:
        if field.number not in values or (field.is_message and values[field.number]._unset_):
            output.is_complete = False
    if message._unknown_bytes_:
        output += message._unknown_bytes_


def _in_upb_order(layout: Layout, numbers: Iterable[int]) -> list[int]:
    """Fields ascend, and then extensions descend."""
    return sorted(
        numbers, key=lambda each: (1, -each) if layout.by_number[each].is_extension else (0, each)
    )


class _Writers(dict[int, _Write]):
    """A type's writers by field number, each made when its field is first written."""

    layout: Layout

    def __missing__(self, number: int) -> _Write:
        write = self[number] = _writer(self.layout.by_number[number], self.layout.is_message_set)
        return write


def _writers_of(layout: Layout) -> _Writers:
    writers = layout.format_tables["binary"] = _Writers()
    writers.layout = layout
    return writers


def _writer(field: Field, in_message_set: bool = False) -> _Write:
    if field.is_map:
        return _map_writer(field)
    if field.is_message:
        return _message_writer(field, in_message_set)
    if field.is_list:
        return _packed_writer(field) if field.is_packed else _list_writer(field)
    tag, encode_value = encode_tag(field.number, field.wire_type), encoder_for(field)

    def write(output: _Output, value: Any, room: int) -> None:
        output += tag
        output += encode_value(value)

    return write


def _insert_length(output: _Output, start: int) -> None:
    """Fill in the byte reserved before `start`. A longer length moves the payload."""
    size = len(output) - start
    if size < 0x80:
        output[start - 1] = size
    else:
        output[start - 1 : start] = encode_varint(size)


def _message_writer(field: Field, in_message_set: bool) -> _Write:
    opening, closing = encode_tag(field.number, field.wire_type), b""
    has_length = field.wire_type == LENGTH_DELIMITED
    if in_message_set:
        opening, closing = wire.item_framing(field.number)
    elif not has_length:
        closing = encode_tag(field.number, wire.END_GROUP)
    if has_length:
        opening += b"\0"

    def write(output: _Output, child: Any, room: int) -> None:
        if not child._unset_:
            output += opening
            start = len(output)
            _write_message(output, child, room - 1)
            if has_length:
                _insert_length(output, start)
            output += closing

    def write_all(output: _Output, children: Any, room: int) -> None:
        for child in children._items:
            write(output, child, room)

    return write_all if field.is_list else write


def _map_writer(field: Field) -> _Write:
    opening = encode_tag(field.number, LENGTH_DELIMITED) + b"\0"
    write_key, write_value = _writer(field.key), _writer(field.value)

    def write(output: _Output, container: Any, room: int) -> None:
        entries = container._items
        if entries and not room:
            raise too_deep_to_encode(output.depth_limit)
        for key in sorted_keys(entries, output.upb_order) if output.deterministic else entries:
            output += opening
            start = len(output)
            write_key(output, key, room - 1)
            write_value(output, entries[key], room - 1)
            _insert_length(output, start)

    return write


def _list_writer(field: Field) -> _Write:
    tag, encode_value = encode_tag(field.number, field.wire_type), encoder_for(field)

    def write(output: _Output, container: Any, room: int) -> None:
        for value in container._items:
            output += tag
            output += encode_value(value)

    def write_fixed(output: _Output, container: Any, room: int) -> None:
        packed, width = little_endian(container._items).tobytes(), container._items.itemsize
        for start in range(0, len(packed), width):
            output += tag
            output += packed[start : start + width]

    return write if field.wire_type in (VARINT, LENGTH_DELIMITED) else write_fixed


def _packed_writer(field: Field) -> _Write:
    tag, encode_value = encode_tag(field.number, LENGTH_DELIMITED), encoder_for(field)

    def write(output: _Output, container: Any, room: int) -> None:
        if not container._items:
            return
        if field.wire_type == VARINT:
            payload = b"".join(map(encode_value, container._items))
        else:
            payload = little_endian(container._items).tobytes()
        output += tag + encode_varint(len(payload))
        output += payload

    return write
