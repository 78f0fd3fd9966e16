"""The `jsonschema` library is the judge: it takes what we print, and we read what it takes."""

import copy
import json
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import dynproto
from dynproto import GetMessageClass, fuzz, json_format, schema, tools
from dynproto.schema._export import json_patterns
from tests.cli.running import call, refused, saved
from tests.fuzz.test_constraints import FIELDS, POOL
from tests.support.kitchen import SOURCES
from tests.tools.rewriting.test_properties import quickly

STYLES = ["preserving_proto_field_name", "use_integers_for_enums", "unquote_int64_if_possible"]
STYLES += ["always_print_fields_with_no_presence"]
STRANGERS = [True, 1.5, -1, 2**31, 2**64, 1e39, "", "x y", "-1", str(2**64), [], [[]], {}, {"?": 1}]


def judge_of(message_type, **options):
    return Draft202012Validator(schema.to_json_schema(message_type, **options))


def objects_in(value):
    """Yield each object or array, but not the content of an Any, which the schema leaves open."""
    if isinstance(value, list) or (isinstance(value, dict) and "@type" not in value):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from objects_in(each)


def spoilt(value, descriptor, random):
    """Give some place a strange value, another name, or a field beside those that it has."""
    value = copy.deepcopy(value)
    holder = random.choice(list(objects_in(value)))
    keys = list(holder) if isinstance(holder, dict) else range(len(holder))
    names = [name for each in descriptor.fields for name in (each.name, each.json_name)]
    if isinstance(holder, dict) and (not keys or random.random() < 0.4):
        others = [*holder.values(), *STRANGERS]
        holder[random.choice([*names, "no_such", "1"])] = random.choice(others[: len(keys) + 3])
    elif keys:
        holder[random.choice(keys)] = random.choice(STRANGERS)
    return value


def check_both_ways(Message, random, count):
    judge, refusals = judge_of(Message), 0
    mutator = fuzz.Mutator(Message, seed=random.getrandbits(32), max_size=300, rules="ignore")
    for _ in range(count):
        style = {name: random.random() < 0.3 for name in STYLES}
        value = json_format.MessageToDict(mutator.generate(), unknown="keep", **style)
        judge.validate(value)
        for _ in range(6 if isinstance(value, dict) and "@type" not in value else 0):
            wrong = spoilt(value, Message.DESCRIPTOR, random)
            if not judge.is_valid(wrong):
                refusals += 1
            elif "@type" not in json.dumps(wrong):
                json_format.ParseDict(wrong, Message(), unknown="keep")
    return refusals


@quickly
@given(pool=fuzz.schemas(), random=st.randoms(use_true_random=True))
def test_random_schemas(pool, random):
    for descriptor in pool.files[-1].message_types_by_name.values():
        check_both_ways(GetMessageClass(descriptor), random, 2)


def test_bundled_schemas():
    random, pool = Random(0), dynproto.load("bundled:all")
    types = list(tools.message_types(pool))
    known = [each for each in types if each.well_known_name]
    picked = known + random.sample(types, 40)
    assert sum(check_both_ways(GetMessageClass(each), random, 2) for each in picked) > 200


def test_every_kind_of_field():
    for descriptor in tools.message_types(dynproto.load(SOURCES)):
        if descriptor.name == "Sink":
            Draft202012Validator.check_schema(schema.to_json_schema(descriptor))
            assert check_both_ways(GetMessageClass(descriptor), Random(0), 10) > 20


@pytest.mark.parametrize("name", ["Choices", *(f"M{index}" for index in range(len(FIELDS)))])
def test_no_valid_message_is_refused(name):
    Message = POOL.message_class(name)
    judge, mutator = judge_of(Message), fuzz.Mutator(Message, rules="obey")
    for zeros in (False, True):
        judge.validate(json_format.MessageToDict(mutator.generate(), zeros))


