"""Builders of wire bytes that do not use the encoder under test."""

import struct


def raw_varint(value):
    value %= 2**64
    groups = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def tag(number, wire_type):
    return raw_varint(number * 8 + wire_type)


def varint(number, value):
    return tag(number, 0) + raw_varint(value)


def fixed64(number, value):
    return tag(number, 1) + struct.pack("<Q", value)


def fixed32(number, value):
    return tag(number, 5) + struct.pack("<I", value)


def delimited(number, *parts):
    payload = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return tag(number, 2) + raw_varint(len(payload)) + payload


def packed(number, *values):
    return delimited(number, *map(raw_varint, values))


def group(number, *parts):
    return tag(number, 3) + b"".join(parts) + tag(number, 4)


def nested(wrap, number, levels, core=b""):
    """Wrap `core` in `levels` records made by `wrap`, which is `delimited` or `group`."""
    for _ in range(levels):
        core = wrap(number, core)
    return core
