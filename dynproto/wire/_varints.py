"""Base-128 varints and the zigzag mapping."""

from dynproto._support.errors import DecodeError

_MASK_64 = 2**64 - 1
_SINGLE_BYTES = [bytes((value,)) for value in range(0x80)]


def read_varint(data: bytes, position: int, end: int) -> tuple[int, int]:
    """Return the unsigned 64-bit value at `position` and the position after it."""
    value = shift = 0
    cursor = position
    while cursor < end:
        byte = data[cursor]
        cursor += 1
        if byte < 0x80:
            return (value | byte << shift) & _MASK_64, cursor
        value |= (byte & 0x7F) << shift
        shift += 7
        if shift == 70:
            raise DecodeError("a varint is longer than 10 bytes", position)
    raise DecodeError("the data ends inside a varint", position)


def encode_varint(value: int) -> bytes:
    """Return the shortest encoding; a negative value is written as 64-bit two's complement."""
    if 0 <= value < 0x80:
        return _SINGLE_BYTES[value]
    if 0 < value < 0x4000:
        return (value & 0x7F | 0x80 | value >> 7 << 8).to_bytes(2, "little")
    value &= _MASK_64
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def zigzag_encode(value: int) -> int:
    return value << 1 ^ value >> 63


def zigzag_decode(value: int) -> int:
    return value >> 1 ^ -(value & 1)
