"""Matches the columns of a batch with fields, and brings them to the forms that `rows` reads."""

from collections import defaultdict
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import dynproto
from dynproto import json_format
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto._support.suggestions import did_you_mean
from dynproto.arrow._columns import UNKNOWN_COLUMN
from dynproto.arrow._encode import naming, values
from dynproto.arrow._encode.errors import ColumnError
from dynproto.arrow._encode.rows import Column
from dynproto.reflection._core.layout import Field, Layout, layout_of

_JSON_TYPES = ("Struct", "Value", "ListValue")

_Named = list[tuple[str, Any]]


class Plan:
    def __init__(self, *, time_unit: str, ignore_unknown: bool) -> None:
        self._time_unit, self._ignore_unknown = time_unit, ignore_unknown
        # Whether bytes from the table go into the messages as they are.
        self.has_unchecked_bytes = False
        self._depth = 0

    def root(self, descriptor: dynproto.Descriptor, columns: _Named, count: int) -> Column:
        return Column(
            "message", None, count, None, None, self._fields(layout_of(descriptor), columns)
        )

    def _fields(self, layout: Layout, columns: _Named) -> tuple[Column, ...]:
        """Return the columns of a message in the order that they are written."""
        if self._depth >= DEFAULT_DEPTH:
            raise ColumnError(f"structs nest more than {DEFAULT_DEPTH} levels deep")
        self._depth += 1
        by_name = _fields_by_name(layout)
        planned: dict[float, Column | None] = {}
        chosen: dict[Any, _Named] = defaultdict(list)
        for name, array in naming.nested(columns, by_name):
            field = by_name.get(name)
            try:
                if field is None and name != UNKNOWN_COLUMN:
                    if self._ignore_unknown:
                        continue
                    hint = did_you_mean(name, by_name)
                    raise ColumnError(f"{layout.descriptor.full_name} has no such field{hint}")
                place = float("inf") if field is None else field.number
                if place in planned:
                    raise ColumnError("another column gives the same field")
                array = values.plain(array)
                # A column of nulls adds nothing, and wide types have many.
                if pa.types.is_null(array.type) or 0 < len(array) == array.null_count:
                    planned[place] = None
                    continue
                planned[place] = self._column(field, array)
            except ColumnError as error:
                path = f"{name}.{error.column}" if error.column else name
                raise ColumnError(error.reason, path) from None
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise ColumnError(str(error), name) from None
            if field is not None and field.descriptor.containing_oneof is not None:
                chosen[field.descriptor.containing_oneof].append((name, _presence(field, array)))
        for oneof, members in chosen.items():
            _check_oneof(oneof.name, members)
        self._depth -= 1
        return tuple(filter(None, [planned[place] for place in sorted(planned)]))

    def _column(self, field: Field | None, array: Any) -> Column | None:
        if field is None:
            self.has_unchecked_bytes = True
            data = values.as_bytes(array, "bytes")
            return Column("records", None, len(array), _present(array), data, ())
        if not field.is_container:
            return self._value(field, array)
        items, ends = values.items_of(array)
        items = values.plain(items)
        if items.null_count:
            raise ColumnError("a list or a map cannot hold null")
        if pa.types.is_null(items.type) or len(items) == 0 < len(array):
            return None
        children = (self._value(field, items),)
        return Column("list", field, len(array), None, ends, children)

    def _value(self, field: Field, array: Any) -> Column:
        """Plan a singular field, the items of a list or the entries of a map."""
        count, present = len(array), _present(array)
        if field.child is None:
            kind = "bytes" if field.is_string or field.is_bytes else "number"
            return Column(kind, field, count, present, values.scalars(field, array), ())
        descriptor = field.child.descriptor
        name = descriptor.well_known_name
        if pa.types.is_struct(array.type):
            names = [each.name for each in array.type]
            if field.is_map and len(names) == 2 and set(names) != {"key", "value"}:
                names = ["key", "value"]
            columns = list(zip(names, array.flatten(), strict=True))
        elif name in ("Timestamp", "Duration"):
            columns = values.seconds_and_nanos(array, name, self._time_unit)
        elif name in _JSON_TYPES and values.is_text(array.type):
            return Column("serialized", field, count, present, _from_json(descriptor, array), ())
        elif name and name not in _JSON_TYPES and name.endswith("Value"):
            columns = [("value", array)]
        elif pa.types.is_boolean(array.type) and not descriptor.fields:
            columns, present = [], None if field.is_list else _presence(field, array)
        else:
            self.has_unchecked_bytes = True
            data = values.as_bytes(array, "a struct, or serialized bytes")
            return Column("serialized", field, count, present, data, ())
        return Column("message", field, count, present, None, self._fields(field.child, columns))


def _fields_by_name(layout: Layout) -> dict[str, Field]:
    layout.update()
    by_name = {field.descriptor.json_name: field for field in layout.by_name.values()}
    for field in layout.fields:
        by_name[f"({field.descriptor.full_name})" if field.is_extension else field.name] = field
    return by_name


def _present(array: Any) -> Any:
    return array.is_valid() if array.null_count else None


def _presence(field: Field, array: Any) -> Any:
    """A message with no fields is a bool, and is absent where that is false too."""
    is_flag = field.is_message and not field.child.descriptor.fields
    return array.fill_null(False) if is_flag and array.type == pa.bool_() else array.is_valid()


def _check_oneof(oneof: str, members: _Named) -> None:
    if len(members) < 2:
        return
    counts = reduce(pc.add, [present.cast(pa.int32()) for _, present in members])
    row = pc.index(pc.greater(counts, 1), True).as_py()
    if row >= 0:
        first, second, *_ = [name for name, present in members if present[row].as_py()]
        raise ColumnError(f"{first} is set too, and the oneof {oneof} holds one field", second)


def _from_json(descriptor: dynproto.Descriptor, array: Any) -> Any:
    message_class = dynproto.GetMessageClass(descriptor)
    payloads = []
    for text in array.to_pylist():
        message = message_class()
        try:
            if text is not None:
                json_format.Parse(text, message, max_recursion_depth=DEPTH_CEILING)
        except json_format.ParseError as error:
            raise ColumnError(f"expected a {descriptor.name} in JSON: {error}") from None
        payloads.append(message.SerializeToString(max_recursion_depth=DEPTH_CEILING))
    return pa.array(payloads, pa.large_binary())
