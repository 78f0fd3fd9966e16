"""Which JSON values a field takes. The reader comes here for all but the usual ones."""

import re
from binascii import a2b_base64
from collections.abc import Mapping, Sequence
from decimal import Decimal
from math import inf, isfinite, nan
from numbers import Integral, Real
from typing import Any

from dynproto._support.floats import round_to_float32
from dynproto._support.suggestions import did_you_mean
from dynproto.json_format._errors import ParseError, describe, expected
from dynproto.json_format._parsing.syntax import LONE_SURROGATE, WrittenNumber
from dynproto.json_format._parsing.tables import JsonField

_NUMBER = re.compile(r"([+-]?)(?=\.?\d)(\d*+)\.?(\d*+)(?:[eE]([+-]?)(\d++))?", re.ASCII)
_NAMED_REALS = {"NaN": nan, "Infinity": inf, "-Infinity": -inf}
_MOST_DIGITS = len(str(2**64))
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def read_scalar(member: JsonField, value: object, ignore_unknown: bool) -> Any:
    """Return the value as it is stored, or None for an enum value that is to be ignored."""
    if member.field.is_enum:
        return _read_enum(member, value, ignore_unknown)
    if member.field.is_integer:
        return _read_integer(value, member)
    if member.field.is_real:
        return _read_real(value, member.field.is_float)
    if member.field.is_string:
        return _read_string(value)
    if member.field.is_bytes:
        return read_base64(value)
    if not isinstance(value, bool):
        raise expected("true or false", value)
    return value


def read_key(member: JsonField, key: object) -> Any:
    """Return a map's key as it is stored."""
    if not member.field.is_bool:
        return read_scalar(member, key, False)
    if key not in ("true", "false", True, False):
        raise expected('the key "true" or "false"', key)
    return key in ("true", True)


def read_object(value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise expected("an object", value)
    return dict(value)


def read_array(value: Any) -> list[Any]:
    if not _is_array(value):
        raise expected("an array", value)
    return list(value)


def kind_of(value: object) -> int:
    """Return the number of the field of google.protobuf.Value that holds this kind of value."""
    if value is None:
        return 1
    if isinstance(value, str):
        return 3
    if isinstance(value, bool):
        return 4
    if isinstance(value, dict):
        return 5
    if isinstance(value, list) or _is_array(value):
        return 6
    if isinstance(value, int | float) or _is_number(value):
        return 2
    if isinstance(value, Mapping):
        return 5
    raise expected("a JSON value", value)


def _is_array(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _read_integer(value: Any, member: JsonField) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
    elif isinstance(value, str | WrittenNumber | Decimal):
        number = _whole_number(value)
    elif _is_number(value) and value % 1 == 0:
        number = int(value)
    else:
        raise expected("an integer", value)
    if number not in member.field.integer_range:
        raise expected(
            f"an integer from {member.field.integer_range[0]} to {member.field.integer_range[-1]}",
            value,
        )
    return number


def _whole_number(value: object) -> int:
    """Return the exact value of a number's digits or, if it is huge, one out of every range."""
    match = _NUMBER.fullmatch(value if isinstance(value, str) else str(value))
    if match is None:
        raise expected("an integer", value)
    sign, whole, fraction, exponent_sign, exponent = match.groups("")
    digits = (whole + fraction).lstrip("0")
    significant = digits.rstrip("0")
    if not significant:
        return 0
    # An exponent cut to this many digits still outweighs any text that fits in memory.
    power = int(exponent_sign + (exponent.lstrip("0")[:_MOST_DIGITS] or "0"))
    power += len(digits) - len(significant) - len(fraction)
    if power < 0:
        raise expected("an integer", value)
    return int(sign + significant[: _MOST_DIGITS + 1] + "0" * min(power, _MOST_DIGITS))


def _read_real(value: Any, is_float: bool) -> float:
    if isinstance(value, str) and value in _NAMED_REALS:
        return _NAMED_REALS[value]
    if not (_NUMBER.fullmatch(value) if isinstance(value, str) else _is_number(value)):
        raise expected('a number, "NaN", "Infinity" or "-Infinity"', value)
    try:
        number = round_to_float32(float(value)) if is_float else float(value)
    except (OverflowError, ValueError):
        number = inf
    if not isfinite(number):
        largest = "3.4028235e+38" if is_float else "1.7976931348623157e+308"
        raise expected(f'a number from -{largest} to {largest}, "NaN" or "Infinity"', value)
    return number


def _read_string(value: object) -> str:
    if not isinstance(value, str):
        raise expected("a string", value)
    if not value.isascii() and LONE_SURROGATE.search(value):
        raise ParseError("the string holds an unpaired surrogate, which is not Unicode text")
    return str.__str__(value)


def read_base64(value: object) -> bytes:
    """Take either alphabet, with or without padding and line breaks."""
    if isinstance(value, str) and value.isascii():
        written = value.encode()
    elif isinstance(value, bytes):
        written = value
    else:
        raise expected("a string in base64", value)
    letters = written.translate(_FROM_URL_SAFE, b" \t\r\n").rstrip(b"=")
    try:
        return a2b_base64(letters + b"=" * (-len(letters) % 4), strict_mode=True)
    except ValueError:
        raise expected("a string in base64", value) from None


def _read_enum(member: JsonField, value: object, ignore_unknown: bool) -> int | None:
    enum: Any = member.field.descriptor.enum_type
    if value is None and member.takes_null:
        return 0
    numbers: dict[str, int] = member.names.by_name
    if isinstance(value, str) and (value in numbers or not _NUMBER.fullmatch(value)):
        number = numbers.get(value)
    elif isinstance(value, str) or _is_number(value):
        number = _read_integer(value, member)
        if member.field.closed_numbers is not None and number not in member.field.closed_numbers:
            number = None
    else:
        raise expected(f"a name or a number of the enum {enum.full_name}", value)
    if number is None and not ignore_unknown:
        hint = did_you_mean(value, numbers) if isinstance(value, str) else ""
        raise ParseError(f"the enum {enum.full_name} has no value {describe(value)}{hint}")
    return number
