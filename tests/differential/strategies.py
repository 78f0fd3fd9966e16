"""Strategies for the inputs of the comparisons: types, and bytes of those types."""

from functools import lru_cache

from hypothesis import strategies as st

import dynproto
from dynproto import fuzz
from tests.differential import everything
from tests.differential.libraries import Type, types_of

seeds = st.integers(0, 2**32)


def fixed_types():
    return [Type(everything.descriptor_set(), name) for name in everything.TYPES]


def embedded_types():
    """Return the types of the embedded descriptors, by file."""
    by_file = {}
    pool = dynproto.default_pool
    for each in types_of(pool):
        by_file.setdefault(pool.FindMessageTypeByName(each.name).file.name, []).append(each)
    return by_file


def random_types():
    return fuzz.schemas().map(types_of).flatmap(lambda types: st.sampled_from(types[:3]))


@lru_cache(maxsize=16)
def valid_bytes(message_type):
    """Messages in their usual encoding, and in any other."""
    return fuzz.messages(message_type.ours()).flatmap(fuzz.encodings)
