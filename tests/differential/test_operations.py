"""Random sequences of edits give the same results on both engines and on upb."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dynproto import fuzz
from tests.differential import strategies
from tests.differential.operations import run, run_ours

EMBEDDED = [each for file in strategies.embedded_types().values() for each in file]
patient = settings(suppress_health_check=[HealthCheck.too_slow])
programs = st.lists(strategies.seeds, max_size=40) | strategies.seeds.map(
    lambda start: list(range(start, start + 30))
)


def two_messages(message_type, seed):
    mutator = fuzz.Mutator(message_type.ours(), seed=seed, max_size=120)
    return [mutator.generate().SerializeToString() for _ in range(2)]


def compare(on_both_engines, message_type, seed, program):
    inputs = (*two_messages(message_type, seed), program)
    on_both_engines(run_ours, message_type, *inputs, False)
    transcript = on_both_engines(run_ours, message_type, *inputs, True)
    assert transcript == run(message_type.theirs(), *inputs, portable=True)


@pytest.mark.parametrize("message_type", strategies.fixed_types()[:4], ids=repr)
@settings(patient, max_examples=settings().max_examples // 2)
@given(seed=strategies.seeds, program=programs)
def test_every_kind_of_field(on_both_engines, message_type, seed, program):
    compare(on_both_engines, message_type, seed, program)


@patient
@given(message_type=strategies.random_types(), seed=strategies.seeds, program=programs)
def test_random_schemas(on_both_engines, message_type, seed, program):
    compare(on_both_engines, message_type, seed, program)


@patient
@given(data=st.data(), seed=strategies.seeds, program=programs)
def test_embedded_types(on_both_engines, data, seed, program):
    message_type = data.draw(st.sampled_from(EMBEDDED))
    compare(on_both_engines, message_type, seed, program)
