"""Parsing, reading and freeing, again and again, grows neither memory nor reference counts."""

import contextlib
import copy
import gc
import sys
import tracemalloc
from random import Random

import pytest

from dynproto import DecodeError, fuzz
from tests.differential import strategies
from tests.differential.damage import damage
from tests.differential.libraries import content

ROUNDS = 30
# Less than one small object a round.
SLACK_BYTES = 16 * ROUNDS


def exercise(message_class, inputs):
    for data in inputs:
        with contextlib.suppress(DecodeError):
            message_class.FromString(data)
            message = message_class.FromString(bytearray(data))
            other = copy.deepcopy(message)
            content(message)
            other.MergeFrom(message)
            other.MergeFromString(data)
            message.Swap(other)
            message.SerializePartialToString(deterministic=True)
            message.FindInitializationErrors()
            assert message != other or message.ByteSize() == other.ByteSize()
            message.Clear()


def inputs_for(message_class):
    mutator = fuzz.Mutator(message_class, seed=3, max_size=200)
    valid = max((mutator.generate().SerializeToString() for _ in range(5)), key=len)
    return [valid, valid[:-1], damage(valid * 2, Random(0))]


def growth(work):
    """Return the bytes that stay allocated after many rounds, beyond those after a few."""
    tracemalloc.start()
    try:
        levels = []
        for rounds in (3, ROUNDS):
            for _ in range(rounds):
                work()
            gc.collect()
            levels.append(tracemalloc.get_traced_memory()[0])
        return levels[1] - levels[0]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("message_type", strategies.fixed_types(), ids=repr)
def test_nothing_is_left_behind(message_type):
    message_class = message_type.ours()
    inputs = inputs_for(message_class)
    descriptor = message_class.DESCRIPTOR
    watched = [*inputs, message_class, descriptor, descriptor.file.pool, *descriptor.fields]

    def counts():
        gc.collect()
        return [sys.getrefcount(each) for each in watched]

    exercise(message_class, inputs)
    before = counts()
    assert growth(lambda: exercise(message_class, inputs)) < SLACK_BYTES
    assert counts() == before


def test_shared_constants_keep_their_counts():
    """A reference lost or gained on each call shows in the objects that every call touches."""
    message_class = strategies.fixed_types()[0].ours()
    inputs = inputs_for(message_class)

    def counts():
        for _ in range(ROUNDS):
            exercise(message_class, inputs)
        gc.collect()
        return [sys.getrefcount(each) for each in (None, True, False, 0, "", b"", ())]

    first, second = counts(), counts()
    assert max(abs(after - before) for before, after in zip(first, second, strict=True)) < ROUNDS


def test_a_leak_would_be_seen():
    kept = []
    message_class = strategies.fixed_types()[0].ours()
    assert growth(lambda: kept.append(message_class())) > SLACK_BYTES
