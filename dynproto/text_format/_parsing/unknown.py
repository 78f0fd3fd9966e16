"""Reads unknown fields as `protoc --decode` shows them, with groups in `<>`."""

from dynproto import wire
from dynproto.text_format._parsing import faults
from dynproto.text_format._parsing.literals import parse_integer
from dynproto.text_format._parsing.tokenizer import is_number, is_string
from dynproto.text_format._parsing.tokens import Tokens
from dynproto.text_format._parsing.values import read_bytes

_CLOSERS = {"{": "}", "<": ">"}
# A fixed-width number is told by its count of hexadecimal digits.
_FIXED_TYPES = {2 * width: wire_type for wire_type, width in wire.FIXED_WIDTHS.items()}


def read_unknown(tokens: Tokens, name: str, start: int, room: int, limit: int) -> bytes:
    """Return the record of the field whose number, at `start`, has just been passed.

    `room` is how many levels may follow.
    """
    enclosing: list[tuple[int, str, list[bytes]]] = []
    records: list[bytes] = []
    number = _checked(tokens, int(name), start)
    while True:
        tokens.accept(ord(":"))
        if tokens.token() not in _CLOSERS:
            records.append(_read_scalar(tokens, number))
        elif len(enclosing) >= room:
            raise faults.too_deep(limit)
        else:
            enclosing.append((number, _CLOSERS[tokens.token()], records))
            records = []
            tokens.advance()
        while enclosing and _passes_closer(tokens, enclosing[-1][1]):
            content = b"".join(records)
            number, closer, records = enclosing.pop()
            records.append(_enclosed(number, closer, content))
        if not enclosing:
            return records[0]
        if not is_number(tokens.token()):
            raise faults.expected(f"a field number or '{enclosing[-1][1]}'", tokens.token())
        number = _checked(tokens, parse_integer(tokens.token()), tokens.start)
        tokens.advance()


def _checked(tokens: Tokens, number: int, start: int) -> int:
    if not 0 < number <= wire.MAX_FIELD_NUMBER:
        tokens.seek(start)
        raise ValueError(f"a field number is from 1 to {wire.MAX_FIELD_NUMBER}")
    return number


def _passes_closer(tokens: Tokens, closer: str) -> bool:
    if tokens.token() in (",", ";"):
        tokens.advance()
    return tokens.accept(ord(closer))


def _enclosed(number: int, closer: str, content: bytes) -> bytes:
    if closer == "}":
        return wire.encode_record(number, content)
    end = wire.encode_tag(number, wire.END_GROUP)
    return wire.encode_tag(number, wire.START_GROUP) + content + end


def _read_scalar(tokens: Tokens, number: int) -> bytes:
    token = tokens.token()
    if is_string(token):
        return wire.encode_record(number, read_bytes(tokens))
    value = parse_integer(token) if is_number(token) else -1
    if not 0 <= value < 2**64:
        raise faults.expected("an unsigned 64-bit number, a string or '{'", token)
    tokens.advance()
    wire_type = _FIXED_TYPES.get(len(token) - 2) if token[:2] in ("0x", "0X") else None
    if wire_type is None:
        return wire.encode_tag(number, wire.VARINT) + wire.encode_varint(value)
    payload = value.to_bytes(wire.FIXED_WIDTHS[wire_type], "little")
    return wire.encode_tag(number, wire_type) + payload
