"""Floats to and from text, with no spurious digits for 32-bit ones. It has a native twin."""

from math import copysign, inf, isfinite
from struct import Struct

_FLOAT32 = Struct("<f")
_pack, _unpack = _FLOAT32.pack, _FLOAT32.unpack


def round_to_float32(value: float) -> float:
    """Return the nearest 32-bit float, which is infinite for a value too large for one."""
    try:
        rounded: float = _unpack(_pack(value))[0]
    except OverflowError:
        return copysign(inf, value)
    return rounded


def shortest_float32(value: float) -> float:
    """Return the double with the fewest digits, from six up, that rounds to this 32-bit float.

    Starting at six, as Google's library does, makes a difference only for subnormal values.
    """
    if isfinite(value):
        for precision in (".6g", ".7g", ".8g", ".9g"):
            candidate = float(format(value, precision))
            if round_to_float32(candidate) == value:
                return candidate
    return value


def format_float32(value: float) -> str:
    """Return `repr(shortest_float32(value))`: "0.7", "1.0", "1e-05", "inf" or "nan"."""
    return repr(shortest_float32(value))


def format_double(value: float) -> str:
    """Return `repr(value)`."""
    return repr(value)


def parse_double(text: str) -> float:
    """Return `float(text)`."""
    return float(text)
