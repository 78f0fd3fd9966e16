"""What the samples show of each type and field. Evidence adds up, so two lots can be joined."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from math import gcd
from operator import sub
from typing import NamedTuple

from attrs import Factory, define

from dynproto import Descriptor, wire
from dynproto.raw._inference.scanning import TagColumn

SAMPLE_SIZE = 256
_SAMPLES = 48
_MOST_NUMBERS = 1024
_WINDOW = 1 << 16
# An ASCII byte ends both a character and a varint.
_BETWEEN_ASCII = re.compile(rb"(?s)[\0-\x7f](.*[\0-\x7f])")
_BATCH = 2048

_NOT_CONTROLS = bytes(byte for byte in range(256) if not wire.CONTROL_BYTE.match(bytes([byte])))
# Bytes by their part in a varint: a last one that is 0, 1 or larger, or one that continues (+).
_VARINT_PARTS = b"01" + b"n" * 126 + b"+" * 128
_NEVER_WRITTEN = (b"+0", b"+" * 9 + b"n", b"+" * 10)


class Verdict(NamedTuple):
    """`kind` is a scalar type's name, "message", "group" or "map"; `others` are those that fit."""

    kind: str
    is_packed: bool = False
    others: tuple[Verdict, ...] = ()


@define(eq=False, repr=False)
class Values:
    """The values of one field number and wire type, at one place.

    The flags and counts hold for all of them; `numbers` and `samples` are a few distinct ones.
    `child` is their content, for as long as each has been a message.
    """

    wire_type: int
    count: int = 0
    instances: int = 0
    most: int = 0
    zeros: int = 0
    largest: int = 0
    numbers: set[int] = Factory(set)
    size: int = 0
    shortest: int = 0
    width: int = 0
    controls: int = 0
    is_utf8: bool = True
    are_varints: bool = True
    may_be_message: bool = True
    has_distinct_keys: bool = True
    samples: dict[bytes, None] = Factory(dict)
    child: Shape | None = None
    verdict: Verdict | None = None

    @property
    def is_text(self) -> bool:
        return self.is_utf8 and not self.controls

    def add(self, data: bytes, column: TagColumn) -> None:
        self._add_counts(column)
        if self.wire_type == wire.LENGTH_DELIMITED:
            self._add_payloads(data, column.starts, column.ends)

    def join(self, other: Values) -> None:
        """Take in the other's evidence, apart from its child."""
        self.shortest = min(self.shortest, other.shortest)
        self._add_counts(other)
        self.size += other.size
        self.width = gcd(self.width, other.width)
        self.controls += other.controls
        self.is_utf8 &= other.is_utf8
        self.are_varints &= other.are_varints
        self.has_distinct_keys &= other.has_distinct_keys
        if len(self.samples) < 2 * _SAMPLES:
            self.samples |= other.samples

    def _add_counts(self, other: TagColumn | Values) -> None:
        self.count += other.count
        self.instances += other.instances
        self.zeros += other.zeros
        self.most = max(self.most, other.most)
        self.largest = max(self.largest, other.largest)
        if len(self.numbers) < _MOST_NUMBERS:
            self.numbers |= other.numbers

    def _add_payloads(self, data: bytes, starts: Sequence[int], ends: Sequence[int]) -> None:
        """For payloads, `zeros` counts the empty ones and `largest` is a length."""
        is_first = self.count == len(starts)
        for at in range(0, len(starts), _BATCH):
            bounds = starts[at : at + _BATCH], ends[at : at + _BATCH]
            lengths = list(map(sub, bounds[1], bounds[0]))
            self.shortest = min(lengths) if is_first and not at else min(self.shortest, *lengths)
            self.largest = max(self.largest, *lengths)
            self.size += sum(lengths)
            self.zeros += lengths.count(0)
            self.width = gcd(self.width, *lengths)
            if (longest := max(lengths)) > 4 * _WINDOW:
                self._glance(data, starts[at + lengths.index(longest)] + longest // 2)
            if self.is_utf8 or self.are_varints:
                self._inspect([data[start:end] for start, end in zip(*bounds, strict=True)])
        if len(self.samples) < 2 * _SAMPLES:
            for at in _spread(len(starts)):
                self.samples[data[starts[at] : min(ends[at], starts[at] + SAMPLE_SIZE)]] = None
                if len(self.samples) >= _SAMPLES and is_first:
                    break
            self.samples.pop(b"", None)

    def _glance(self, data: bytes, start: int) -> None:
        """A window of a long payload mostly rules out both readings, and spares copying it all."""
        if window := _BETWEEN_ASCII.search(data, start, start + _WINDOW):
            controls = self.controls
            self._inspect([window[1]])
            self.controls = controls

    def _inspect(self, payloads: list[bytes]) -> None:
        """A zero after each payload shows up a character or a varint that it leaves unfinished."""
        joined = b"\0".join([*payloads, b""])
        if self.is_utf8:
            try:
                joined.decode()
                self.controls += len(joined.translate(None, _NOT_CONTROLS)) - len(payloads)
            except UnicodeDecodeError:
                self.is_utf8 = False
        if self.are_varints:
            parts = joined.translate(_VARINT_PARTS)
            self.are_varints = not any(each in parts for each in _NEVER_WRITTEN)


def _spread(count: int) -> Iterator[int]:
    """Yield indexes from all over a list, coarsely and then finely."""
    for wanted in (_SAMPLES, 8 * _SAMPLES):
        yield from range(0, count, count // wanted + 1)
        if count < wanted:
            return


@define(eq=False, repr=False)
class Shape:
    """The messages at one place, which will be a type. `fields` goes by number, then wire type.

    `known` is the type that the schema has for them, if any; then `fields` has what it lacks.
    """

    parent: Shape | None = None
    step: int = 0
    known: Descriptor | None = None
    instances: int = 0
    inexact: int = 0
    is_any: bool = True
    fields: dict[int, dict[int, Values]] = Factory(dict)
    # In bits: how much likelier the bytes are as messages than by chance.
    weight: float = 0.0

    def all_values(self) -> Iterator[tuple[int, Values]]:
        for number in sorted(self.fields):
            for values in self.fields[number].values():
                yield number, values

    def ancestors(self) -> Iterator[Shape]:
        shape = self.parent
        while shape is not None:
            yield shape
            shape = shape.parent
