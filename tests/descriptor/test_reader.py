"""The reader's quick ways, against Google's parser."""

from random import Random

from google.protobuf import descriptor_pb2
from google.protobuf.message import DecodeError
from hypothesis import settings

import dynproto
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import EnumValueRecord

NUMBERS = [0, 1, 127, 128, 2**14 - 1, 2**14, 2**21, 2**28 - 1, 2**28, 2**31, 2**35, 2**64 - 1]


def padded(value, random):
    """A varint, at times longer than it need be."""
    width = min(10, max(1, -(-value.bit_length() // 7)) + random.choice([0, 0, 0, 1, 2]))
    return bytes(value >> 7 * at & 0x7F | 0x80 * (at < width - 1) for at in range(width))


def record(random):
    number = random.choice([1, 2, 2, 15, 16, 2047, 2048])
    if random.random() < 0.5:
        return padded(number << 3, random) + padded(random.choice(NUMBERS), random)
    size = random.choice([0, 1, 127, 128, 2**14])
    return padded(number << 3 | 2, random) + padded(size, random) + b"a" * size


def test_varints_of_every_width_whole_and_cut_off():
    random, refused = Random(0), 0
    for _ in range(50 * settings().max_examples):
        data = b"".join(record(random) for _ in range(random.randint(1, 3)))
        data = data[: len(data) - random.choice([0, 0, 1, 2])]
        try:
            theirs = descriptor_pb2.EnumValueDescriptorProto.FromString(data)
            expected = theirs.name, theirs.number
        except DecodeError:
            expected, refused = None, refused + 1
        try:
            ours = read(EnumValueRecord, data)
            found = ours.name, ours.number
        except dynproto.DecodeError:
            found = None
        assert found == expected, data[:40]
    assert refused > 100


def test_options_that_occur_again_are_merged():
    assert (
        read(EnumValueRecord, bytes.fromhex("1a02080110011a001a021801")).options.hex() == "08011801"
    )
