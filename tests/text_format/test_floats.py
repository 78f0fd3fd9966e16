import random
import struct
from math import inf, isnan, nan
from random import Random

import pytest
from google.protobuf.internal.type_checkers import ToShortestFloat

from dynproto._support.floats import (
    format_double,
    format_float32,
    parse_double,
    round_to_float32,
    shortest_float32,
)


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


def test_decimal_text_is_read_as_python_reads_it():
    random = Random(0)
    texts = ["9007199254740993", "2.2250738585072011e-308", "1.7976931348623159e308", "5e-324"]
    for _ in range(20_000):
        digits = str(random.getrandbits(random.choice((10, 53, 57, 64, 80))))
        point = random.randint(1, len(digits))
        exponent = random.choice(("", f"e{random.randint(-345, 310)}", "E+5"))
        texts.append(f"{digits[:point]}.{digits[point:]}{exponent}")
    assert list(map(parse_double, texts)) == list(map(float, texts))
