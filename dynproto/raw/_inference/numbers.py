"""What kind of number some bits are likeliest to be."""

import struct
from collections import Counter
from collections.abc import Collection, Iterable
from math import inf, isinf, log2

from dynproto import DecodeError, wire
from dynproto._support.floats import shortest_float32

_SMALL_NEGATIVES = 2**64 - 2**48
_ENOUGH_FOR_PARITY = 10
_FEW_DIGITS = 4
_FLOAT_CODES = {4: "<f", 8: "<d"}
# The usual NaNs and the largest finite values, which stand for "none".
_SENTINELS = {
    4: {0x7FC00000, 0x7F7FFFFF},
    8: {0x7FF8 << 48, 0x7FF8 << 48 | 1, (0x7FF << 52) - 1},
}


def as_float(bits: int, width: int) -> float:
    (real,) = struct.unpack(_FLOAT_CODES[width], bits.to_bytes(width, "little"))
    return shortest_float32(real) if width == 4 else float(real)


def as_signed(bits: int, width: int = 8) -> int:
    return bits - (bits >> 8 * width - 1 << 8 * width)


def float_share(numbers: Collection[int], width: int) -> float:
    """Return the share of the bit patterns, zero apart, that someone would mean as a float."""
    others = [bits for bits in numbers if bits]
    return sum(_is_meant(bits, width) for bits in others) / len(others) if others else 1.0


def _is_meant(bits: int, width: int) -> bool:
    (real,) = struct.unpack(_FLOAT_CODES[width], bits.to_bytes(width, "little"))
    if (
        wire.is_everyday_float(real)
        or isinf(real)
        or bits % 2 ** (8 * width - 1) in _SENTINELS[width]
    ):
        return True
    return is_short_decimal(bits, width)


def is_short_decimal(bits: int, width: int) -> bool:
    """Such as 0.02 or 1e-20. Chance seldom gives one, except among the very smallest floats."""
    real = abs(as_float(bits, width))
    digits = repr(real).partition("e")[0].replace(".", "").strip("0")
    return (1e-37 if width == 4 else 1e-300) < real < inf and len(digits) < _FEW_DIGITS


def varint_kind(numbers: Collection[int]) -> str:
    huge = [each for each in numbers if each >> 63]
    if huge:
        return (
            "int64" if 2 * sum(each >= _SMALL_NEGATIVES for each in huge) > len(huge) else "uint64"
        )
    return "sint64" if _is_zigzag(numbers) else "int64"


def _is_zigzag(numbers: Collection[int]) -> bool:
    """Zigzag keeps the sign in the lowest bit, so that bit is lopsided where the next is not.

    Numbers that are as often negative as positive look just like unsigned ones.
    """
    if len(numbers) < _ENOUGH_FOR_PARITY:
        return False
    odd, next_set = (sum(each >> bit & 1 for each in numbers) / len(numbers) for bit in (0, 1))
    # Round decimal numbers are even too.
    fives = sum(each % 5 == 0 for each in numbers) / len(numbers)
    deviations = abs(odd - 0.5) * 2 * len(numbers) ** 0.5
    return abs(odd - 0.5) > 0.35 and deviations > 3 and abs(next_set - 0.5) < 0.2 and fives < 0.5


def fixed_kind(numbers: Collection[int], width: int) -> str:
    if float_share(numbers, width) >= 0.7:
        return "float" if width == 4 else "double"
    signs = [as_signed(each, width) for each in numbers]
    is_signed = min(signs) < 0 and min(signs) > -(2 ** (6 * width))
    return f"{'s' * is_signed}fixed{8 * width}"


def fixed_numbers(payload: bytes, width: int) -> list[int]:
    whole = len(payload) // width
    return list(struct.unpack_from(f"<{whole}{'I' if width == 4 else 'Q'}", payload))


def varints(payload: bytes) -> list[int]:
    """Return the varints at the start of a payload."""
    numbers, position = [], 0
    try:
        while position < len(payload):
            number, position = wire.read_varint(payload, position, len(payload))
            numbers.append(number)
    except DecodeError:
        pass
    return numbers


def bits_saved_as_varints(numbers: Iterable[int]) -> float:
    """Return how much shorter a description the numbers have than their bytes, taken as random.

    A list has numbers of like sizes. In random bytes, the sizes scatter.
    """
    numbers = list(numbers)
    sizes = Counter(as_signed(each).bit_length() for each in numbers)
    described = sum(
        count * (max(size - 1, 0) + log2(len(numbers) / count)) + 3 for size, count in sizes.items()
    )
    return 8 * sum(len(wire.encode_varint(each)) for each in numbers) - described


def width_of(kind: str) -> int:
    """Return the bytes that a value of the type takes, or 0 for a varint."""
    return {"float": 4, "double": 8}.get(kind) or ("fixed" in kind) * (4 if "32" in kind else 8)


def read_as(bits: int, kind: str) -> float:
    if kind in ("float", "double"):
        return as_float(bits, width_of(kind))
    if kind == "sint64":
        return wire.zigzag_decode(bits)
    if kind == "bool":
        return bool(bits)
    return as_signed(bits, width_of(kind) or 8) if kind.startswith(("int", "sfixed")) else bits


def unpack(payload: bytes, kind: str) -> list[float]:
    width = width_of(kind)
    return [
        read_as(each, kind)
        for each in (fixed_numbers(payload, width) if width else varints(payload))
    ]
