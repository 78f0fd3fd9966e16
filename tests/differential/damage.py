"""Spoils valid bytes, mostly in ways that leave the outer lengths right and so reach deep."""

from dynproto import DecodeError
from dynproto.wire import read_records
from tests.support import wire

_ODD_BYTES = (0x00, 0x01, 0x7F, 0x80, 0xC0, 0xED, 0xF5, 0xFF)
_ODD_NUMBERS = (0, 1, 2, 5, 300, 2**31, 2**32, 2**32 + 1, 2**63, 2**64 - 1)
_ODD_TEXT = (b"\xff", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"1234567\xe2\x82", b"")


def damage(data, random):
    try:
        records = list(read_records(data))
    except DecodeError:
        records = []
    if not records or random.random() < 0.15:
        return _damage_bytes(data, random)
    record = random.choices(records, [min(each.end - each.start, 200) for each in records])[0]
    payload = data[record.payload_start : record.payload_end]
    if record.wire_type in (2, 3) and random.random() < 0.7:
        wrap = wire.delimited if record.wire_type == 2 else wire.group
        new = wrap(record.number, damage(payload, random))
    else:
        original = data[record.start : record.end]
        odd = _odd_record(record.number, payload, random)
        new = random.choice((b"", odd, odd + original, original + odd, original * 2))
    return data[: record.start] + new + data[record.end :]


def _odd_record(number, payload, random):
    number = random.choice((number, number, number, number + 1, 1, 2, 3, 100, 2**29 - 1))
    value = random.choice(_ODD_NUMBERS)
    return random.choice(
        (
            wire.varint(number, value),
            wire.varint(number, value),
            wire.fixed32(number, random.choice((0, 0x7FA00001, 0x80000000))),
            wire.fixed64(number, random.choice((0, 0x7FF4000000000001, 2**63))),
            wire.packed(number, 1, value, 0),
            wire.delimited(number, payload),
            wire.delimited(number, random.choice(_ODD_TEXT)),
            wire.group(number),
            wire.group(number, wire.varint(2, value), wire.delimited(3, payload)),
            wire.tag(number, random.randrange(8)) + payload,
        )
    )


def _damage_bytes(data, random):
    at = random.randint(0, len(data))
    odd = bytes([random.choice(_ODD_BYTES)]) * random.choice((1, 1, 1, 4, 9, 10))
    flipped = bytes(byte ^ 1 << random.randrange(8) for byte in data[at : at + 1])
    head, tail = data[:at], data[at + 1 :]
    return random.choice(
        (head, head + tail, head + odd + tail, head + odd + data[at:], head + flipped + tail)
    )
