import enum
import pickle
from decimal import Decimal
from types import MappingProxyType

import numpy
import pytest

import dynproto
from dynproto.json_format import MessageToDict, Parse, ParseDict, ParseError
from tests.json_format.schemas import classes
from tests.support import kitchen
from tests.support.oracle import both_pools, compile_with_protoc

MANY_DIGITS = "1" * 100_000


def refusal(message, text, **options):
    with pytest.raises(ParseError) as caught:
        (Parse if isinstance(text, str) else ParseDict)(text, message, **options)
    assert len(str(caught.value)) < 500
    return caught.value


@pytest.mark.parametrize(
    ("name", "text", "data"),
    [
        ("z.Lamp", '{"gain":3.4028235e38}', "0dffff7f7f"),
        ("z.Lamp", '{"gain":-0}', "0d00000080"),
        ("y.Box", '{"[y.weight]":7}', "a00607"),
        ("two.Bag", '{"[two.Item]":{}}', "0b10e8071a000c"),
    ],
)
def test_bytes(name, text, data):
    assert Parse(text, classes(name)[0]()).SerializeToString().hex() == data


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("9007199254740993.0", 2**53 + 1),
        ('"9.223372036854775807e18"', 2**63 - 1),
        ("-9223372036854775808", -(2**63)),
        ("1200e-2", 12),
        ("0e99999999999999999999999", 0),
        ('"+007"', 7),
        pytest.param(f"1{'0' * 100_000}e-100000", 1, id="long"),
    ],
)
def test_integers_are_exact(Sink, written, number):
    assert Parse(f'{{"oneInt64": {written}}}', Sink()).one_int64 == number


@pytest.mark.parametrize("written", ["YWI/", "YWI_", r"YW\r\nI/"])
def test_base64_as_other_tools_write_it(Sink, written):
    assert Parse(f'{{"oneBytes": "{written}"}}', Sink()).one_bytes == b"ab?"


@pytest.mark.parametrize(
    ("key", "written", "reason"),
    [
        ("oneInt32", "2147483648", "from -2147483648 to 2147483647, got 2147483648"),
        ("oneUint64", '"-1"', "from 0 to 18446744073709551615"),
        ("oneUint64", "18446744073709551616", "from 0 to 18446744073709551615"),
        ("oneInt32", "1.5", "expected an integer, got 1.5"),
        ("oneInt32", "1.00000000000000000001", "expected an integer, got 1.00000000000000000001"),
        ("oneInt32", "1e-999", "expected an integer"),
        ("oneInt32", "1e999999999999", "expected an integer from"),
        ("oneInt32", "true", "expected an integer, got true"),
        ("oneInt32", '"1_0"', "expected an integer"),
        ("oneInt32", '"1-"', "expected an integer"),
        ("oneInt32", '" 1"', "expected an integer"),
        ("oneInt32", '"\u0661"', "expected an integer"),
        ("oneInt32", '""', "expected an integer"),
        ("oneFloat", "3.5e38", "from -3.4028235e+38 to 3.4028235e+38"),
        ("oneDouble", "1e999", "got 1e999"),
        ("oneDouble", '"inf"', '"Infinity"'),
        ("oneDouble", "false", "expected a number"),
        ("oneBool", '"true"', "expected true or false, got 'true'"),
        ("oneBool", "1", "expected true or false, got 1"),
        ("oneString", "1", "expected a string, got 1"),
        ("oneBytes", '"a"', "base64"),
        ("oneBytes", '"YQ==YQ=="', "base64"),
        ("oneBytes", '"é"', "base64"),
        ("oneColor", '"REDD"', "three.Sink.Color has no value 'REDD'; did you mean 'RED'"),
        ("oneColor", "true", "expected a name or a number of the enum three.Sink.Color"),
        ("oneColor", "1e10", "expected an integer from"),
        ("oneSink", "[]", "expected an object, got an array"),
        ("manyInt32", "1", "expected an array, got 1"),
        ("manyString", '"ab"', "expected an array, got 'ab'"),
        ("counts", "[]", "expected an object, got an array"),
    ],
)
def test_wrong_values(Sink, key, written, reason):
    error = refusal(Sink(), f'{{"{key}": {written}}}')
    assert error.path == key
    assert reason in error.reason


