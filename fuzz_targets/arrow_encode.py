"""Whatever Arrow's reader takes, its writer gives back as the same message."""

from collections.abc import Iterator

import dynproto
from dynproto import arrow, fuzz
from tests.json_format.schemas import classes

TYPES = ("three.Sink", "two.Sink", "edition.Sink")


def round_trip(data: bytes) -> None:
    """The first byte chooses the type, and how far it is unrolled."""
    choice, payload = sum(data[:1]), data[1:]
    message_class = classes(TYPES[choice % len(TYPES)])[0]
    try:
        message = message_class.FromString(payload)
        table = arrow.decode(message_class, [b"", payload], unknown="keep", unroll=choice >> 7)
    except dynproto.Error:
        return
    written = arrow.encode(message_class, table.slice(1))[0].as_py()
    again = message_class.FromString(written).SerializePartialToString(deterministic=True)
    assert again == message.SerializePartialToString(deterministic=True)


def _seeds() -> Iterator[bytes]:
    for index, name in enumerate(TYPES):
        mutator = fuzz.Mutator(classes(name)[0], max_size=400)
        for _ in range(20):
            yield bytes([index]) + mutator.generate().SerializeToString()


TARGETS = {"arrow-encode": (round_trip, _seeds)}
