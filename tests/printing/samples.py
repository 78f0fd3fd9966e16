"""Valid bytes of every kind of field, in the usual encoding and in many that are not."""

from functools import cache
from random import Random

import dynproto
from dynproto import fuzz
from dynproto.wire import read_records
from tests.differential import everything
from tests.differential.damage import damage
from tests.support import wire

TYPES = everything.TYPES


@cache
def pool():
    return dynproto.load(everything.descriptor_set())


def encodings(name, count, seed=0):
    """Yield bytes that are canonical, or else merged from several, shuffled or odd."""
    cls, random = pool().message_class(name), Random(seed)
    mutator = fuzz.Mutator(cls, max_size=600, seed=seed)
    usual = [mutator.generate().SerializePartialToString() for _ in range(count // 3 + 2)]
    for index in range(count):
        data = b"".join(random.choices(usual, k=index % 4 or 1))
        if index % 4:
            data = _scattered(data, cls.DESCRIPTOR, random)
        for _ in range(index % 4 * 4):
            damaged = damage(data, random)
            data = damaged if is_valid(cls, damaged) else data
        yield data


def is_valid(cls, data):
    try:
        cls.FromString(data)
    except dynproto.DecodeError:
        return False
    return True


def _scattered(data, descriptor, random):
    """Repeat and shuffle records, at every level."""
    pieces = []
    for record in read_records(data):
        field = descriptor.fields_by_number.get(record.number)
        piece = data[record.start : record.end]
        if field and field.message_type and record.wire_type in (2, 3) and random.random() < 0.6:
            payload = data[record.payload_start : record.payload_end]
            wrap = wire.delimited if record.wire_type == 2 else wire.group
            piece = wrap(record.number, _scattered(payload, field.message_type, random))
        pieces += [piece] * random.choice((1, 1, 1, 1, 1, 2, 0))
    if random.random() < 0.5:
        random.shuffle(pieces)
    return b"".join(pieces)
