"""Both engines give the same bytes or the same error, and so do text and the dicts made of it."""

import json
import random

import pytest

from tests.differential.other_engine import OtherEngine
from tests.readers import cases


@pytest.fixture(scope="module")
def other_engine():
    engine = OtherEngine()
    yield engine
    engine.close()


@pytest.mark.parametrize("reader", cases.READERS)
def test_the_engines_agree(other_engine, reader):
    if not other_engine.is_available:
        pytest.skip("the native engine is not built")
    rng = random.Random(reader)
    chosen = [cases.random_case(rng, reader) for _ in range(400)]
    outcomes = cases.outcomes(chosen)
    assert 50 < sum(complaint is None for complaint, _ in outcomes) < 350
    for case, ours, theirs in zip(
        chosen, outcomes, other_engine.call(cases.outcomes, chosen), strict=True
    ):
        assert ours == theirs, case


@pytest.mark.parametrize("reader", ["json", "dict", "text"])
def test_the_engines_agree_on_each_value_for_each_kind_of_field(other_engine, reader):
    if not other_engine.is_available:
        pytest.skip("the native engine is not built")
    fields = "i32 i64 u32 u64 s32 s64 x32 y64 f32 f64 flag text blob hue floats gone"
    if reader == "text":
        form, options = "{}: {}", {"allow_unknown_field": True}
    else:
        form, options = '{{"{}": {}}}', {"ignore_unknown_fields": True}
    chosen = [
        cases.Case(reader, "t.Old", form.format(field, value), options, b"")
        for field in fields.split()
        for value in cases.VALUES
    ]
    for case, ours, theirs in zip(
        chosen, cases.outcomes(chosen), other_engine.call(cases.outcomes, chosen), strict=True
    ):
        assert ours == theirs, case


def test_text_and_its_dicts_agree():
    rng = random.Random(0)
    compared = 0
    for _ in range(300):
        case = cases.random_case(rng, "json")
        complaint, data = cases.outcome(case)
        # Only `Parse` sees all the digits of a real, or the sign of an integer zero.
        if complaint is None and json.dumps(json.loads(case.text), indent=2) == case.text:
            assert cases.outcome(case._replace(reader="dict")) == (None, data)
            compared += 1
    assert compared > 10
