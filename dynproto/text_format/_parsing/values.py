"""Reads the scalar values of the text format and writes them in the wire format."""

from __future__ import annotations

from struct import Struct

from dynproto._support.floats import parse_double, round_to_float32
from dynproto.text_format._parsing import faults, literals
from dynproto.text_format._parsing.tokenizer import Tokenizer, is_name, is_number, is_string
from dynproto.text_format._tables import TextField

_MASK_64 = 2**64 - 1
_LONGEST_DECIMAL = 20
_BOOLS = {"true": 1, "True": 1, "t": 1, "1": 1, "false": 0, "False": 0, "f": 0, "0": 0}
_pack_float = Struct("<f").pack
_pack_double = Struct("<d").pack


class ValueReader:
    """On ValueError, `tokens` is at the token to blame."""

    def __init__(self, tokens: Tokenizer, out: bytearray) -> None:
        self.tokens = tokens
        self.out = out

    def read(self, entry: TextField) -> bool:
        """Append one record. Return False if the value is the zero of its type."""
        self.write(entry.head)
        if entry.is_quoted:
            return self._read_string(entry)
        if entry.is_float or entry.is_double:
            return self._read_float(entry)
        if entry.is_bool:
            number = self._read_bool()
        elif entry.enum_numbers is not None:
            number = self._read_enum(entry)
        else:
            number = self._read_integer(entry)
        if entry.is_zigzag:
            number = number << 1 ^ number >> 63
        bits = number & _MASK_64 if number < 0 else number
        if entry.width:
            for index in range(entry.width):
                self.out.append(bits >> 8 * index & 0xFF)
        else:
            self.write_varint(bits)
        return bits != 0

    def skip(self) -> None:
        """Pass a well-formed scalar of any type."""
        tokens = self.tokens
        if is_string(tokens.token):
            self._read_bytes()
            return
        self._read_sign()
        if is_number(tokens.token):
            literals.check_number(tokens.token)
        elif not is_name(tokens.token):
            raise faults.expected("a value", tokens.token)
        tokens.advance()

    def write(self, data: bytes) -> None:
        if len(data) == 1:
            self.out.append(data[0])
        else:
            self.out += data

    def write_varint(self, bits: int) -> None:
        while bits > 0x7F:
            self.out.append(bits & 0x7F | 0x80)
            bits >>= 7
        self.out.append(bits)

    def _read_sign(self) -> bool:
        """Pass a sign, if there is one, and say whether it is a minus."""
        if self.tokens.accept("-"):
            return True
        self.tokens.accept("+")
        return False

    def _read_integer(self, entry: TextField) -> int:
        tokens = self.tokens
        start = tokens.start
        negative = self._read_sign()
        token = tokens.token
        if token == "0":
            number = 0
        elif 0 < len(token) <= _LONGEST_DECIMAL and token[0] in "123456789" and token.isdigit():
            number = int(token)
        else:
            number = literals.parse_integer(token)
        if negative:
            number = -number
        if number < entry.lowest or number > entry.highest:
            tokens.seek(start)
            raise faults.out_of_range(entry, "-" + token if negative else token)
        tokens.advance()
        return number

    def _read_bool(self) -> int:
        number = _BOOLS.get(self.tokens.token)
        if number is None:
            raise faults.expected("true or false", self.tokens.token)
        self.tokens.advance()
        return number

    def _read_enum(self, entry: TextField) -> int:
        tokens = self.tokens
        assert entry.enum_numbers is not None
        number = entry.enum_numbers.get(tokens.token)
        if number is not None:
            tokens.advance()
            return number
        if is_name(tokens.token):
            raise faults.unknown_enum_name(entry, tokens.token)
        if not is_number(tokens.token) and tokens.token not in ("-", "+"):
            raise faults.expected("an enum value's name or number", tokens.token)
        start = tokens.start
        number = self._read_integer(entry)
        if entry.field.closed_numbers is not None and number not in entry.field.closed_numbers:
            tokens.seek(start)
            raise faults.unknown_enum_number(entry, number)
        return number

    def _read_float(self, entry: TextField) -> bool:
        negative = self._read_sign()
        token = self.tokens.token
        value = self._plain_float(token)
        if value < 0:
            value = literals.parse_text_float(token)
        self.tokens.advance()
        if negative:
            value = -value
        if entry.is_float:
            value = round_to_float32(value)
            self.out += _pack_float(value)
        else:
            self.out += _pack_double(value)
        return negative or value != 0

    def _plain_float(self, token: str) -> float:
        """Return the value of a token that Python and the format read alike, or else -1."""
        if not token or token[0] not in "0123456789" or "_" in token:
            return -1
        if token[0] == "0" and len(token) > 1 and token[1] != ".":
            return -1
        try:
            return parse_double(token)
        except ValueError:
            return -1

    def _read_string(self, entry: TextField) -> bool:
        start = self.tokens.start
        data = self._read_bytes()
        if entry.field.checks_utf8:
            try:
                data.decode()
            except UnicodeDecodeError as error:
                self.tokens.seek(start)
                raise ValueError(
                    f"expected UTF-8 text, but byte {error.start} of the string is not valid"
                ) from None
        self.write_varint(len(data))
        self.out += data
        return len(data) != 0

    def _read_bytes(self) -> bytes:
        """Read a string, which may be written as several."""
        if not self._is_at_string():
            raise faults.expected("a quoted string", self.tokens.token)
        data = self._read_literal()
        if not self._is_at_string():
            return data
        parts = [data]
        while self._is_at_string():
            parts.append(self._read_literal())
        return b"".join(parts)

    def _is_at_string(self) -> bool:
        token = self.tokens.token
        return len(token) > 1 and token[0] in "\"'"

    def _read_literal(self) -> bytes:
        token = self.tokens.token
        if "\\" not in token and token.isascii():
            data = token[1:-1].encode()
        else:
            data = literals.unescape(token)
        self.tokens.advance()
        return data
