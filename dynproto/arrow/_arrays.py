"""Makes Arrow's arrays of the buffers that were built, and picks a batch's columns from them."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dynproto import Error, GetMessageClass, json_format
from dynproto._support.limits import DEPTH_CEILING
from dynproto.arrow import _unknown
from dynproto.arrow._columns import (
    ERROR_COLUMN,
    UNKNOWN_COLUMN,
    Buffers,
    Column,
    Kind,
    column_name,
    packed_bits,
)
from dynproto.arrow._schema import Plan, Route
from dynproto.records import check_carried

# From a row of some column to its record.
_Locate = Callable[[int], int]


class _Names:
    """An enum's dictionary. It only grows, as Arrow's files require of one batch after another."""

    def __init__(self, enum: Any) -> None:
        members = enum.values_by_number
        numbers = list(dict.fromkeys(value.number for value in enum.values))
        self._numbers = pa.array(numbers, pa.int32())
        self._names = pa.array([members[number].name for number in numbers], pa.string())

    def encode(self, numbers: pa.Array) -> pa.Array:
        places = pc.index_in(numbers, self._numbers)
        if places.null_count > numbers.null_count:
            new = numbers.filter(places.is_null()).drop_null().unique()
            self._numbers = pa.concat_arrays([self._numbers, new])
            self._names = pa.concat_arrays([self._names, new.cast(pa.string())])
            places = pc.index_in(numbers, self._numbers)
        return pa.DictionaryArray.from_arrays(places, self._names, safe=False)


class Assembler:
    """It takes the batches of one stream, in order."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._names: dict[Column, _Names] = {}
        self._gathered = [each for each in plan.root.walk() if each.kind is Kind.UNKNOWN]
        is_whole = plan.carries_unknown or plan.picks is None
        self._whole = set(plan.row.walk()) if is_whole else set()

    def records(self, buffers: Buffers, is_canonical: bool, reasons: dict[int, str]) -> pa.Array:
        """Return a struct for each record. Those that prove bad are added to `reasons`."""
        self._buffers, self._is_canonical, self._reasons = buffers, is_canonical, reasons
        self._found = _unknown.Found(buffers)
        filled = [each for each in self._gathered if len(buffers[each.index][3])]
        self._has_records = bool(filled)
        self.has_unknown = any(each.takes_all for each in filled)
        return self._array(self._plan.root, int)

    def _array(self, column: Column, locate: _Locate) -> pa.Array:
        array = self._known(column, locate)
        if self._has_records and column not in self._whole:
            for row, reason in self._found.misread(column, self._plan.descriptor):
                self._reasons.setdefault(locate(row), reason)
        if column is not self._plan.row or not self._plan.carries_unknown:
            return array
        parts = {column.name: array}
        if column.kind is Kind.STRUCT:
            parts = {child.name: array.field(child.name) for child in column.children}
        parts[UNKNOWN_COLUMN] = (
            self._found.cells(column) if self.has_unknown else pa.nulls(len(array), pa.binary())
        )
        return pa.StructArray.from_arrays(list(parts.values()), list(parts))

    def _known(self, column: Column, locate: _Locate) -> pa.Array:
        length, validity, offsets, values = self._buffers[column.index]
        kind = column.kind
        if kind is Kind.STRUCT:
            children = [self._array(child, locate) for child in column.children]
            names = [child.name for child in column.children]
            data_type = pa.struct(zip(names, (child.type for child in children), strict=True))
            return pa.Array.from_buffers(data_type, length, [validity], children=children)
        if kind in (Kind.LIST, Kind.MAP):
            bounds = memoryview(offsets).cast("i")
            parts = [
                self._array(child, lambda row: locate(bisect_right(bounds, row) - 1))
                for child in column.children
            ]
            if kind is Kind.MAP:
                self._found.keys[column] = parts[0]
            starts = pa.Array.from_buffers(pa.int32(), length + 1, [None, offsets])
            return (pa.MapArray if kind is Kind.MAP else pa.ListArray).from_arrays(starts, *parts)
        data_type = self._plan.stored_type(column)
        content = [offsets, values] if data_type.num_buffers == 3 else [values]
        array = pa.Array.from_buffers(data_type, length, [validity, *content])
        return self._finished(column, array, locate)

    def _finished(self, column: Column, array: pa.Array, locate: _Locate) -> pa.Array:
        source: Any = column.source
        if column.kind is Kind.SCALAR and source.enum_type and self._plan.has_enum_names:
            if column not in self._names:
                self._names[column] = _Names(source.enum_type)
            return self._names[column].encode(array)
        is_json = column.kind is Kind.JSON
        if not is_json and (column.kind is not Kind.SERIALIZED or self._is_canonical):
            return array
        parse, values = GetMessageClass(source.message_type).FromString, array.to_pylist()
        deep = {"max_recursion_depth": DEPTH_CEILING}
        for row, data in enumerate(values):
            try:
                if data is not None and is_json:
                    message = parse(data, **deep)
                    values[row] = json_format.MessageToJson(
                        message, indent=None, max_recursion_depth=DEPTH_CEILING
                    )
                    check_carried(message, "json", values[row])
                    if self._plan.unknown != "drop":
                        self.has_unknown |= self._found.take_from(message, column, row)
                elif data is not None:
                    values[row] = parse(data, **deep).SerializePartialToString(**deep)
            except Error as error:
                values[row] = None
                self._reasons.setdefault(locate(row), f"{source.full_name}: {error}")
        return pa.array(values, pa.string() if is_json else pa.binary())

    def batch(self, records: pa.Array, nulls: dict[int, str | None]) -> pa.RecordBatch:
        """Return the rows. Each record in `nulls` is one null row, with its error if it has one."""
        plan, count = self._plan, len(records)
        if nulls:
            is_set = pa.py_buffer(packed_bits(bytes(at not in nulls for at in range(count))))
            fields = [records.field(place) for place in range(records.type.num_fields)]
            records = pa.Array.from_buffers(records.type, count, [is_set], children=fields)
        levels, owners = _levels(records, plan.rows)
        columns = self._picked(levels, owners)
        errors = pa.nulls(len(levels[-1]), pa.string())
        if nulls:
            errors = pa.array([nulls.get(record) for record in range(count)], pa.string())
        if nulls and plan.rows:
            of_rows = pa.concat_arrays([owners[0], pa.array(list(nulls), pa.int64())])
            order = pc.sort_indices(of_rows)
            places = pc.if_else(pc.less(order, len(owners[0])), order, None)
            columns = {name: array.take(places) for name, array in columns.items()}
            errors = errors.take(of_rows.take(order))
        if plan.keeps_errors:
            columns[ERROR_COLUMN] = errors
        if not columns:
            return pa.RecordBatch.from_struct_array(pa.array([{}] * len(errors), pa.struct([])))
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def _picked(self, levels: list[pa.Array], owners: list[Any]) -> dict[str, pa.Array]:
        rows, picks = self._plan.rows, self._plan.picks
        if picks is None and not pa.types.is_struct(levels[-1].type):
            assert rows
            return {column_name(rows[-1]): levels[-1]}
        if picks is None:
            names = [field.name for field in levels[-1].type]
            return dict(zip(names, levels[-1].flatten(), strict=True))
        columns = {}
        for name, route in picks.items():
            shared = 0
            while shared < min(len(route), len(rows)) and route[shared] is rows[shared]:
                shared += 1
            array = _project(levels[shared], route[shared:])
            if name == UNKNOWN_COLUMN:
                array = pc.struct_field(array, [array.type.num_fields - 1])
            columns[name] = array if owners[shared] is None else array.take(owners[shared])
        return columns


def _levels(records: pa.Array, rows: Route) -> tuple[list[pa.Array], list[Any]]:
    """Return the messages at each step to the rows, and for each step every row's place among them.

    None stands for the places 0, 1, 2 and so on.
    """
    levels: list[pa.Array] = [records]
    owners: list[Any] = [None]
    for source in rows:
        array = _project(levels[-1], (source,))
        if source.is_repeated:
            # A null list, of a bad record, still has its elements.
            bounds = pa.ListArray.from_arrays(array.offsets, array.values)
            parents = pc.list_parent_indices(bounds)
            if array.null_count:
                parents = parents.filter(array.is_valid().take(parents))
            owners = [parents if each is None else each.take(parents) for each in owners]
            array = array.flatten()
        levels.append(array)
        owners.append(None)
    return levels, owners


def _project(array: pa.Array, route: Route) -> pa.Array:
    """Follow a route through structs, and through lists, which stay lists."""
    if not route:
        return array
    if pa.types.is_list(array.type):
        mask = array.is_null() if array.null_count else None
        return pa.ListArray.from_arrays(array.offsets, _project(array.values, route), mask=mask)
    return _project(
        pc.struct_field(array, [array.type.get_field_index(column_name(route[0]))]), route[1:]
    )
