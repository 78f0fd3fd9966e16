"""Which Python values a scalar field takes. The native engine comes here for all but the usual."""

from collections.abc import Callable, Iterable
from functools import partial
from math import copysign
from operator import index
from typing import Any

from dynproto._support.floats import round_to_float32
from dynproto._support.suggestions import did_you_mean
from dynproto.descriptor import FieldDescriptor
from dynproto.descriptor._constants import INTEGER_RANGES
from dynproto.reflection._core.layout import Field

_ENUM_RANGE = INTEGER_RANGES[FieldDescriptor.TYPE_INT32]
_INVERTED = bytes(range(255, -1, -1))


def wrong_type(field: Field, expected: str, value: object) -> TypeError:
    return TypeError(f"{field.descriptor.full_name} takes {expected}, not {type(value).__name__}")


def _wrong_value(field: Field, reason: str) -> ValueError:
    return ValueError(f"{field.descriptor.full_name} {reason}")


def _check_integer(field: Field, value: Any) -> int:
    if type(value) is not int:
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise wrong_type(field, "an int", value)
        value = index(value)
    number: int = value
    allowed = INTEGER_RANGES.get(field.kind, _ENUM_RANGE)
    if not allowed.start <= number < allowed.stop:
        shown = number if number.bit_length() <= 128 else f"an int of {number.bit_length()} bits"
        raise _wrong_value(field, f"has the range {allowed.start} to {allowed[-1]}, got {shown}")
    return number


def _check_enum(field: Field, value: Any) -> int:
    enum: Any = field.descriptor.enum_type
    if isinstance(value, str):
        if value not in enum.values_by_name:
            hint = did_you_mean(value, enum.values_by_name)
            raise _wrong_value(field, f"is a {enum.full_name}, which has no {value!r}{hint}")
        return int(enum.values_by_name[value].number)
    number = _check_integer(field, value)
    if field.closed_numbers is not None and number not in field.closed_numbers:
        raise _wrong_value(field, f"is a {enum.full_name}, which is closed and has no {number}")
    return number


def _check_bool(field: Field, value: Any) -> bool:
    if hasattr(value, "__index__"):
        number = index(value)
        if number not in INTEGER_RANGES[FieldDescriptor.TYPE_INT64]:
            raise _wrong_value(field, "takes a bool, and the int is too large to stand for one")
        return number != 0
    if getattr(value, "dtype", None) == "bool":
        return bool(value)
    raise wrong_type(field, "a bool", value)


def _check_double(field: Field, value: Any) -> float:
    if type(value) is float:
        return value
    if isinstance(value, str | bytes) or not hasattr(value, "__float__"):
        raise wrong_type(field, "a float", value)
    try:
        return float(value)
    except OverflowError:
        raise _wrong_value(field, "takes a float, and the value is out of its range") from None


def _check_float(field: Field, value: Any) -> float:
    return round_to_float32(_check_double(field, value))


def _check_string(field: Field, value: Any) -> str:
    try:
        if isinstance(value, bytes):
            return str(value, "utf-8")
        if not isinstance(value, str):
            raise wrong_type(field, "a str", value)
        return value if type(value) is str and value.isascii() else str.encode(value).decode()
    except UnicodeError as error:
        raise _wrong_value(field, f"takes text that is valid UTF-8: {error}") from None


def _check_bytes(field: Field, value: Any) -> bytes:
    if not isinstance(value, bytes):
        raise wrong_type(field, "bytes", value)
    return value if type(value) is bytes else bytes(memoryview(value))


_CHECKS: dict[int, Callable[[Field, Any], Any]] = {
    FieldDescriptor.TYPE_ENUM: _check_enum,
    FieldDescriptor.TYPE_BOOL: _check_bool,
    FieldDescriptor.TYPE_DOUBLE: _check_double,
    FieldDescriptor.TYPE_FLOAT: _check_float,
    FieldDescriptor.TYPE_STRING: _check_string,
    FieldDescriptor.TYPE_BYTES: _check_bytes,
}


def check_scalar(field: Field, value: object) -> Any:
    """Return the value as it is stored, of an exact built-in type."""
    check: Callable[[Field, Any], Any] = _CHECKS.get(field.kind, _check_integer)
    try:
        return check(field, value)
    except (TypeError, ValueError) as error:
        refusal = error
    other = field.descriptor.file.pool._policy.refused_value(field.descriptor, value, refusal)
    return check(field, other)


def is_zero(value: object) -> bool:
    """Say whether a field without presence leaves this value out. It keeps -0.0."""
    return not value and not (isinstance(value, float) and copysign(1, value) < 0)


def sorted_keys(keys: Iterable[Any], upb_order: str | None = None) -> list[Any]:
    """Return a map's keys in ascending order, strings by their UTF-8, or else in upb's.

    There numbers descend. Strings ascend, but each comes after its continuations.
    """
    if upb_order is not None:
        return sorted(keys, key=partial(_upb_rank, upb_order == "signed"), reverse=True)
    try:
        return sorted(keys)
    except TypeError:  # A proto2 key that is not UTF-8 is bytes among str.
        return sorted(keys, key=_encoded)


def _encoded(key: str | bytes) -> bytes:
    return key.encode() if isinstance(key, str) else key


def _upb_rank(is_signed: bool, key: int | str | bytes) -> int | bytes:
    if isinstance(key, int):
        return key if is_signed else key % 2**64
    return _encoded(key).translate(_INVERTED)
