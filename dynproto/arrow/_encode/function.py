"""The public function."""

import sys
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import dynproto
from dynproto._support.limits import DEPTH_CEILING
from dynproto.arrow import _unknown
from dynproto.arrow._columns import (
    ERROR_COLUMN,
    TICKS_PER_SECOND,
    UNKNOWN_COLUMN,
    column_name,
    shows_null_rows,
)
from dynproto.arrow._decoding import schema
from dynproto.arrow._encode import naming, values
from dynproto.arrow._encode.errors import ColumnError
from dynproto.arrow._encode.plan import Plan
from dynproto.arrow._encode.rows import Column, write_rows
from dynproto.arrow._options import check_choice, descriptor_of
from dynproto.arrow._types import has_type

_BATCH_ROWS = 1 << 16
_PIECE_BYTES = 1 << 18
_MOST_BINARY_BYTES = 2**31 - 2


def encode(
    message_class: Any, table: Any, *, time_unit: str = "ns", ignore_unknown: bool = False
) -> Any:
    """Return a binary array with one serialized message for each row, or raise ColumnError.

    `table` is anything that `pyarrow.table` takes, with the columns of `schema` or some of them.
    A row that stands for a bad record or a null payload gives null. `time_unit` is that of plain
    integers given for a Duration. `ignore_unknown` skips the columns that name no field. Past 2 GiB
    in all, the array is a large one.
    """
    check_choice("time_unit", time_unit, tuple(TICKS_PER_SECOND))
    descriptor = descriptor_of(message_class)
    table = _as_table(message_class, table)
    pieces, first_row = [pa.array([], pa.large_binary())], 0
    planner = partial(_plan, descriptor, time_unit=time_unit, ignore_unknown=ignore_unknown)
    for whole in table.to_batches(_BATCH_ROWS):
        batch, trees = _without_trees(whole)
        plan, root = _planned(planner, batch, first_row)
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
    for is_null in _null_rows(descriptor, table):
        if pc.any(is_null).as_py():
            payloads = pc.if_else(is_null.combine_chunks(), None, payloads)
    return payloads


def _null_rows(descriptor: dynproto.Descriptor, table: Any) -> Iterator[Any]:
    """Yield the ways in which a row stands for no message, each as a column of bools.

    Where only some fields have columns, a row of nulls may be a message with none of them set.
    """
    names = table.column_names
    if ERROR_COLUMN in names:
        yield table[ERROR_COLUMN].is_valid()
    fields = [each for each in descriptor.all_fields if column_name(each) in names]
    is_whole = UNKNOWN_COLUMN in names or len(fields) == len(descriptor.all_fields)
    if is_whole and shows_null_rows(fields):
        named = naming.field_columns(descriptor, table)
        columns = [column for name, column in named if naming.is_known(descriptor, name)]
        if all(column.null_count for column in columns):
            yield reduce(pc.and_, [column.is_null() for column in columns])
    elif UNKNOWN_COLUMN in names and table[UNKNOWN_COLUMN].null_count < len(table):
        cells = table[UNKNOWN_COLUMN].cast(pa.large_binary())
        yield pc.equal(cells, _unknown.NO_MESSAGE).fill_null(False)


def _as_table(message_class: Any, table: Any) -> Any:
    if isinstance(table, pa.Table):
        return table
    if isinstance(table, pa.RecordBatch):
        return pa.Table.from_batches([table])
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(table, pandas.DataFrame):
        return pa.table(table)
    # pandas keeps a map as a list of pairs, from which Arrow cannot work out a type.
    typed = {
        field.name: field.type
        for field in schema(message_class)
        if has_type(field.type, pa.types.is_map)
    }
    columns = [
        pa.array(column, typed.get(name) if column.dtype == object else None)
        for name, column in table.items()
    ]
    return pa.table(columns, names=[str(name) for name in table.columns])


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


def _plan(descriptor: dynproto.Descriptor, batch: Any, **options: Any) -> tuple[Plan, Column]:
    plan = Plan(**options)
    return plan, plan.root(descriptor, naming.field_columns(descriptor, batch), len(batch))


def _planned(
    plan: Callable[[Any], tuple[Plan, Column]], batch: Any, first_row: int
) -> tuple[Plan, Column]:
    """Whole columns are checked at once, so the row at fault is found by halving."""
    try:
        return plan(batch)
    except ColumnError as error:
        fault = error
    # A fault that needs no rows is one of names or types.
    plan(batch.slice(0, 0))
    start, end = 0, len(batch)
    while end - start > 1:
        middle = (start + end) // 2
        try:
            plan(batch.slice(start, middle - start))
        except ColumnError:
            end = middle
        else:
            start = middle
    try:
        plan(batch.slice(start, 1))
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