@pytest.mark.parametrize("key", ["oneInt64", "oneDouble", "oneFloat", "oneColor", "oneString"])
def test_numbers_of_very_many_digits(Sink, key):
    for written in (MANY_DIGITS, f"{MANY_DIGITS}.5", f"1e{MANY_DIGITS}"):
        assert refusal(Sink(), f'{{"{key}": {written}}}').path == key
        if key != "oneString":
            assert refusal(Sink(), f'{{"{key}": "{written}"}}').path == key
    assert refusal(Sink(), {key: 10**100_000}).path == key


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            '{"manySink": [{}, {"sinks": {"7": {"one_strng": ""}}}]}',
            "manySink[1].sinks[\"7\"]: three.Sink has no field 'one_strng'; "
            "did you mean 'one_string'",
        ),
        ('{"oneStrng": ""}', "three.Sink has no field 'oneStrng'; did you mean 'oneString'"),
        ('{"\\u001b[2J": 1}', r"three.Sink has no field '\x1b[2J'"),
        ('{"manyInt32": [1, null]}', "manyInt32[1]: expected an integer, got null"),
        ('{"sinks": {"1": null}}', 'sinks["1"]: expected an object, got null'),
        ('{"sinks": {"x": {}}}', "sinks[\"x\"]: expected an integer, got 'x'"),
        ('{"sinks": {"1": {}, "1.0": {}}}', 'sinks["1.0"]: duplicate key 1'),
        ('{"labels": {"True": ""}}', 'labels["True"]: expected the key "true" or "false"'),
        ('{"number": 0, "word": ""}', "word: expected one field of the oneof three.Sink.choice"),
        ('{"one_bool": true, "oneBool": true}', "the keys 'oneBool' and 'one_bool' name the same"),
        ("null", "expected an object, got null"),
        ("[]", "expected an object, got an array"),
    ],
)
def test_errors_give_the_path(Sink, text, complaint):
    assert str(refusal(Sink(), text)).startswith(complaint)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"time": {}}', "time: expected a Timestamp as a string, got an object"),
        ('{"time": "2031-03-04T05:06:07"}', "time: the time zone is missing"),
        ('{"span": 5}', "span: expected a Duration as a string, got 5"),
        ('{"mask": "a_b"}', "mask: expected FieldMask paths in camelCase"),
        ('{"int32": {"value": 1}}', "int32: expected an integer, got an object"),
        ('{"struct": {"a": [1e999]}}', 'struct["a"][0]: expected a number from'),
        ('{"any": {"watts": 1}}', 'any: expected a "@type" key'),
        ('{"any": {"@type": 1}}', "any: expected a type URL, got 1"),
        ('{"any": {"@type": "x/z.Blub"}}', "any: the pool has no message type 'z.Blub'; did you"),
        ('{"any": {"@type": "x/z.Bulb", "watts": ""}}', "any.watts: expected an integer"),
        ('{"any": {"@type": "x/google.protobuf.Duration"}}', 'any: expected a "value" key'),
        ('{"any": {"@type": "/google.protobuf.Duration", "value": 1}}', "any.value: expected a"),
        ('{"any": {"@type": "/google.protobuf.Value", "value": 1, "x": 1}}', "any: expected only"),
    ],
)
def test_wrong_well_known_types(Known, text, complaint):
    assert str(refusal(Known(), text)).startswith(complaint)


def test_unknown_enum_value(Lamp):
    text = '{"tone":"TONE_COLD","gain":1}'
    assert "z.Tone has no value 'TONE_COLD'" in str(refusal(Lamp(), text))
    assert Parse(text, Lamp(), ignore_unknown_fields=True).SerializeToString().hex() == "0d0000803f"


def test_ignoring_unknown_values_of_a_closed_enum(Sink2):
    text = '{"oneColor": 9, "manyColor": [1, 9, "NO", 2], "colors": {"1": "NO"}, "[a.b]": 1}'
    assert "has no value 9" in str(refusal(Sink2(), text))
    assert Parse(text, Sink2(), ignore_unknown_fields=True) == Sink2(many_color=[1, 2])


def test_null_for_a_list_of_values_means_no_items(Known):
    assert Parse('{"values": null, "byName": null}', Known(values=[{}])) == Known()


def test_a_refusal_changes_nothing(Sink):
    message = Sink(one_int32=1, many_int32=[1])
    numbers = message.many_int32
    text = '{"oneInt32": 2, "manyInt32": [2], "oneBool": 0}'
    refusal(message, text)
    refusal(message.one_sink, text)
    assert message == Sink(one_int32=1, many_int32=[1])
    assert message.many_int32 is numbers


