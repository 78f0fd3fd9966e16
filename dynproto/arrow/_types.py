"""The Arrow types of columns."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from dynproto import FieldDescriptor
from dynproto.arrow._columns import Column, Kind
from dynproto.arrow._options import Options
from dynproto.arrow._plan import Plan

_SCALAR_TYPES = {
    FieldDescriptor.CPPTYPE_INT32: pa.int32(),
    FieldDescriptor.CPPTYPE_INT64: pa.int64(),
    FieldDescriptor.CPPTYPE_UINT32: pa.uint32(),
    FieldDescriptor.CPPTYPE_UINT64: pa.uint64(),
    FieldDescriptor.CPPTYPE_FLOAT: pa.float32(),
    FieldDescriptor.CPPTYPE_DOUBLE: pa.float64(),
    FieldDescriptor.CPPTYPE_BOOL: pa.bool_(),
    FieldDescriptor.CPPTYPE_ENUM: pa.int32(),
    FieldDescriptor.CPPTYPE_STRING: pa.string(),
}
# They are what Spark makes of Parquet's unsigned numbers.
_SIGNED = {pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20, 0)}


class Types:
    """Those of a column: as it is built, and in the result. A map has also that of its entries."""

    final: pa.DataType

    def __init__(self, column: Column, below: "list[Types]", options: Options) -> None:
        kind, inner = column.kind, [each.final for each in below]
        self.enum = column.source.enum_type if kind is Kind.SCALAR and column.source else None
        self.enum = None if options.enums == "numbers" else self.enum
        if kind is Kind.STRUCT:
            self.built = pa.struct(zip((each.name for each in column.children), inner, strict=True))
        elif kind is Kind.MAP:
            self.built = pa.map_(*inner)
            self.entries = self.built.field(0).type
        else:
            self.built = pa.list_(*inner) if inner else _leaf_type(column, options.unit)
        self.final = pa.string() if kind is Kind.JSON else self.built
        if self.enum:
            is_plain = options.portable or options.enums == "strings"
            self.final = pa.string() if is_plain else pa.dictionary(pa.int32(), pa.string())
        elif options.portable and not inner:
            self.final = _SIGNED.get(self.built, self.final)
        self.has_values = kind not in (Kind.STRUCT, Kind.LIST, Kind.MAP)
        self.has_offsets = self.built.num_buffers == 3
        self.is_final = self.final is self.built and kind is not Kind.SERIALIZED


def types_of(plan: Plan) -> list[Types]:
    """Return them in the order of the plan's columns."""
    found: dict[Column, Types] = {}
    for column in reversed(plan.columns):
        found[column] = Types(column, [found[each] for each in column.children], plan.options)
    return [found[column] for column in plan.columns]


def _leaf_type(column: Column, time_unit: str) -> pa.DataType:
    source = column.scalar
    if source is not None and source.type != FieldDescriptor.TYPE_BYTES:
        return _SCALAR_TYPES[source.cpp_type]
    if column.kind is Kind.TIMESTAMP:
        return pa.timestamp(time_unit, "UTC")
    if column.kind is Kind.DURATION:
        return pa.duration(time_unit)
    return pa.bool_() if column.kind is Kind.EMPTY else pa.binary()


def valid_text(text: str) -> str:
    """A file's name need not be UTF-8, as Arrow's strings must."""
    return text.encode(errors="backslashreplace").decode()


def has_type(kind: pa.DataType, test: Callable[[pa.DataType], bool]) -> bool:
    inner = (kind.field(place).type for place in range(kind.num_fields))
    return test(kind) or any(has_type(each, test) for each in inner)


def retyped(
    kind: pa.DataType, described: Any, leaf: Callable[[pa.DataType, Any], pa.DataType]
) -> pa.DataType:
    """`described` is the same type in Spark's JSON, if that is known."""
    known = described if isinstance(described, dict) else {}

    def inner(field: pa.Field, own: Any) -> pa.Field:
        return field.with_type(retyped(field.type, own, leaf))

    if pa.types.is_struct(kind):
        by_name = {each["name"]: each["type"] for each in known.get("fields", ())}
        return pa.struct(inner(each, by_name.get(each.name)) for each in kind)
    if pa.types.is_map(kind):
        return pa.map_(kind.key_field, inner(kind.item_field, known.get("valueType")))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(inner(kind.value_field, known.get("elementType")))
    return leaf(kind, described)
