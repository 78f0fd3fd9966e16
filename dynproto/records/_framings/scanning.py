"""The loops over bytes that splitting needs. They have native twins."""

import struct
from array import array
from functools import cache

from dynproto import DecodeError, wire
from dynproto._support.limits import MAX_MESSAGE_SIZE

_HEADERS = {
    "fixed32-be": struct.Struct(">I"),
    "fixed32-le": struct.Struct("<I"),
    "grpc": struct.Struct(">BI"),
    "tfrecord": struct.Struct("<QI"),
}


def scan(
    data: bytes, framing: str, offset: int, most: int
) -> "tuple[array[int], array[int], array[int], int]":
    """Find up to `most` records, stopping before one that is not whole, sound and plain.

    Return where their payloads start and end, where their frames start if `data` does at `offset`,
    and how many bytes they take.
    """
    starts, ends, offsets = array("q"), array("q"), array("q")
    position = 0
    while len(starts) < most and (found := _record_at(data, framing, position)):
        starts.append(found[0])
        ends.append(found[1])
        offsets.append(offset + position)
        position = found[2]
    return starts, ends, offsets, position


def _record_at(data: bytes, framing: str, position: int) -> tuple[int, int, int] | None:
    try:
        if framing == "varint":
            size, start = wire.read_varint(data, position, len(data))
            fields = (size,)
        else:
            fields = _HEADERS[framing].unpack_from(data, position)
            start = position + _HEADERS[framing].size
    except (DecodeError, struct.error):
        return None
    size = fields[framing == "grpc"]
    end = start + size
    after = end + 4 * (framing == "tfrecord")
    if size > MAX_MESSAGE_SIZE or after > len(data) or (framing == "grpc" and fields[0]):
        return None
    if framing == "tfrecord" and (
        fields[-1] != checksum(data[position : position + 8])
        or int.from_bytes(data[end:after], "little") != checksum(data[start:end])
    ):
        return None
    return start, end, after


def slices(data: bytes, starts: "array[int]", ends: "array[int]") -> list[bytes]:
    return [data[start:end] for start, end in zip(starts, ends, strict=False)]


def checksum(data: bytes) -> int:
    """Return the CRC-32C, masked as TFRecord stores it."""
    table, crc = _table(), 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 0xFF] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


@cache
def _table() -> list[int]:
    table = list(range(256))
    for _ in range(8):
        table = [crc >> 1 ^ 0x82F63B78 * (crc & 1) for crc in table]
    return table
