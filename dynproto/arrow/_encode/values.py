"""Which Arrow types a field takes. Each function converts a whole array, or raises ColumnError."""

import re
from collections.abc import Iterable
from functools import cache
from struct import Struct
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from dynproto._support.suggestions import did_you_mean
from dynproto.arrow._encode.errors import ColumnError
from dynproto.reflection._core.layout import Field

_NANOS = 10**9
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": _NANOS}
_PARQUET_INTERVAL = Struct("<III")
_DIGITS = re.compile(r"-?[0-9]{1,10}")
_LISTS = (
    types.is_list,
    types.is_large_list,
    types.is_fixed_size_list,
    types.is_list_view,
    types.is_large_list_view,
)
_INTEGERS = {
    2**31 - 1: pa.int32(),
    2**32 - 1: pa.uint32(),
    2**63 - 1: pa.int64(),
    2**64 - 1: pa.uint64(),
}


def plain(array: Any) -> Any:
    """Return the array without an extension type or run-end encoding."""
    if isinstance(array, pa.ExtensionArray):
        return plain(array.storage)
    return pc.run_end_decode(array) if types.is_run_end_encoded(array.type) else array


def is_text(kind: Any) -> bool:
    if types.is_dictionary(kind):
        return is_text(kind.value_type)
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def as_bytes(array: Any, wanted: str) -> Any:
    kind = array.type
    if types.is_dictionary(kind):
        return as_bytes(array.dictionary, wanted).take(array.indices)
    tests = (types.is_binary, types.is_large_binary, types.is_binary_view)
    if not (types.is_fixed_size_binary(kind) or any(test(kind) for test in tests)):
        raise _expected(wanted, array)
    return array.cast(pa.large_binary())


def items_of(array: Any) -> tuple[Any, Any]:
    """Return all the items of the lists or maps, and where each row's items end."""
    if types.is_map(array.type):
        entry = pa.struct([array.type.key_field, array.type.item_field])
        array = array.view(pa.list_(pa.field("entries", entry, nullable=False)))
    if not any(test(array.type) for test in _LISTS):
        raise _expected("a list or a map", array)
    lengths = pc.list_value_length(array).cast(pa.int64()).fill_null(_whole(0))
    return array.flatten(), pc.cumulative_sum(lengths)


def scalars(field: Field, array: Any) -> Any:
    """Return numbers of the field's own width, bools, or large binary."""
    if field.is_enum and is_text(array.type):
        return _enum_numbers(field, array)
    if field.is_string or field.is_bytes:
        return _strings(field, array)
    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    kind = array.type
    if field.is_bool:
        if not types.is_boolean(kind):
            raise _expected("bools", array)
        return array
    if not (types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)):
        raise _expected("names or numbers" if field.is_enum else "numbers", array)
    if field.is_real:
        return _floats(array) if field.is_float else array.cast(pa.float64(), safe=False)
    numbers = array.cast(_INTEGERS[field.integer_range[-1]])
    if field.closed_numbers is not None:
        for number in numbers.unique().drop_null().to_pylist():
            if number not in field.closed_numbers:
                raise _no_such_value(field, number)
    return numbers


def _floats(array: Any) -> Any:
    """Round, as an assignment does, but not to infinity."""
    floats = array.cast(pa.float32(), safe=False)
    if array.type != floats.type:
        overflowed = array.filter(pc.is_inf(floats)).cast(pa.float64(), safe=False)
        if finite := overflowed.filter(pc.is_finite(overflowed)):
            raise ColumnError(f"{finite[0]} is out of range for a float")
    return floats


