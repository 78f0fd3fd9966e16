"""What text and JSON cannot carry back into binary."""

import struct
from collections import Counter
from functools import cache
from math import isnan

from dynproto import Descriptor, DynamicMessage, UnknownFieldSet
from dynproto._support.recursion import Nested, flatten
from dynproto.tools._messages import elements, open_any
from dynproto.tools._paths import field_name, join, payload_name
from dynproto.tools._types import is_any, reachable_types, value_field
from dynproto.tools._walk import walk

_PLAIN_NAN = struct.pack(">Q", 0x7FF8 << 48)


class Losses:
    """Adds up over messages. `unknown` counts by a path such as `graph.node[*].9`."""

    def __init__(self) -> None:
        self.unknown: Counter[str] = Counter()
        self.odd_nans = 0
        self._may_hold_any = cache(_may_hold_any)

    def add(self, message: DynamicMessage, written: str) -> None:
        """Take note of a message, given the text or JSON that was made of it."""
        # Both walks are far slower than printing, so each has a quick test before it.
        if self._may_hold_any(message.DESCRIPTOR) or _has_unknown_fields(message):
            self.unknown.update(flatten(_unknown_paths(message, "", 0)))
        if ": nan" in written or '"NaN"' in written:
            self.odd_nans += sum(is_odd_nan(value) for _, _, value in walk(message))


def is_odd_nan(value: object) -> bool:
    """Tell whether a value is a NaN with a sign or payload, which neither format can spell."""
    return isinstance(value, float) and isnan(value) and struct.pack(">d", value) != _PLAIN_NAN


def _may_hold_any(descriptor: Descriptor) -> bool:
    return any(map(is_any, reachable_types(descriptor)))


def _has_unknown_fields(message: DynamicMessage) -> bool:
    known = type(message)()
    known.CopyFrom(message)
    known.DiscardUnknownFields()
    return known.ByteSize() != message.ByteSize()


def _unknown_paths(message: DynamicMessage, path: str, anys: int) -> "Nested[str]":
    for unknown in UnknownFieldSet(message):
        yield join(path, str(unknown.field_number))
    for field, held in message.ListFields():
        if field.message_type is None or value_field(field).message_type is None:
            continue
        field_path = join(path, field_name(field))
        if field.is_repeated:
            for _, child in elements(field, held):
                yield _unknown_paths(child, f"{field_path}[*]", anys)
        else:
            yield _unknown_paths(held, field_path, anys)
    if (payload := open_any(message, anys)) is not None:
        yield _unknown_paths(payload, join(path, payload_name(payload.DESCRIPTOR)), anys + 1)
