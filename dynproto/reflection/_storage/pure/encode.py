"""The binary encoder of the pure engine."""

from collections.abc import Callable, Iterator
from typing import Any

from dynproto import wire
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.reflection._storage.faults import too_deep_to_encode, too_large_to_encode
from dynproto.reflection._storage.layout import Field, Layout
from dynproto.reflection._storage.pure.scalars import little_endian, writer_for
from dynproto.reflection._storage.scalar_checks import sorted_keys
from dynproto.wire import LENGTH_DELIMITED, VARINT, encode_tag, encode_varint


class _Output(bytearray):
    """The bytes so far, and the options of the call that writes them."""

    __slots__ = ("depth_limit", "deterministic", "is_complete")
    depth_limit: int
    deterministic: bool
    is_complete: bool


# Where a writer would recurse, it yields the child and how many levels may follow that.
_Children = Iterator[tuple[Any, int]]
# Appends a field's records, given its stored value and how many levels may follow.
_Write = Callable[[_Output, Any, int], _Children | None]


def encode(message: Any, deterministic: bool, depth_limit: int, complete: bool) -> bytes | None:
    output = _write_root(message, deterministic, depth_limit)
    if len(output) > MAX_MESSAGE_SIZE:
        raise too_large_to_encode(len(output))
    return None if complete and not output.is_complete else bytes(output)


def encoded_size(message: Any, depth_limit: int) -> int:
    return len(_write_root(message, False, depth_limit))


def _write_root(message: Any, deterministic: bool, depth_limit: int) -> _Output:
    output = _Output()
    output.deterministic, output.depth_limit, output.is_complete = deterministic, depth_limit, True
    stack = [_write_message(output, message, depth_limit)]
    while stack:
        for child, room in stack[-1]:
            stack.append(_write_message(output, child, room))
            break
        else:
            stack.pop()
    return output


def _write_message(output: _Output, message: Any, room: int) -> _Children:
    if room < 0:
        raise too_deep_to_encode(output.depth_limit)
    layout, values = message._layout_, message._values_
    writers = layout.format_tables.get("binary") or _writers_of(layout)
    for number in sorted(values):
        children = writers[number](output, values[number], room)
        if children is not None:
            yield from children
    for field in layout.required:
        if field.number not in values or (field.is_message and values[field.number]._unset_):
            output.is_complete = False
    if message._unknown_bytes_:
        output += message._unknown_bytes_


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
    tag, encode_value = encode_tag(field.number, field.wire_type), writer_for(field)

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

    def write(output: _Output, value: Any, room: int) -> _Children:
        for child in value._items if field.is_list else () if value._unset_ else (value,):
            output += opening
            start = len(output)
            yield child, room - 1
            if has_length:
                _insert_length(output, start)
            output += closing

    return write


def _map_writer(field: Field) -> _Write:
    opening = encode_tag(field.number, LENGTH_DELIMITED) + b"\0"
    write_key, write_value = _writer(field.key), _writer(field.value)

    def write(output: _Output, container: Any, room: int) -> _Children:
        entries = container._items
        if entries and not room:
            raise too_deep_to_encode(output.depth_limit)
        for key in sorted_keys(entries) if output.deterministic else entries:
            output += opening
            start = len(output)
            write_key(output, key, room - 1)
            yield from write_value(output, entries[key], room - 1) or ()
            _insert_length(output, start)

    return write


def _list_writer(field: Field) -> _Write:
    tag, encode_value = encode_tag(field.number, field.wire_type), writer_for(field)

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
    tag, encode_value = encode_tag(field.number, LENGTH_DELIMITED), writer_for(field)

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
