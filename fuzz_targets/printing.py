"""Whatever parses is printed by the native code as it is from its values, in every format."""

from collections.abc import Iterator
from random import Random

import dynproto
from tests.printing.samples import TYPES, encodings, pool
from tests.printing.ways import CHECKS


def printing(data: bytes) -> None:
    """The first byte chooses the type, and the second the options."""
    cls = pool().message_class(TYPES[sum(data[:1]) % len(TYPES)])
    try:
        message = cls.FromString(data[2:])
    except dynproto.DecodeError:
        return
    random = Random(data[1:2])
    for check in CHECKS:
        check(message, random)


def _seeds() -> Iterator[bytes]:
    for index, name in enumerate(TYPES):
        for number, data in enumerate(encodings(name, 20)):
            yield bytes([index, number]) + data


TARGETS = {"printing": (printing, _seeds)}