@pytest.mark.parametrize(
    ("kind", "rules", "values"),
    [
        ("int32", "int32: {gt: 3, lte: 5, not_in: [4]}", [0, 3, 4, 5, 6]),
        ("int64", "int64: {lt: -5, gt: 1000}", [-6, -5, 0, 1000, 1001, 2**63 - 1]),
        ("uint64", "uint64: {in: [0, 7]}", [0, 1, 7]),
        ("float", "float: {gte: 0.1, lt: 0.3}", [0, 0.1, 0.3, float("nan"), float("inf")]),
        ("double", "double: {finite: true}", [0, 1e300, float("nan"), float("-inf")]),
        ("bool", "bool: {const: true}", [False, True]),
        ("Size", "enum: {defined_only: true, not_in: [0]}", [0, 1, 2]),
        ("string", 'string: {prefix: "a.", suffix: "z", max_len: 4}',
         ["", "a.😀z", "abz", "a.xyz"]),
        ("string", 'string: {pattern: "^[a-z]+$", not_contains: "q"}', ["", "a", "A", "q"]),
        ("string", "ignore: IGNORE_IF_ZERO_VALUE, string: {len: 2}", ["", "a", "ab"]),
        ("string", "ignore: IGNORE_ALWAYS, required: true", ["", "a"]),
        ("string", "string: {uri_ref: true}", ["", "a/b"]),
        ("optional string", "string: {min_len: 1}", [None, "", "a"]),
        ("optional int32", "required: true", [None, 0]),
        ("int64", "required: true", [0, 1]),
        ("bytes", "bytes: {min_len: 4, max_len: 6}", [b"", b"abc", b"abcd", b"abcdefg"]),
        ("repeated int32", "repeated: {min_items: 1, unique: true, items: {int32: {gt: 0}}}",
         [[], [1], [1, 1], [0]]),
        ("map<int32, string>", "map: {max_pairs: 1, keys: {int32: {gt: 9}}}",
         [{}, {9: ""}, {10: ""}, {10: "", 11: ""}]),
        ("Part", "required: true", [None, {}, {"count": 1}]),
        ("Part", "ignore: IGNORE_ALWAYS", [{}]),
        ("google.protobuf.Int32Value", "int32: {gt: 1}", [None, {"value": 1}, {"value": 2}]),
    ],
)  # fmt: skip
def test_standard_rules_are_judged_as_by_protovalidate(kind, rules, values):
    source = f"""
        syntax = "proto3"; import "buf/validate/validate.proto";
        import "google/protobuf/wrappers.proto";
        enum Size {{ NONE = 0; SMALL = 1; }}
        message Part {{ int32 count = 1 [(buf.validate.field).int32.gt = 0]; }}
        message Box {{ {kind} the_value = 1 [(buf.validate.field) = {{{rules}}}]; }}"""
    Box = dynproto.load({"box.proto": source}).message_class("Box")
    judge = judge_of(Box)
    for box in (Box(the_value=each) for each in values):
        for style in ({}, dict.fromkeys(STYLES, True)):
            assert judge.is_valid(json_format.MessageToDict(box, **style)) != bool(
                tools.validate(box)
            ), box


@given(st.lists(st.integers(-1200, 1200) | st.integers(-(2**64), 2**64), min_size=3, max_size=3))
@quickly
def test_a_range_of_integers_as_a_pattern(numbers):
    low, high, other = numbers
    pattern = re.compile(json_patterns.integers(low, high))
    for each in (low - 1, low, low + 1, high - 1, high, high + 1, other, *range(-120, 120)):
        assert bool(pattern.search(str(each))) == (low <= each <= high)


JAR = """syntax = "proto3";
    // A jar.
    //
    //   Indented.
    message Jar {
      // How full.
      int32 fill_level = 1 [deprecated = true];
      Lid lid = 2;  // On top.
    }
    enum Lid {
      NONE = 0;
      // From oak.
      CORK = 1;
    }
"""


def test_comments_and_names():
    Jar = dynproto.load({"jar.proto": JAR}).message_class("Jar")
    made = schema.to_json_schema(Jar, names="proto", unknown="drop")
    assert made["description"] == "A jar.\n\n  Indented."
    assert made["properties"]["fill_level"].items() >= {
        ("description", "How full."),
        ("deprecated", True),
    }
    assert made["properties"]["lid"]["description"] == "On top.\n\n- CORK: From oak."
    values = [{"fill_level": 1}, {"fillLevel": 1}, {"(unknown)": "SAM="}, {"lid": "cork"}]
    assert [Draft202012Validator(made).is_valid(each) for each in values] == [True] + [False] * 3
    assert [judge_of(Jar).is_valid(each) for each in values] == [True] * 3 + [False]


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(JAR, "jar.proto")
    Jar = dynproto.load("jar.proto").message_class("Jar")
    shown = call("schema", "jar.proto", "--to", "jsonschema", "--names", "json").text
    assert json.loads(shown) == schema.to_json_schema(Jar, names="json")
    assert "--type" in refused("schema", "bundled:all", "-o", "all.json")
    assert "promises" in refused("schema", "jar.proto", "--to", "jsonschema", "-o", "jar.binpb")