def test_parsing_reaches_held_children_and_unset_parents(Sink):
    message = Sink()
    child = message.one_sink
    assert Parse('{"oneSink": {"oneInt32": 1}}', message) is message
    assert child.one_int32 == 1
    Parse('{"manyInt32": [2]}', message.inner.inner)
    assert message.inner.inner.many_int32 == [2]
    assert message.WhichOneof("choice") == "inner"


@pytest.mark.parametrize("before", [[], [1]])
def test_a_list_that_is_replaced_keeps_its_values_for_its_holder(Sink, before):
    message = Sink(many_int32=before)
    outer, inner = message.many_int32, message.one_sink.many_int32
    Parse('{"manyInt32": [2], "oneSink": {"manyInt32": [3]}}', message)
    assert message == Sink(many_int32=[2], one_sink={"many_int32": [3]})
    assert (outer, inner) == (before, [])


def test_python_values_that_json_would_not_give(Sink, Known):
    class Word(enum.StrEnum):
        RED = "RED"

    values = {
        "oneString": Word.RED, "oneColor": Word.RED, "oneBytes": b"YQ==", "labels": {True: "y"},
        "manyInt32": (numpy.int64(1), Decimal("2.0"), 3.0), "sinks": MappingProxyType({4: {}}),
        "manyDouble": [numpy.float32(0.5), Decimal("1.5")],
    }  # fmt: skip
    message = ParseDict(values, Sink())
    assert type(message.one_string) is str
    assert message == Sink(
        one_string="RED", one_color=1, one_bytes=b"a", labels={True: "y"}, many_int32=[1, 2, 3],
        sinks={4: {}}, many_double=[0.5, 1.5],
    )  # fmt: skip
    assert ParseDict({"value": (numpy.int64(1), MappingProxyType({}))}, Known()) == Parse(
        '{"value": [1, {}]}', Known()
    )


@pytest.mark.parametrize(
    "values",
    [
        {1: 1},
        {"text": "\ud800"},
        {"mask": "\ud800"},
        {"struct": {"\ud800": 1}},
        {"struct": {1: 1}},
        {"value": object()},
        {"value": float("nan")},
        {"int32": float("inf")},
        {"double": Decimal("sNaN")},
        {"any": {"@type": "\ud800/z.Bulb"}},
    ],
    ids=lambda value: ascii(value).partition(" at 0x")[0],
)
def test_python_values_with_no_json_form(Known, values):
    assert str(refusal(Known(), values)).isascii()


def test_the_dict_is_left_alone(Known):
    values = {"any": {"@type": "x/google.protobuf.Duration", "value": "1s"}}
    assert MessageToDict(ParseDict(values, Known())) == values


def test_an_extension_that_joins_the_pool_later():
    base = {"a.proto": 'syntax = "proto2"; message A { extensions 1; }'}
    later = {"b.proto": 'syntax = "proto2"; import "a.proto"; extend A { optional int32 b = 1; }'}
    pool, _ = both_pools(compile_with_protoc(base))
    A = pool.message_class("A")
    assert "A has no known extension '[b]'" in str(refusal(A(), '{"[b]": 1}'))
    whole, _ = both_pools(compile_with_protoc(base | later))
    pool.AddSerializedFile(whole.FindFileByName("b.proto").serialized_pb)
    assert MessageToDict(Parse('{"[b]": 1}', A())) == {"[b]": 1}


def test_errors_are_dynproto_errors_and_pickle(Sink):
    for text in ('{"oneSink": {"oneBool": 1}}', "{"):
        error = refusal(Sink(), text)
        assert isinstance(error, dynproto.Error)
        assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_wrong_arguments(Sink):
    with pytest.raises(TypeError, match="got the class Sink"):
        Parse("{}", Sink)
    with pytest.raises(TypeError, match="expected a dynproto message"):
        ParseDict({}, None)
    with pytest.raises(TypeError, match="got dict"):
        Parse({}, Sink())


@pytest.mark.parametrize(
    ("members", "chosen"), [({}, "word"), ({"gone": 1}, "word"), ({"size": 0}, "leaf")]
)
def test_only_a_named_field_makes_an_unset_child_present(members, chosen):
    sink = dynproto.load(kitchen.SOURCES).message_class("three.Sink")(word="fig")
    ParseDict(members, sink.leaf, ignore_unknown_fields=True)
    assert sink.WhichOneof("choice") == chosen
