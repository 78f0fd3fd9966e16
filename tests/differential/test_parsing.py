"""The two engines and upb agree on what they accept and on what they read."""

from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dynproto import fuzz
from tests.differential import strategies
from tests.differential.damage import damage
from tests.differential.parsing import check_against_upb, observe

EMBEDDED = strategies.embedded_types()
# Each example is one draw of a whole message, which is slow on the pure engine.
patient = settings(suppress_health_check=[HealthCheck.too_slow])
few = settings(patient, max_examples=settings().max_examples // 3)


@pytest.fixture(scope="module")
def compare(on_both_engines):
    def compare(message_type, data, *, is_damaged=False):
        observed = on_both_engines(observe, message_type, data)
        check_against_upb(message_type, data, observed, is_damaged=is_damaged)
        return observed

    return compare


def test_the_other_engine_takes_part(other_engine):
    if not other_engine.is_available:
        pytest.skip("the native engine is not built")
    assert other_engine.call(eval, "__import__('dynproto').ENGINE") == other_engine.name


@pytest.mark.parametrize("file", EMBEDDED)
def test_every_embedded_type(compare, file):
    for message_type in EMBEDDED[file]:
        mutator = fuzz.Mutator(message_type.ours(), max_size=300)
        for _ in range(max(1, settings().max_examples // 30)):
            data = mutator.generate().SerializeToString()
            assert compare(message_type, data)["bytes"] == data


@patient
@given(data=st.data())
def test_embedded_types_in_any_encoding(compare, data):
    message_type = data.draw(st.sampled_from([each for file in EMBEDDED.values() for each in file]))
    assert compare(message_type, data.draw(strategies.valid_bytes(message_type)))["initialized"]


@pytest.mark.parametrize("message_type", strategies.fixed_types(), ids=repr)
@few
@given(data=st.data())
def test_every_kind_of_field_in_any_encoding(compare, message_type, data):
    message = data.draw(fuzz.messages(message_type.ours()))
    observed = compare(message_type, data.draw(fuzz.encodings(message)))
    assert observed["sorted"] == message.SerializeToString(deterministic=True)


@patient
@given(message_type=strategies.random_types(), data=st.data(), seed=strategies.seeds)
def test_random_schemas(compare, message_type, data, seed):
    encoded = data.draw(strategies.valid_bytes(message_type))
    assert compare(message_type, encoded)["initialized"]
    random = Random(seed)
    for _ in range(4):
        compare(message_type, damage(encoded, random), is_damaged=True)


@pytest.mark.parametrize("message_type", strategies.fixed_types(), ids=repr)
def test_damaged_bytes(compare, message_type):
    mutator, random = fuzz.Mutator(message_type.ours(), max_size=150), Random(0)
    refused = []
    for _ in range(settings().max_examples):
        data = mutator.generate().SerializeToString()
        for _ in range(4):
            damaged = damage(data, random)
            refused.append("error" in compare(message_type, damaged, is_damaged=True))
            data = data if refused[-1] else damaged
    assert 0.1 < sum(refused) / len(refused) < 0.9
