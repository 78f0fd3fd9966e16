import random
import struct
from math import inf, isnan, nan
from random import Random

import pytest
from google.protobuf.internal.type_checkers import ToShortestFloat

import dynproto
from dynproto import json_format, text_format
from dynproto._support.floats import format_float32, round_to_float32

SOURCE = (
    'syntax = "proto3"; message Reals { repeated float floats = 1; repeated double doubles = 2; }'
)
Reals = dynproto.load({"reals.proto": SOURCE}).message_class("Reals")


def printed(**values):
    return text_format.MessageToString(Reals(**values)).split()[1::2]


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
    values = list(map(round_to_float32, samples()))
    expected = [repr(ToShortestFloat(value)) for value in values]
    assert printed(floats=values) == list(map(format_float32, values)) == expected
    in_dict = json_format.MessageToDict(Reals(floats=values))["floats"]
    assert [repr(float(value)) for value in in_dict] == expected


def test_doubles_print_as_in_python():
    assert printed(doubles=samples()) == list(map(repr, samples()))


def test_nan_prints_without_a_sign():
    assert printed(floats=[-nan], doubles=[-nan]) == ["nan", "nan"]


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
    texts += [
        "0.00000000000000000000000123",
        "1e000000000000000000002",
        "0e99999",
        "0.01234567890123456789",
    ]
    for _ in range(20_000):
        digits = str(random.getrandbits(random.choice((10, 53, 57, 64, 80))))
        point = random.randint(1, len(digits))
        exponent = random.choice(("", f"e{random.randint(-345, 310)}", "E+5"))
        whole = random.choice((digits[:point], digits[:point], "0"))
        texts.append(f"{whole}.{digits[point:] or 0}{exponent}")
    parsed = text_format.Parse(f"doubles: [{','.join(texts)}]", Reals())
    assert list(parsed.doubles) == list(map(float, texts))
