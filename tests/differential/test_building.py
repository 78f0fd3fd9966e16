"""The native engine encodes a constructor's nested values directly, which must not show."""

from random import Random

import pytest
from hypothesis import HealthCheck, given, settings

import dynproto
from dynproto import fuzz
from tests.differential import strategies
from tests.differential.libraries import content

_STRAYS = (None, 0, 1.5, "RED", b"\xff", (), {}, [None], 2**70, True)


def as_values(value, random, stray_share):
    """Return dicts and lists in a random order, with some children left as messages."""
    if random.random() < stray_share:
        return random.choice(_STRAYS)
    if isinstance(value, dynproto.DynamicMessage):
        # A dict for a Struct or a Value would be taken as its JSON.
        if random.random() < 0.2 or value.DESCRIPTOR.file.name.endswith("/struct.proto"):
            return value
        return keywords(value, random, stray_share)
    if hasattr(value, "items"):
        return {key: as_values(each, random, stray_share) for key, each in value.items()}
    if hasattr(value, "append"):
        return [as_values(each, random, stray_share) for each in value]
    return value


def keywords(message, random, stray_share):
    fields = random.sample(message.ListFields(), len(message.ListFields()))
    return {
        f"[{field.full_name}]" if field.is_extension else field.name: as_values(
            value, random, stray_share
        )
        for field, value in fields
    }


def rebuild(message_type, data, seed, stray_share):
    message_class = message_type.ours()
    try:
        built = message_class(**keywords(message_class.FromString(data), Random(seed), stray_share))
    except (TypeError, ValueError) as error:
        return str(error)
    outputs = [built.SerializePartialToString(deterministic=each) for each in (False, True)]
    return *outputs, built.FindInitializationErrors(), content(built)


def compare(on_both_engines, message_type, seed):
    data = fuzz.Mutator(message_type.ours(), seed=seed).generate().SerializeToString()
    assert on_both_engines(rebuild, message_type, data, seed, 0)[0] == data
    on_both_engines(rebuild, message_type, data, seed, 0.05)


@pytest.mark.parametrize("message_type", strategies.fixed_types(), ids=repr)
@given(seed=strategies.seeds)
def test_every_kind_of_field(on_both_engines, message_type, seed):
    compare(on_both_engines, message_type, seed)


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(message_type=strategies.random_types(), seed=strategies.seeds)
def test_random_schemas(on_both_engines, message_type, seed):
    compare(on_both_engines, message_type, seed)
