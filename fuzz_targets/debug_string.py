"""The target for the drop-in's `str`, whose native writer must agree with the pure one."""

from collections.abc import Iterator

from dynproto import fuzz
from tests.differential import everything
from tests.differential.libraries import Type
from tests.dropin.test_debug_string import check

TYPES = [Type(everything.descriptor_set(), name) for name in everything.TYPES]


def debug_string(data: bytes) -> None:
    """The first byte chooses the type."""
    check(TYPES[sum(data[:1]) % len(TYPES)], data[1:])


def _seeds() -> Iterator[bytes]:
    for index, message_type in enumerate(TYPES):
        mutator = fuzz.Mutator(message_type.ours(), max_size=400)
        for _ in range(20):
            yield bytes([index]) + mutator.generate().SerializeToString()


TARGETS = {"debug_string": (debug_string, _seeds)}
