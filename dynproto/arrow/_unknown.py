"""The column `(unknown)`: gathering a row's unknown fields from every depth, and putting them back.

Where only the row's own message has any, a cell is their records. Otherwise it is a zero byte, with
which no record starts, and a serialized `Level`. A cell explains itself because other programs do
not pass a table's metadata on.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import dynproto
from dynproto import DecodeError, Descriptor, FieldDescriptor
from dynproto._support.limits import DEPTH_CEILING
from dynproto.arrow._columns import Buffers, Column, Kind
from dynproto.reflection._core.cursor import read_level
from dynproto.wire import LENGTH_DELIMITED, VARINT, encode_tag, encode_varint, read_records

TREE_MARK = b"\0"
# The cell of a null payload, where the other columns would pass for an empty message.
NO_MESSAGE = TREE_MARK
_SCHEMA = """
    syntax = "proto3";
    message Level {
      bytes records = 1;
      repeated Inner inner = 2;
      string key = 3;  // in a map; a number in digits, or "true" or "false"
    }
    message Inner {
      uint32 number = 1;
      repeated Level levels = 2;  // of a list, one for every element
    }
"""
_RECORDS, _INNER, _KEY = 1, 2, 3
_NUMBER, _LEVELS = 1, 2
_MISREAD = (
    "has a value that this schema cannot read; use the writer's schema, or drop unknown fields to "
    "take it as unset"
)
_NOTHING = pa.scalar(b"", pa.large_binary())


@cache
def _level_class() -> Any:
    return dynproto.load({"unknown.proto": _SCHEMA}).message_class("Level")


class Found:
    """The unknown fields of one batch. Its arrays have empty bytes where there are none."""

    def __init__(self, buffers: Buffers) -> None:
        self._buffers = buffers
        self.keys: dict[Column, pa.Array] = {}
        self._in_json: dict[Column, dict[int, bytes]] = {}

    def take_from(self, message: Any, column: Column, row: int) -> bool:
        """Note the unknown fields of a message that became JSON, and say whether it has any."""
        whole = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
        message.DiscardUnknownFields()
        if message.ByteSize() == len(whole):
            return False
        level = _level_of(type(message).FromString(whole, max_recursion_depth=DEPTH_CEILING))
        tree = level.SerializeToString(max_recursion_depth=DEPTH_CEILING)
        self._in_json.setdefault(column, {})[row] = tree
        return True

    def misread(self, column: Column, root: Descriptor) -> Iterator[tuple[int, str]]:
        """Yield the rows in which a field that is read has a value that a parse does not take."""
        own = self._own(column)
        if own is None:
            return
        held = column.source.message_type if column.source else root
        assert held is not None
        read = [child.source for child in column.children] or held.all_fields
        fields = {source.number: source for source in read if source is not None}
        for row in pc.indices_nonzero(pc.binary_length(own)).to_pylist():
            numbers = (record.number for record in read_records(own[row].as_py()))
            if (number := next(filter(fields.__contains__, numbers), None)) is not None:
                yield row, f"{fields[number].full_name} {_MISREAD}"

    def cells(self, column: Column) -> pa.Array:
        length = self._buffers[column.index][0]
        own, level = self._own(column), self._level(column)
        cells = pa.repeat(_NOTHING, length) if own is None else own
        if level is not None:
            is_deep = (
                _is_filled(level) if own is None else pc.not_equal(level, _some(_RECORDS, own))
            )
            cells = pc.if_else(is_deep, _joined(TREE_MARK, level), cells)
        return pc.if_else(_is_filled(cells), cells, None).cast(pa.binary())

    def _own(self, column: Column) -> pa.Array | None:
        if column.unknown is None:
            return None
        length, _, offsets, values = self._buffers[column.unknown.index]
        if not len(values):
            return None
        array = pa.Array.from_buffers(pa.binary(), length, [None, offsets, values])
        return array.cast(pa.large_binary())

    def _level(self, column: Column) -> pa.Array | None:
        """Return a serialized `Level` for each message of a column, or None if all are empty."""
        if trees := self._in_json.get(column):
            rows = range(self._buffers[column.index][0])
            return pa.array([trees.get(row, b"") for row in rows], pa.large_binary())
        own = self._own(column)
        parts = [] if own is None else [_some(_RECORDS, own)]
        parts += [inner for child in column.children if (inner := self._inner(child)) is not None]
        return _joined(*parts) if parts else None

    def _inner(self, column: Column) -> pa.Array | None:
        is_container = column.kind in (Kind.LIST, Kind.MAP)
        levels = self._level(column.children[-1] if is_container else column)
        if levels is None:
            return None
        if column.kind is Kind.MAP:
            keys = self.keys[column].cast(pa.large_string()).cast(pa.large_binary())
            levels = pc.if_else(_is_filled(levels), _joined(levels, _some(_KEY, keys)), _NOTHING)
        content = _each(_LEVELS, levels) if column.kind is Kind.LIST else _some(_LEVELS, levels)
        if is_container:
            levels, content = self._by_owner(column, levels), self._by_owner(column, content)
        assert column.source is not None
        number = encode_tag(_NUMBER, VARINT) + encode_varint(column.source.number)
        return pc.if_else(_is_filled(levels), _each(_INNER, _joined(number, content)), _NOTHING)

    def _by_owner(self, column: Column, items: pa.Array) -> pa.Array:
        length, _, offsets, _ = self._buffers[column.index]
        starts = pa.Array.from_buffers(pa.int32(), length + 1, [None, offsets])
        return pc.binary_join(pa.ListArray.from_arrays(starts, items), _NOTHING)


def _is_filled(array: pa.Array) -> pa.Array:
    return pc.not_equal(array, _NOTHING)


def _joined(*parts: Any) -> pa.Array:
    typed = [pa.scalar(each, _NOTHING.type) if isinstance(each, bytes) else each for each in parts]
    return pc.binary_join_element_wise(*typed, _NOTHING)


def _each(number: int, payloads: pa.Array) -> pa.Array:
    """Make a record of each payload."""
    sizes, tag = (
        pc.binary_length(payloads).dictionary_encode(),
        encode_tag(number, LENGTH_DELIMITED),
    )
    heads = [tag + encode_varint(size) for size in sizes.dictionary.to_pylist()]
    return _joined(pa.array(heads, _NOTHING.type).take(sizes.indices), payloads)


def _some(number: int, payloads: pa.Array) -> pa.Array:
    """Make a record of each payload that is not empty."""
    return pc.if_else(_is_filled(payloads), _each(number, payloads), _NOTHING)


def _level_of(message: Any) -> Any:
    level = _level_class()(records=read_level(message)[1])
    for source, value in message.ListFields():
        if (source.map_value or source).message_type is None:
            continue
        inner = level.inner.add(number=source.number)
        if source.is_map:
            for key in sorted(value):
                inner.levels.append(_level_of(value[key]))
                inner.levels[-1].key = key
        else:
            inner.levels.extend(map(_level_of, value if source.is_repeated else [value]))
    return level


def put_back(message: Any, cell: bytes) -> None:
    """Add the unknown fields of a cell that starts with TREE_MARK, or raise ValueError.

    Those of a message that has been taken out of the row go with it.
    """
    try:
        level = _level_class().FromString(cell[1:], max_recursion_depth=DEPTH_CEILING)
        _put_back(message, level)
    except DecodeError as error:
        raise ValueError(f"the bytes are not valid: {error.reason}") from None


def _put_back(message: Any, level: Any) -> None:
    if level.inner:
        present = {source.number: (source, value) for source, value in message.ListFields()}
        for inner in level.inner:
            if inner.number in present:
                for child, below in _paired(*present[inner.number], inner.levels):
                    _put_back(child, below)
    if level.records:
        message.MergeFromString(level.records, max_recursion_depth=DEPTH_CEILING)


def _paired(source: FieldDescriptor, value: Any, levels: Any) -> list[tuple[Any, Any]]:
    if (source.map_value or source).message_type is None:
        raise ValueError(f"they belong inside {source.full_name}, which holds no message")
    if source.is_map:
        keys = {str(key).lower() if isinstance(key, int) else key: key for key in value}
        return [(value[keys[level.key]], level) for level in levels if level.key in keys]
    children = value if source.is_repeated else [value]
    if len(children) != len(levels):
        raise ValueError(
            f"they belong to the {len(levels)} elements that {source.full_name} had, and it now "
            f"has {len(children)}; drop the column to go without them"
        )
    return list(zip(children, levels, strict=True))