def seconds_and_nanos(array: Any, type_name: str, time_unit: str) -> list[tuple[str, Any]]:
    """Return the two fields of a Timestamp or a Duration. A time with no zone is in UTC."""
    is_timestamp = type_name == "Timestamp"
    if is_timestamp and types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    if not is_timestamp and array.type == pa.month_day_nano_interval():
        return _from_intervals(array.to_pylist())
    if not is_timestamp and array.type == pa.binary(_PARQUET_INTERVAL.size):
        parts = (_PARQUET_INTERVAL.unpack(each or bytes(12)) for each in array.to_pylist())
        return _from_intervals((months, days, millis * 10**6) for months, days, millis in parts)
    if not is_timestamp and array.type == pa.int64():
        # Parquet has no type for it, so this is what other programs read and write back.
        array = array.cast(pa.duration(time_unit))
    if not (types.is_timestamp if is_timestamp else types.is_duration)(array.type):
        raise _expected(f"a {type_name.lower()}", array)
    per_second = _PER_SECOND[array.type.unit]
    ticks = array.cast(pa.int64())
    # This rounds towards zero, as a Duration does. A Timestamp's nanos count forwards.
    seconds = pc.divide(ticks, _whole(per_second))
    nanos = pc.subtract(ticks, pc.multiply(seconds, _whole(per_second)))
    if per_second != _NANOS:
        nanos = pc.multiply(nanos, _whole(_NANOS // per_second))
    if is_timestamp and (pc.min(nanos).as_py() or 0) < 0:
        borrowed = pc.less(nanos, 0).cast(pa.int64())
        seconds, nanos = (
            pc.subtract(seconds, borrowed),
            pc.add(nanos, pc.multiply(borrowed, _NANOS)),
        )
    return [("seconds", seconds), ("nanos", nanos)]


def _from_intervals(intervals: Iterable[Any]) -> list[tuple[str, Any]]:
    """DuckDB hands durations back as these."""
    seconds, nanos = [], []
    for months, days, rest in (each or (0, 0, 0) for each in intervals):
        if months:
            raise ColumnError("an interval of months has no fixed length")
        total = days * 86_400 * _NANOS + rest
        sign = -1 if total < 0 else 1
        seconds.append(abs(total) // _NANOS * sign)
        nanos.append(abs(total) % _NANOS * sign)
    return [("seconds", pa.array(seconds, pa.int64())), ("nanos", pa.array(nanos, pa.int32()))]


def _strings(field: Field, array: Any) -> Any:
    if types.is_dictionary(array.type):
        return _strings(field, array.dictionary).take(array.indices)
    if is_text(array.type):
        return array.cast(pa.large_string()).view(pa.large_binary())
    data = as_bytes(array, "strings" if field.is_string else "bytes")
    if field.checks_utf8:
        data.cast(pa.large_string())
    return data


def _enum_numbers(field: Field, array: Any) -> Any:
    """Look up each different name once. One that no row uses may be anything."""
    if not types.is_dictionary(array.type):
        array = array.cast(pa.large_string()).dictionary_encode()
    names = array.dictionary.to_pylist()
    numbers = [None if name is None else _enum_number(field, name) for name in names]
    wrong = [
        index for index, name in enumerate(names) if name is not None and numbers[index] is None
    ]
    if wrong:
        used = set(array.indices.unique().to_pylist())
        for index in wrong:
            if index in used:
                raise _no_such_value(field, names[index])
    return pa.array(numbers, pa.int32()).take(array.indices)


def _enum_number(field: Field, name: str) -> int | None:
    enum: Any = field.descriptor.enum_type
    if name in enum.values_by_name:
        return int(enum.values_by_name[name].number)
    if not _DIGITS.fullmatch(name) or int(name) not in field.integer_range:
        return None
    closed = field.closed_numbers
    return int(name) if closed is None or int(name) in closed else None


def _no_such_value(field: Field, value: str | int) -> ColumnError:
    enum: Any = field.descriptor.enum_type
    hint = did_you_mean(value, enum.values_by_name) if isinstance(value, str) else ""
    return ColumnError(f"the enum {enum.full_name} has no value {value!r:.80}{hint}")


@cache
def _whole(number: int) -> Any:
    """Making a scalar can cost more than using it on a whole batch."""
    return pa.scalar(number, pa.int64())


def _expected(wanted: str, array: Any) -> ColumnError:
    return ColumnError(f"expected {wanted}, got {str(array.type)!r:.200}")
