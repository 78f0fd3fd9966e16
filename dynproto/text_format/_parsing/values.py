"""Which scalar values the text format has. On ValueError, `tokens` is at the token to blame."""

from contextlib import suppress

from dynproto._support.floats import round_to_float32
from dynproto.text_format._parsing import faults, literals
from dynproto.text_format._parsing.tables import TextField
from dynproto.text_format._parsing.tokenizer import is_name, is_number, is_string
from dynproto.text_format._parsing.tokens import Tokens

_BOOLS = {"true": 1, "True": 1, "t": 1, "false": 0, "False": 0, "f": 0}
_MINUS, _PLUS = b"-+"


def read_value(tokens: Tokens, entry: TextField) -> bytes | float:
    """Pass a scalar, and return it checked. A string is returned as bytes."""
    if entry.field.is_string or entry.field.is_bytes:
        return _read_string(tokens, entry)
    if entry.field.is_real:
        return _read_real(tokens, entry)
    if entry.field.is_bool:
        return _read_bool(tokens)
    return _read_enum(tokens, entry) if entry.field.is_enum else _read_integer(tokens, entry)


def skip_value(tokens: Tokens) -> None:
    """Pass a well-formed scalar of any type."""
    if is_string(tokens.token()):
        read_bytes(tokens)
        return
    _read_sign(tokens)
    token = tokens.token()
    if is_number(token):
        literals.check_number(token)
    elif not is_name(token):
        raise faults.expected("a value", token)
    tokens.advance()


def _read_sign(tokens: Tokens) -> bool:
    """Pass a sign, if there is one, and say whether it is a minus."""
    if tokens.accept(_MINUS):
        return True
    tokens.accept(_PLUS)
    return False


def _read_integer(tokens: Tokens, entry: TextField) -> int:
    start = tokens.start
    is_negative = _read_sign(tokens)
    token = tokens.token()
    size = literals.parse_integer(token)
    number = -size if is_negative else size
    if number not in entry.field.integer_range:
        tokens.seek(start)
        raise faults.out_of_range(entry, "-" + token if is_negative else token)
    tokens.advance()
    return number


def _read_bool(tokens: Tokens) -> int:
    token = tokens.token()
    number = _BOOLS.get(token)
    if number is None:
        with suppress(ValueError):
            number = literals.parse_integer(token)
    if number is None or number > 1:
        raise faults.expected("true or false", token)
    tokens.advance()
    return number


def _read_enum(tokens: Tokens, entry: TextField) -> int:
    token = tokens.token()
    number: int | None = entry.names.by_name.get(token)
    if number is not None:
        tokens.advance()
        return number
    if is_name(token):
        raise faults.unknown_enum_name(entry, token)
    if not is_number(token) and token not in ("-", "+"):
        raise faults.expected("an enum value's name or number", token)
    start = tokens.start
    number = _read_integer(tokens, entry)
    if entry.field.closed_numbers is not None and number not in entry.field.closed_numbers:
        tokens.seek(start)
        raise faults.unknown_enum_number(entry, number)
    return number


def _read_real(tokens: Tokens, entry: TextField) -> float:
    is_negative = _read_sign(tokens)
    size = literals.parse_text_float(tokens.token())
    tokens.advance()
    number = -size if is_negative else size
    return round_to_float32(number) if entry.field.is_float else number


def _read_string(tokens: Tokens, entry: TextField) -> bytes:
    start = tokens.start
    data = read_bytes(tokens)
    if entry.checks_utf8:
        try:
            data.decode()
        except UnicodeDecodeError as error:
            tokens.seek(start)
            raise ValueError(
                f"expected UTF-8 text, but byte {error.start} of the string is not valid"
            ) from None
    return data


def read_bytes(tokens: Tokens) -> bytes:
    """Read a string, which may be written as several."""
    parts = []
    while is_string(token := tokens.token()):
        parts.append(literals.unescape(token))
        tokens.advance()
    if not parts:
        raise faults.expected("a quoted string", token)
    return b"".join(parts)
