"""The header that Confluent's serializers put before a message, or in a Kafka header."""

from collections.abc import Sequence
from typing import NamedTuple

from dynproto._support.errors import DecodeError
from dynproto.wire._varints import encode_varint, read_varint, zigzag_decode, zigzag_encode

_ID_ENDS = {0: 5, 1: 17}  # By the first byte: an id of four bytes, or a GUID.
_MOST_INDEXES = 100


class ConfluentHeader(NamedTuple):
    """`schema` is an id, or a GUID as text. `indexes` lead from its file to the message's type."""

    schema: int | str
    indexes: tuple[int, ...]
    size: int


def read_confluent_header(data: bytes) -> ConfluentHeader:
    if not data or data[0] not in _ID_ENDS:
        raise DecodeError("the data does not start with Confluent's header")
    id_end = _ID_ENDS[data[0]]
    if len(data) <= id_end:
        raise DecodeError("truncated inside Confluent's header")
    count, position = _read_index(data, id_end)
    if count > _MOST_INDEXES:
        raise DecodeError(f"Confluent's header claims {count} message indexes", id_end)
    indexes = []
    for _ in range(count):
        index, position = _read_index(data, position)
        indexes.append(index)
    digits = data[1:id_end].hex()
    guid = "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))
    return ConfluentHeader(guid if data[0] else int(digits, 16), tuple(indexes) or (0,), position)


def _read_index(data: bytes, position: int) -> tuple[int, int]:
    value, after = read_varint(data, position, len(data))
    if value & 1:
        raise DecodeError("Confluent's header has a negative message index", position)
    return zigzag_decode(value), after


def encode_confluent_header(schema: int | str, indexes: Sequence[int]) -> bytes:
    if isinstance(schema, int):
        start = b"\0" + schema.to_bytes(4, "big")
    else:
        start = b"\1" + bytes.fromhex(schema.replace("-", ""))
    numbers = [0] if list(indexes) == [0] else [len(indexes), *indexes]
    return start + b"".join(encode_varint(zigzag_encode(number)) for number in numbers)
