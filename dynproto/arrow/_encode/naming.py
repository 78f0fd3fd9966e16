"""Columns that are no field as they stand: paths such as `top.n`, and facts about records."""

import re
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dynproto import Descriptor, FieldDescriptor
from dynproto.arrow._columns import ERROR_COLUMN, META, PARTITION_MARK, UNKNOWN_COLUMN, column_name
from dynproto.arrow._encode import values
from dynproto.arrow._encode.errors import ColumnError

Named = list[tuple[str, Any]]
_NOT_FIELDS = {ERROR_COLUMN, *(f"({name})" for name in META)}
# What pandas adds.
_INDEX = "__index_level_"
_PATH = re.compile(r"(?:\$\.)?(\([^)]*\)|\w+)(?:\[\*\])?(?:\.(.+))?", re.DOTALL)
_FROM_TEXT = {
    FieldDescriptor.CPPTYPE_BOOL: pa.bool_(),
    FieldDescriptor.CPPTYPE_FLOAT: pa.float64(),
    FieldDescriptor.CPPTYPE_DOUBLE: pa.float64(),
    FieldDescriptor.CPPTYPE_ENUM: pa.string(),
    FieldDescriptor.CPPTYPE_STRING: pa.string(),
}


def field_columns(descriptor: Descriptor, batch: Any) -> Named:
    """Return the columns that are for fields. A partition is one only if it has a field's name."""
    columns = []
    for column, array in zip(batch.schema, batch.columns, strict=True):
        source = descriptor.fields_by_name.get(column.name)
        if not PARTITION_MARK.items() <= (column.metadata or {}).items():
            if column.name not in _NOT_FIELDS and not column.name.startswith(_INDEX):
                columns.append((column.name, array))
        elif source is not None:
            try:
                columns.append((column.name, array.cast(pa.string()).cast(_type_in_text(source))))
            except pa.ArrowInvalid as error:
                raise ColumnError(str(error), column.name) from None
    return columns


def is_known(descriptor: Descriptor, name: str) -> bool:
    """Tell whether a column is for a field, a path into one, or the unknown fields."""
    first = path[1] if (path := _PATH.fullmatch(name)) else name
    names = (it for each in descriptor.all_fields for it in (column_name(each), each.json_name))
    return name == UNKNOWN_COLUMN or not {name, first}.isdisjoint(names)


def _type_in_text(source: FieldDescriptor) -> pa.DataType:
    """A time needs its zone, since Spark names a folder in that of its session."""
    if (held := source.message_type) is None:
        return _FROM_TEXT.get(source.cpp_type, pa.decimal128(20, 0))
    if held.well_known_name == "Timestamp":
        return pa.timestamp("ns", "UTC")
    is_wrapper = held.well_known_name and "value" in held.fields_by_name
    return _type_in_text(held.fields_by_name["value"]) if is_wrapper else pa.string()


def nested(columns: Named, fields: dict[str, Any]) -> Named:
    """Gather the columns whose paths go into one field as that field's column."""
    own: Named = []
    inside: dict[str, Named] = {}
    for name, array in columns:
        path = None if name in fields else _PATH.fullmatch(name)
        if path is None or path[1] not in fields or fields[path[1]].is_map:
            own.append((name, array))
        elif path[2] is None:
            own.append((path[1], array))
        else:
            inside.setdefault(path[1], []).append((path[2], values.plain(array)))
    for name, parts in inside.items():
        try:
            own.append((name, _of_lists(parts) if fields[name].is_container else _struct(parts)))
        except ColumnError as error:
            raise ColumnError(error.reason, f"{name}.{error.column}") from None
    return own


def _struct(parts: Named, *, may_be_unset: bool = True) -> Any:
    arrays = [array for _, array in parts]
    unset = reduce(pc.and_, [array.is_null() for array in arrays]) if may_be_unset else None
    return pa.StructArray.from_arrays(arrays, [name for name, _ in parts], mask=unset)


def _of_lists(parts: Named) -> Any:
    items, bounds = [], None
    for name, array in parts:
        try:
            own, ends = values.items_of(array)
        except ColumnError as error:
            raise ColumnError(error.reason, name) from None
        if bounds is not None and not ends.equals(bounds):
            raise ColumnError(f"its list has another length than that of {parts[0][0]}", name)
        items.append((name, own))
        bounds = ends
    starts = pa.concat_arrays([pa.array([0], pa.int64()), bounds])
    return pa.LargeListArray.from_arrays(starts, _struct(items, may_be_unset=False))
