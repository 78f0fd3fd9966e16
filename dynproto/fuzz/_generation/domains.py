"""The values that a scalar field can hold: the boundaries, random ones, and ones near another."""

import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any

from dynproto import EnumDescriptor, FieldDescriptor
from dynproto.fuzz._generation.choices import Choices

_BOUNDARY_SHARE = 0.35
_FRESH_SHARE = 0.3
# A varint grows by a byte at every seventh bit, and a double is exact up to 2**53.
_EDGE_BITS = (7, 8, 14, 16, 31, 32, 53, 63)
_FLOAT32_MAX = 3.4028234663852886e38
_ASCII = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./: "
_AWKWARD = "\0\t\n\r\"'\\%{}<>\x7f\x80é\u07ff\u0800\u2028\ud7ff\ue000\ufeff\uffff😀\U0010ffff"


class Domain(ABC):
    """`boundaries[0]` is the simplest value. Values can be copied between fields of one domain."""

    boundaries: Sequence[Any]
    # The type of the values from elsewhere that `nearest` takes, if it takes any.
    python_type: type | None = None

    def nearest(self, value: Any) -> Any:
        return value

    def draw(self, choices: Choices) -> Any:
        if choices.chance(_BOUNDARY_SHARE):
            return choices.pick(self.boundaries)
        return self._ordinary(choices)

    def vary(self, value: Any, choices: Choices) -> Any:
        return choices.scalar(self) if choices.chance(_FRESH_SHARE) else self._near(value, choices)

    @abstractmethod
    def _ordinary(self, choices: Choices) -> Any: ...

    def _near(self, value: Any, choices: Choices) -> Any:
        return choices.scalar(self)


class Integers(Domain):
    python_type = int

    def __init__(self, low: int, high: int) -> None:
        self.low, self.high = low, high
        self.bits = (high - low).bit_length()
        edges = [sign * 2**bit - less for bit in _EDGE_BITS for sign in (1, -1) for less in (1, 0)]
        # The ends of the range are listed twice, to be drawn twice as often.
        candidates = [0, 1, -1, *edges, low + 1, high - 1, low, high, low, high]
        self.boundaries = [value for value in candidates if low <= value <= high]

    def nearest(self, value: int) -> int:
        return self.wrap(value)

    def wrap(self, value: int) -> int:
        return (value - self.low) % (self.high - self.low + 1) + self.low

    def _ordinary(self, choices: Choices) -> int:
        bits = 4 if choices.chance(0.5) else 1 + choices.below(self.bits)
        value = choices.below(1 << bits)
        return self.wrap(-value if self.low < 0 and choices.chance(0.25) else value)

    def _near(self, value: int, choices: Choices) -> int:
        step = 1 + choices.below(16)
        flipped = value ^ 1 << choices.below(self.bits)
        options = (value + 1, value - 1, value + step, value - step, -value, value * 2, flipped)
        return self.wrap(choices.pick(options))


