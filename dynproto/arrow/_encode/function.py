"""The public function."""

import sys
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import dynproto
from dynproto._support.limits import DEPTH_CEILING
from dynproto.arrow import _unknown
from dynproto.arrow._columns import ERROR_COLUMN, UNKNOWN_COLUMN
from dynproto.arrow._decoding import schema
from dynproto.arrow._encode import values
from dynproto.arrow._encode.errors import ColumnError
from dynproto.arrow._encode.plan import Plan
from dynproto.arrow._encode.rows import Column, write_rows
from dynproto.arrow._schema import descriptor_of

_BATCH_ROWS = 1 << 16
_PIECE_BYTES = 1 << 18
_MOST_BINARY_BYTES = 2**31 - 2
# What pandas adds.
_INDEX = "__index_level_"


def encode(message_class: Any, table: Any) -> Any:
    """Return a binary array with one serialized message for each row, or raise ColumnError.

    `table` is anything that `pyarrow.table` takes, with the columns of `schema` or some of them.
    A row that stands for a bad record gives null. Past 2 GiB in all, the array is a large one.
    """
    descriptor = descriptor_of(message_class)
    table = _as_table(message_class, table)
    pieces, first_row = [pa.array([], pa.large_binary())], 0
    for whole in table.to_batches(_BATCH_ROWS):
        batch, trees = _without_trees(whole)
        plan, root = _planned(descriptor, batch, first_row)
        start = first_row
        for piece in _pieces(root, len(batch)):
            if plan.has_unchecked_bytes:
                _check(descriptor, piece, first_row)
            cells = trees[first_row - start : first_row - start + len(piece)]
            pieces.append(_restored(descriptor, piece, cells, first_row) if any(cells) else piece)
            first_row += len(piece)
    payloads = pa.concat_arrays(pieces)
    if payloads.buffers()[2].size <= _MOST_BINARY_BYTES:
        payloads = payloads.cast(pa.binary())
    if ERROR_COLUMN in table.column_names and table[ERROR_COLUMN].null_count < len(table):
        payloads = pc.if_else(table[ERROR_COLUMN].is_null().combine_chunks(), payloads, None)
    return payloads


def _as_table(message_class: Any, table: Any) -> Any:
    if isinstance(table, pa.Table):
        return table
    if isinstance(table, pa.RecordBatch):
        return pa.Table.from_batches([table])
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(table, pandas.DataFrame):
        return pa.table(table)
    # pandas keeps a map as a list of pairs, from which Arrow cannot work out a type.
    typed = {field.name: field.type for field in schema(message_class) if _has_map(field.type)}
    columns = [
        pa.array(column, typed.get(name) if column.dtype == object else None)
        for name, column in table.items()
    ]
    return pa.table(columns, names=[str(name) for name in table.columns])


def _has_map(kind: Any) -> bool:
    parts = (kind.field(index).type for index in range(kind.num_fields))
    return pa.types.is_map(kind) or any(map(_has_map, parts))


def _without_trees(batch: Any) -> tuple[Any, list[bytes | None]]:
    """Take out the cells of unknown fields that cannot simply be appended to their rows."""
    place = batch.schema.get_field_index(UNKNOWN_COLUMN)
    if place < 0 or batch[place].null_count == len(batch):
        return batch, []
    try:
        cells = values.as_bytes(values.plain(batch[place]), "bytes")
    except ColumnError as error:
        raise ColumnError(error.reason, UNKNOWN_COLUMN) from None
    is_tree = pc.starts_with(cells, _unknown.TREE_MARK)
    trees = pc.if_else(is_tree, cells, None).to_pylist() if is_tree.true_count else []
    return batch.set_column(place, UNKNOWN_COLUMN, pc.if_else(is_tree, None, cells)), trees


def _restored(
    descriptor: dynproto.Descriptor, piece: Any, trees: list[bytes | None], first_row: int
) -> Any:
    message_class, payloads = dynproto.GetMessageClass(descriptor), piece.to_pylist()
    for row, tree in enumerate(trees):
        if tree is not None:
            message = message_class.FromString(payloads[row], max_recursion_depth=DEPTH_CEILING)
            try:
                _unknown.put_back(message, tree)
            except ValueError as error:
                raise ColumnError(str(error), UNKNOWN_COLUMN, first_row + row) from None
            payloads[row] = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
    return pa.array(payloads, pa.large_binary())


def _plan(descriptor: dynproto.Descriptor, batch: Any) -> tuple[Plan, Column]:
    plan = Plan()
    columns = [
        (name, array)
        for name, array in zip(batch.schema.names, batch.columns, strict=True)
        if name != ERROR_COLUMN and not name.startswith(_INDEX)
    ]
    return plan, plan.root(descriptor, columns, len(batch))


def _planned(descriptor: dynproto.Descriptor, batch: Any, first_row: int) -> tuple[Plan, Column]:
    """Whole columns are checked at once, so the row at fault is found by halving."""
    try:
        return _plan(descriptor, batch)
    except ColumnError as error:
        fault = error
    # A fault that needs no rows is one of names or types.
    _plan(descriptor, batch.slice(0, 0))
    start, end = 0, len(batch)
    while end - start > 1:
        middle = (start + end) // 2
        try:
            _plan(descriptor, batch.slice(start, middle - start))
        except ColumnError:
            end = middle
        else:
            start = middle
    try:
        _plan(descriptor, batch.slice(start, 1))
    except ColumnError as error:
        fault = error
    raise ColumnError(fault.reason, fault.column, first_row + start) from None


def _pieces(root: Column, count: int) -> Iterator[Any]:
    done = 0
    while done < count:
        data, offsets = write_rows(root, done, _PIECE_BYTES)
        rows = len(offsets) // 8 - 1
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        yield pa.Array.from_buffers(pa.large_binary(), rows, buffers)
        done += rows


def _check(descriptor: dynproto.Descriptor, payloads: Any, first_row: int) -> None:
    message_class = dynproto.GetMessageClass(descriptor)
    for row, payload in enumerate(payloads.to_pylist(), first_row):
        try:
            message_class.FromString(payload, max_recursion_depth=DEPTH_CEILING)
        except dynproto.DecodeError as error:
            reason = f"the serialized bytes in it are not valid: {error.reason}"
            raise ColumnError(reason, error.path, row) from None
