import random
import struct
from math import inf, isnan, nan

import pytest
from google.protobuf.internal.type_checkers import ToShortestFloat

from dynproto._floats import format_double, format_float32, round_to_float32, shortest_float32


def samples():
    """Return round numbers, their neighbours and arbitrary bit patterns."""
    rng = random.Random(0)
    values = [0.0, -0.0, inf, -inf, 5e-324, 1234.125, 1048576.5, 1e15 + 0.5, 9999999999999998.0]
    values += [2.0**power for power in range(-149, 128)]
    for power in range(-46, 39):
        for digits in ("1", "-9.999999", "1.0000001", "9.99999999999999", f"{rng.random():.4f}"):
            values.append(float(f"{digits}e{power}"))
    values += struct.unpack("<3000f", rng.randbytes(12000))
    return [value for value in values if not isnan(value)]


def test_32_bit_floats_print_as_in_googles_library():
    for value in map(round_to_float32, samples()):
        assert (
            format_float32(value) == repr(shortest_float32(value)) == repr(ToShortestFloat(value))
        )


def test_doubles_print_as_in_python():
    assert list(map(format_double, samples())) == list(map(repr, samples()))


def test_nan_prints_without_a_sign():
    assert format_float32(-nan) == format_double(-nan) == "nan"


@pytest.mark.parametrize(
    ("value", "rounded"),
    [
        (3.4028235677973362e38, 3.4028234663852886e38),
        (3.4028235677973366e38, inf),
        (-1e300, -inf),
        (1e-50, 0.0),
    ],
)
def test_rounding_at_the_ends_of_the_range(value, rounded):
    assert round_to_float32(value) == rounded
