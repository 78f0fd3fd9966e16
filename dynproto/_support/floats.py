"""32-bit floats as Python floats, and floats as text with no spurious digits.

The processor's own conversion would quieten a NaN.
"""

from array import array
from math import isfinite
from struct import Struct

_FLOAT, _DOUBLE = Struct("<f"), Struct("<d")
_EXTRA_MANTISSA_BITS = 29
_MANTISSA = 0x7FFFFF
_QUIET = 0x400000


def unpack_float32(data: bytes) -> float:
    value: float = _FLOAT.unpack(data)[0]
    if value != value:
        bits = int.from_bytes(data, "little")
        wide = bits >> 31 << 63 | 0x7FF << 52 | (bits & _MANTISSA) << _EXTRA_MANTISSA_BITS
        value = _DOUBLE.unpack(wide.to_bytes(8, "little"))[0]
    return value


def pack_float32(value: float) -> bytes:
    if value == value:
        return _FLOAT.pack(value)
    wide = int.from_bytes(_DOUBLE.pack(value), "little")
    mantissa = wide >> _EXTRA_MANTISSA_BITS & _MANTISSA or _QUIET
    return (wide >> 63 << 31 | 0xFF << 23 | mantissa).to_bytes(4, "little")


def round_to_float32(value: float) -> float:
    """Return the nearest 32-bit float; too large a value becomes infinite."""
    return array("f", (value,))[0] if value == value else unpack_float32(pack_float32(value))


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
