"""Turns the text of a declared default into its value."""

from dynproto._support.c_escapes import DEFAULT_VALUE, unescape
from dynproto._support.floats import round_to_float32
from dynproto.descriptor._constants import (
    INTEGER_RANGES,
    SCALAR_NAMES,
    TYPE_BOOL,
    TYPE_BYTES,
    TYPE_DOUBLE,
    TYPE_FLOAT,
    TYPE_STRING,
)

Scalar = bool | int | float | str | bytes

ZEROS: dict[int, Scalar] = {
    **dict.fromkeys(INTEGER_RANGES, 0),
    TYPE_DOUBLE: 0.0,
    TYPE_FLOAT: 0.0,
    TYPE_BOOL: False,
    TYPE_STRING: "",
    TYPE_BYTES: b"",
}
_BOOLS = {"true": True, "false": False}


def parse_default(text: str, field_type: int) -> Scalar:
    """Return the value of a scalar field's default, or raise ValueError."""
    # Nearly all defaults are a bool, plain text or a plain number.
    if field_type == TYPE_BOOL and text in _BOOLS:
        return _BOOLS[text]
    if text.isascii():
        if field_type == TYPE_STRING:
            return text
        is_decimal = text.isdigit() and len(text) < 10 and (text[0] != "0" or text == "0")
        if is_decimal and field_type in INTEGER_RANGES:
            return int(text)
    try:
        return _parse(text, field_type)
    except (ValueError, KeyError, IndexError):
        raise ValueError(f"the default {text!r} is not a {SCALAR_NAMES[field_type]}") from None


def _parse(text: str, field_type: int) -> Scalar:
    if field_type == TYPE_BOOL:
        return _BOOLS[text]
    if field_type in (TYPE_STRING, TYPE_BYTES):
        raw = text.encode("utf-8", "surrogateescape")
        if field_type == TYPE_BYTES:
            return unescape(raw, DEFAULT_VALUE)
        return text if raw.decode("utf-8", "replace") == text else raw
    # Python reads more than C does: underscores, trailing space and digits of other scripts.
    if "_" in text or not text.isascii() or text[-1].isspace():
        raise ValueError(text)
    if field_type in INTEGER_RANGES:
        return _parse_integer(text.lstrip(), INTEGER_RANGES[field_type])
    number = float.fromhex(text) if "x" in text.lower() else float(text)
    return round_to_float32(number) if field_type == TYPE_FLOAT else number


def _parse_integer(text: str, allowed: range) -> int:
    digits = text.lstrip("+-").lower()
    base = 16 if digits.startswith("0x") else 8 if digits.startswith("0") else 10
    number = int(text, base)
    if number not in allowed or digits.startswith("0o"):
        raise ValueError(text)
    return number
