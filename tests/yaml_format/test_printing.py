"""PyYAML reads version 1.1, and ruamel.yaml 1.2."""

import json
import os

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from dynproto import GetMessageClass, fuzz, json_format, tools, yaml_format
from tests.tools.rewriting.test_properties import quickly

READERS = [yaml.safe_load, YAML(typ="safe", pure=True).load]
READERS += [lambda text: yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))]
WORDS = r"""
    y N no Off TRUE null ~ 1 -1 +1 010 0o7 0x1F 1_0 _1 _ 1:30 1.10 1e3 .5 1.2.3 .inf .NaN
    2001-12-14 << = - --- ... ? : # & * ! | > % @ ` ' " \ [ ] { } , a é 😀 5s /
"""
TRAPS = [*WORDS.split(), *" \t\n\r\0\x7f\x85\xa0\u2028\ufeff", "", "k" * 1100]
texts = st.lists(st.sampled_from(TRAPS) | st.text(max_size=2), max_size=4).map("".join)
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**53), 2**53)
values = st.recursive(
    texts | numbers | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


def check_read_alike(text, value):
    for read in READERS:
        assert json.dumps(read(text)) == json.dumps(value), text


def test_layout(Site):
    site = Site(name="NO", serial=5, gain=1e20, tags=["a b", "1.10"], labels={"run": "a\n b\n"})
    site.parts.add(max_size=1, parts=[Site()]).wait.seconds = 5
    assert yaml_format.MessageToYaml(site, preserving_proto_field_name=True) == (
        'name: "NO"\nserial: "5"\ngain: 1.0e+20\ntags:\n- a b\n- "1.10"\n'
        "parts:\n- max_size: 1\n  parts:\n  - {}\n  wait: 5s\nlabels:\n  run: |\n    a\n     b\n"
    )
    assert yaml_format.MessageToYaml(Site()) == "{}\n"


def test_every_trap_is_a_string_in_both_versions():
    value = {each: [each] for each in TRAPS}
    check_read_alike(yaml_format.from_json(json.dumps(value)), value)


@settings(quickly, max_examples=10 * int(os.environ.get("DYNPROTO_EXAMPLES", "15")))
@given(values)
def test_any_value_reads_alike_in_both_versions(value):
    check_read_alike(yaml_format.from_json(json.dumps(value)), value)


@quickly
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_round_trips(Site, data, seed):
    types = data.draw(fuzz.schemas()).files[-1].message_types_by_name.values()
    for Message in (Site, *map(GetMessageClass, types)):
        message = fuzz.Mutator(Message, seed=seed, max_size=600).generate()
        text = yaml_format.MessageToYaml(message, unknown="keep")
        check_read_alike(text, json_format.MessageToDict(message, unknown="keep"))
        assert tools.diff(yaml_format.Parse(text, Message(), unknown="keep"), message) == []
