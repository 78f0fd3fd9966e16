"""The grammar of `default = ...`, and the text that protoc stores for each value."""

from dynproto._support.floats import round_to_float32
from dynproto.descriptor._constants import (
    INTEGER_RANGES,
    TYPE_BOOL,
    TYPE_BYTES,
    TYPE_DOUBLE,
    TYPE_FLOAT,
    TYPE_STRING,
)
from dynproto.schema._compiler.cursor import Cursor
from dynproto.schema._compiler.option_parser import number_value
from dynproto.text_format._parsing.tokenizer import is_number

_ESCAPES = {
    **{byte: f"\\{byte:03o}" for byte in range(256) if not 0x20 <= byte < 0x7F},
    **{
        ord(letter): f"\\{spelling}"
        for letter, spelling in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True)
    },
}


def default_value(cursor: Cursor, field_type: int | None) -> str:
    """Parse the value for a field of this type, which is None until a named type is linked."""
    if field_type in INTEGER_RANGES:
        allowed = INTEGER_RANGES[field_type]
        parse = cursor.signed_integer if allowed.start else cursor.integer
        return str(
            parse("an integer" if allowed.start else "an unsigned integer", allowed.stop - 1)
        )
    if field_type in (TYPE_FLOAT, TYPE_DOUBLE):
        number = _number(cursor)
        return _float_text(number) if field_type == TYPE_FLOAT else _double_text(number)
    if field_type == TYPE_STRING:
        return cursor.text("a string")
    if field_type == TYPE_BYTES:
        return cursor.string("a string").decode("latin-1").translate(_ESCAPES)
    if field_type == TYPE_BOOL and cursor.tokens.token not in ("true", "false"):
        raise cursor.unexpected("true or false")
    return cursor.name("the name of an enum value")


def _number(cursor: Cursor) -> float:
    sign = -1.0 if cursor.accept("-") else 1.0
    if cursor.tokens.token in ("inf", "nan"):
        return sign * float(cursor.tokens.advance())
    if not is_number(cursor.tokens.token):
        raise cursor.unexpected("a number")
    return sign * cursor.literal(number_value)


def _double_text(number: float) -> str:
    short = f"{number:.15g}"
    return short if float(short) == number else f"{number:.17g}"


def _float_text(number: float) -> str:
    number = round_to_float32(number)
    short = f"{number:.6g}"
    # protoc's check of the short form fails on a subnormal, which C reads with an error.
    is_exact = round_to_float32(float(short)) == number and not 0 < abs(number) < 2**-126
    return short if is_exact else f"{number:.9g}"