class Floats(Domain):
    python_type = float

    def __init__(self, bits: int, *, finite: bool = False) -> None:
        self.bits, self.finite = bits, finite
        self.format = struct.Struct("<f" if bits == 32 else "<d")
        tiny, least_normal, huge = 2.0**-149, 2.0**-126, _FLOAT32_MAX
        self.boundaries = [0.0, 1.0, -1.0, -0.0, 0.5, 2.0**24, tiny, least_normal, huge, -huge]
        if bits == 64:
            huge = math.nextafter(math.inf, 0)
            self.boundaries += [0.1, 2.0**53, 2.0**-1074, 2.0**-1022, huge, -huge]
        if not finite:
            self.boundaries += [math.inf, -math.inf, math.nan]

    def from_bytes(self, data: bytes) -> float:
        value: float = self.format.unpack(data)[0]
        return value if math.isfinite(value) or not self.finite else 0.0

    def nearest(self, value: float) -> float:
        return self.from_bytes(self.format.pack(self.rounded(value)))

    def rounded(self, value: float) -> float:
        try:
            return self.from_bytes(self.format.pack(value))
        except OverflowError:
            return math.copysign(math.inf, value)

    def _ordinary(self, choices: Choices) -> float:
        if choices.chance(0.5):
            return self.rounded((choices.below(2001) - 1000) / choices.pick((1, 10, 1000)))
        return self.from_bytes(choices.below(1 << self.bits).to_bytes(self.bits // 8, "little"))

    def _near(self, value: float, choices: Choices) -> float:
        if choices.chance(0.5):
            return self.rounded(choices.pick((value + 1, value - 1, -value, value * 2, value / 2)))
        bits = int.from_bytes(self.format.pack(value), "little") ^ 1 << choices.below(self.bits)
        return self.from_bytes(bits.to_bytes(self.bits // 8, "little"))


class _Sequences(Domain):
    @abstractmethod
    def _item(self, choices: Choices) -> Any:
        """Return a sequence of length one."""

    def _ordinary(self, choices: Choices) -> Any:
        length = 1 + choices.below(40 if choices.chance(0.1) else 10)
        return self.boundaries[0].join([self._item(choices) for _ in range(length)])

    def _near(self, value: Any, choices: Choices) -> Any:
        start = choices.below(len(value) + 1)
        end = start + 1 + choices.below(8)
        match choices.below(5):
            case 0:
                return value[:start] + self._item(choices) + value[start + 1 :]
            case 1:
                return value[:start] + self._item(choices) + value[start:]
            case 2:
                return value[:start] + value[end:]
            case 3:
                return value[:end] + value[start:]
            case _:
                return value[:start]


class Text(_Sequences):
    python_type = str
    # At 128 bytes a length prefix needs a second byte.
    boundaries = ("", "a", " ", "0", "-1", "../", "%s", "\0", "\n", "é", "😀", "a" * 127, "a" * 128)

    def _item(self, choices: Choices) -> str:
        return choices.pick(_AWKWARD if choices.chance(0.08) else _ASCII)


class Bytes(_Sequences):
    python_type = bytes
    boundaries = (b"", b"a", b"\0", b"\x80", b"\xff", b"\xff" * 8, b"\0" * 127, b"\0" * 128)

    def _item(self, choices: Choices) -> bytes:
        return bytes((choices.below(256),))


class Booleans(Domain):
    boundaries = (False, True)

    def _ordinary(self, choices: Choices) -> bool:
        return choices.chance(0.5)

    def _near(self, value: bool, choices: Choices) -> bool:
        return not value


class EnumNumbers(Domain):
    """The declared numbers and, now and then where the enum is open, any other."""

    def __init__(self, enum: EnumDescriptor, any_number: Domain) -> None:
        self._any_number = any_number
        numbers = {value.number for value in enum.values} or {0}
        self.boundaries = sorted(numbers, key=lambda number: (number < 0, abs(number)))
        # JSON has only `null` for a NullValue, whatever its number.
        self.is_open = not enum.is_closed and enum.full_name != "google.protobuf.NullValue"

    def _ordinary(self, choices: Choices) -> Any:
        if self.is_open and choices.chance(0.15):
            return choices.scalar(self._any_number)
        return choices.pick(self.boundaries)


@cache
def _integers(numbers: range) -> Integers:
    return Integers(numbers[0], numbers[-1])


FINITE_DOUBLE = Floats(64, finite=True)
TEXT = Text()
_OTHER_DOMAINS: dict[int, Domain] = {
    FieldDescriptor.TYPE_DOUBLE: Floats(64),
    FieldDescriptor.TYPE_FLOAT: Floats(32),
    FieldDescriptor.TYPE_BOOL: Booleans(),
    FieldDescriptor.TYPE_STRING: TEXT,
    FieldDescriptor.TYPE_BYTES: Bytes(),
}


def scalar_domain(field: FieldDescriptor) -> Domain:
    numbers = field.integer_range
    return _OTHER_DOMAINS[field.type] if numbers is None else _integers(numbers)
