"""Which columns a call asks for, and their types in Arrow."""

from collections.abc import Sequence
from operator import index
from typing import Any

import pyarrow as pa

import dynproto
from dynproto import Descriptor, DynamicMessage, FieldDescriptor
from dynproto._support.suggestions import did_you_mean
from dynproto.arrow._columns import (
    DEEPEST,
    TICKS_PER_SECOND,
    UNKNOWN_COLUMN,
    Column,
    Kind,
    Planner,
    Wanted,
    column_name,
)
from dynproto.tools import EVERY, Path

Route = tuple[FieldDescriptor, ...]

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


def descriptor_of(message_class: Any) -> Descriptor:
    """Return the type of one of our classes, or a copy of that of one of Google's."""
    if isinstance(message_class, type) and issubclass(message_class, DynamicMessage):
        descriptor: Descriptor = message_class.DESCRIPTOR
        return descriptor
    if not isinstance(message_class, type) or not hasattr(message_class, "DESCRIPTOR"):
        raise TypeError(f"expected a message class, got {type(message_class).__name__}")
    return dynproto.load(message_class).FindMessageTypeByName(message_class.DESCRIPTOR.full_name)


class Plan:
    """`root` is the tree that is read, and `row` its column at the end of the route `rows`.

    `picks` has the name of each column of the result and its route from the root, or is None for
    all of a row's fields.
    """

    def __init__(
        self,
        message_class: Any,
        columns: Sequence[str] | None = None,
        rows: str | None = None,
        *,
        enums: str = "names",
        time_unit: str = "ns",
        unroll: int = 0,
        unknown: str = "keep",
        errors: str = "raise",
    ) -> None:
        self.has_enum_names = _choice("enums", enums, ("names", "numbers")) == "names"
        self.time_unit = _choice("time_unit", time_unit, tuple(TICKS_PER_SECOND))
        self.unknown = _choice("unknown", unknown, ("keep", "drop", "warn"))
        self.keeps_errors = _choice("errors", errors, ("raise", "null")) == "null"
        if index(unroll) < 0:
            raise ValueError(f"unroll must not be negative, got {unroll}")
        if isinstance(columns, str):
            raise TypeError("columns must be a list of paths, not a single one")
        self.descriptor = descriptor_of(message_class)
        self.rows = () if rows is None else _route(self.descriptor, rows)
        if self.rows and not _is_list_of_messages(self.rows[-1]):
            raise ValueError(f"rows must name a repeated message field, and {rows!r} is none")
        self.picks = None if columns is None else {path: self._pick(path) for path in columns}
        self.carries_unknown = (
            unknown == "keep" if self.picks is None else UNKNOWN_COLUMN in self.picks
        )
        if self.carries_unknown and unknown != "keep":
            raise ValueError(f"the column {UNKNOWN_COLUMN} needs unknown='keep'")
        if self.picks == {}:
            raise ValueError("columns must name at least one field")
        wanted = Wanted()
        for route in [self.rows] if self.picks is None else self.picks.values():
            _follow(wanted, route).is_whole = True
        # Even with no field of their own, the rows must be read as structs.
        _follow(wanted, self.rows)
        planner = Planner(
            unroll=unroll,
            sees_unknown=unknown != "drop",
            takes_all=self.carries_unknown or unknown == "warn",
        )
        self.root = self.row = planner.root(self.descriptor, wanted)
        self.column_count = planner.count
        for source in self.rows:
            self.row = next(child for child in self.row.children if child.source is source)
            if self.row.kind is Kind.LIST:
                self.row = self.row.children[0]

    def _pick(self, path: str) -> Route:
        """A path starts at a row if it can, and otherwise, or after `$`, at the record."""
        if path == UNKNOWN_COLUMN:
            return self.rows
        if self.rows and not path.lstrip().startswith("$"):
            assert self.rows[-1].message_type is not None
            try:
                return self.rows + _route(self.rows[-1].message_type, path)
            except KeyError as error:
                try:
                    return _route(self.descriptor, path)
                except KeyError:
                    raise error from None
        return _route(self.descriptor, path)

    def stored_type(self, column: Column) -> pa.DataType:
        """Return the type of a column that has no children, before enums get their names."""
        source = column.scalar
        if source is not None and source.type != FieldDescriptor.TYPE_BYTES:
            return _SCALAR_TYPES[source.cpp_type]
        if column.kind is Kind.TIMESTAMP:
            return pa.timestamp(self.time_unit, "UTC")
        if column.kind is Kind.DURATION:
            return pa.duration(self.time_unit)
        return pa.bool_() if column.kind is Kind.EMPTY else pa.binary()


def _choice(option: str, value: str, allowed: tuple[str, ...]) -> str:
    if value not in allowed:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, allowed))}, got {value!r}")
    return value


def _is_list_of_messages(source: FieldDescriptor) -> bool:
    return source.is_repeated and not source.is_map and source.message_type is not None


def _follow(wanted: Wanted, route: Route) -> Wanted:
    for source in route:
        wanted = wanted.inside.setdefault(source, Wanted())
    return wanted


def _route(descriptor: Descriptor, path: str) -> Route:
    route: list[FieldDescriptor] = []
    held: Descriptor | None = descriptor
    steps = Path.parse(path)
    if not 0 < len(steps) <= DEEPEST:
        raise ValueError(f"a path must have from 1 to {DEEPEST} steps, got {path!r}")
    for step in steps:
        if step.descends or not (step.key is None or step.key is EVERY):
            raise ValueError(f"{path!r} must have only names and [*]")
        if held is None:
            raise KeyError(f"{path!r} goes inside {route[-1].name}, which can only be read whole")
        fields = {column_name(source): source for source in held.all_fields}
        if step.name not in fields:
            hint = did_you_mean(step.name, list(fields))
            raise KeyError(f"{held.full_name} has no field {step.name!r}{hint}")
        route.append(fields[step.name])
        held = None if route[-1].is_map else route[-1].message_type
    return tuple(route)
