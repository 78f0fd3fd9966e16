"""Where Google's library is right, dynproto reads the same message and writes the same text."""

import json
import random
import struct

import pytest
from google.protobuf import json_format as google_json

from dynproto.json_format import MessageToDict, MessageToJson, Parse, ParseDict
from tests.json_format.schemas import classes, pools
from tests.support import corpus

# Google's maps have no order, so these have one entry each.
SINK = r"""{
  "oneDouble": -1.5e-7, "oneFloat": 0.7, "oneInt64": "-9223372036854775808",
  "oneUint64": "18446744073709551615", "oneInt32": -2147483648, "oneFixed64": 9007199254740993,
  "one_fixed32": 4294967295, "oneBool": true, "oneBytes": "-_8", "oneSint64": "1152921504606846976",
  "oneString": "\"\\/\b\f\n\r\t\u0000\u007f\u00e9\u2028\ud83d\ude00 é", "oneColor": "COLD",
  "oneSink": {"oneSink": {}, "manySink": [{}, {"maybe": 0}]}, "manyString": ["", "ÿ"],
  "manyDouble": ["NaN", "Infinity", "-Infinity", -0.0, 1e16, 5e-324, "1.5", 3, 0.0001, 1e-5],
  "packedFloat": [1e-45, 16777216, 123456789, 3.4028234e38, "NaN"], "packedBool": [true, false],
  "manyInt32": [1e2, "1e2", 7.0, "-0"], "packedColor": [1, "BLUE", "2"], "manyBytes": ["", "YQ=="],
  "counts": {"k\n": 0}, "sinks": {"-1": {"word": ""}}, "labels": {"false": "no"},
  "colors": {"18446744073709551615": "BLACK"}, "gains": {"5": 0.1}, "leaf": {}, "far": 1
}"""
SAMPLES = [
    ("three.Sink", "{}"),
    ("three.Sink", '{"oneColor": 77, "oneInt32": null, "counts": null, "manyInt32": []}'),
    ("three.Sink", SINK),
    ("two.Sink", SINK),
    (
        "two.Sink",
        """{"after": 1, "[two.extras]": [1, 2], "[two.spare]": {"[two.extra]": 0}, "seven": 7,
            "pack": {"size": 1}, "row": [{}], "strict": {}}""",
    ),
    ("two.Bag", '{"[two.Item.item]": {"size": 1}}'),
    ("edition.Sink", '{"explicit": 0, "implicit": 0, "framed": {"lax": "a"}}'),
    (
        "j.Known",
        r"""{"span": "-0.5s", "time": "1969-12-31T23:59:59.000001-08:00", "mask": "aB.c,d",
            "struct": {"a": [1, "b", true, null, {}, []]}, "value": null, "list": [], "empty": {},
            "nothing": null, "values": [null, 1e22], "times": ["0001-01-01T00:00:00Z"],
            "byName": {"n": null}, "flag": false, "data": "", "double": "NaN", "float": 0.1,
            "int32": 0, "int64": 5, "text": "", "uint32": "7", "uint64": 0, "size": "LARGE",
            "$ré \"named": 1, "any": {}}""",
    ),
    ("j.Known", '{"any": {"watts": 4, "@type": "x/y/z.Bulb"}}'),
    ("j.Known", '{"any": {"@type": "x/google.protobuf.Empty"}}'),
    (
        "j.Known",
        """{"any": {"@type": "/google.protobuf.Any",
                    "value": {"@type": "x/google.protobuf.Value", "value": null}}}""",
    ),
    ("google.protobuf.Timestamp", '"9999-12-31T23:59:59.999999999Z"'),
    ("google.protobuf.Duration", '"315576000000.000001s"'),
    ("google.protobuf.Value", "1"),
    ("google.protobuf.ListValue", "[[], [[]]]"),
    ("google.protobuf.Int64Value", '"-1"'),
]
CONTENT_OPTIONS = [
    {},
    {"preserving_proto_field_name": True},
    {"use_integers_for_enums": True},
    {"always_print_fields_with_no_presence": True},
    {"unquote_int64_if_possible": True},
]
LAYOUT_OPTIONS = [
    {"indent": None},
    {"indent": 0},
    {"indent": "\t"},
    {"sort_keys": True},
    {"sort_keys": True, "indent": None, "ensure_ascii": False},
    {"ensure_ascii": False},
]


def same_bytes(ours, theirs):
    theirs = type(ours).FromString(theirs.SerializePartialToString())
    return ours.SerializePartialToString(deterministic=True) == theirs.SerializePartialToString(
        deterministic=True
    )


@pytest.mark.parametrize(("name", "text"), SAMPLES, ids=range(len(SAMPLES)))
def test_samples(name, text):
    Ours, Theirs = classes(name)
    pool = {"descriptor_pool": pools()[1]}
    ours, theirs = Parse(text, Ours()), google_json.Parse(text, Theirs(), **pool)
    assert same_bytes(ours, theirs)
    assert same_bytes(ParseDict(json.loads(text), Ours()), theirs)
    for options in CONTENT_OPTIONS + LAYOUT_OPTIONS:
        written = MessageToJson(ours, **options)
        assert written == google_json.MessageToJson(theirs, **pool, **options)
        assert same_bytes(Parse(written, Ours()), theirs)
    for options in CONTENT_OPTIONS:
        expected = google_json.MessageToDict(theirs, **pool, **options)
        assert json.dumps(MessageToDict(ours, **options)) == json.dumps(expected)


def test_positional_parameters_are_in_googles_order():
    Ours, Theirs = classes("three.Sink")
    values = {"one_color": 1, "one_string": "é"}
    for arguments in [(True, 1, False, True), (False, None, True, False, None, False, True)]:
        expected = google_json.MessageToJson(Theirs(**values), *arguments)
        assert MessageToJson(Ours(**values), *arguments) == expected
    for arguments in [(True,), (False, True), (False, False, True)]:
        expected = google_json.MessageToDict(Theirs(**values), *arguments)
        assert MessageToDict(Ours(**values), *arguments) == expected


def test_random_numbers():
    Ours, Theirs = classes("three.Sink")
    source = random.Random(1)
    values = {
        "packed_float": struct.unpack("<500f", source.randbytes(2000)),
        "packed_double": struct.unpack("<500d", source.randbytes(4000)),
        "many_double": [round(source.uniform(-99, 99), source.randrange(17)) for _ in range(500)],
        "packed_int64": [source.getrandbits(bits) * (-1) ** bits for bits in range(64)],
    }
    text = MessageToJson(Ours(**values))
    assert text == google_json.MessageToJson(Theirs(**values))
    assert same_bytes(Parse(text, Ours()), google_json.Parse(text, Theirs()))


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"oneInt32": 0, "oneString": null, "oneSink": {"oneBool": true}}',
        '{"manyInt32": [3], "counts": {"b": 2}, "number": 1}',
        '{"many_int32": [], "counts": null, "oneSink": null, "inner": {}}',
        '{"oneColor": "GONE", "gone": 1, "number": null}',
    ],
)
def test_parsing_into_a_message_with_values(text):
    Ours, Theirs = classes("three.Sink")
    values = {
        "one_int32": 1, "one_string": "a", "one_color": 1, "one_sink": {"one_int32": 2},
        "many_int32": [1, 2], "counts": {"a": 1}, "word": "w",
    }  # fmt: skip
    assert same_bytes(
        Parse(text, Ours(**values), True), google_json.Parse(text, Theirs(**values), True)
    )


def test_well_known_types_are_replaced_and_not_merged():
    Ours, Theirs = classes("j.Known")
    before = '{"struct": {"a": 1}, "time": "2000-01-01T00:00:00.5Z", "list": [1], "int32": 1}'
    after = '{"struct": {"b": 2}, "time": "2001-01-01T00:00:00Z", "list": [2], "int32": 0}'
    assert same_bytes(
        Parse(after, Parse(before, Ours())),
        google_json.Parse(after, google_json.Parse(before, Theirs())),
    )


@pytest.mark.parametrize("entry", corpus.entries("json"))
def test_corpus_files_as_people_save_them(entry):
    Ours, Theirs = entry.classes()
    text = entry.path.read_text("utf-8")
    pool = Theirs.DESCRIPTOR.file.pool
    theirs = google_json.Parse(text, Theirs(), descriptor_pool=pool)
    saved = "\ufeff" + text.strip().replace("\n", "\r\n")
    for source in (text, saved, saved.encode()):
        assert same_bytes(Parse(source, Ours()), theirs)
    expected = google_json.MessageToJson(theirs, descriptor_pool=pool)
    assert MessageToJson(Parse(text, Ours())) == expected


@pytest.mark.parametrize("entry", corpus.entries("binary"))
def test_small_binary_corpus_files(entry):
    Ours, Theirs = entry.classes()
    theirs = Theirs.FromString(entry.path.read_bytes())
    # A few items of each list keep the large files quick.
    shorten_lists(theirs)
    text = MessageToJson(Ours.FromString(theirs.SerializePartialToString()), sort_keys=True)
    pool = theirs.DESCRIPTOR.file.pool
    assert text == google_json.MessageToJson(theirs, sort_keys=True, descriptor_pool=pool)
    assert MessageToJson(Parse(text, Ours()), sort_keys=True) == text


def shorten_lists(message):
    for field, value in message.ListFields():
        if field.message_type and field.message_type.GetOptions().map_entry:
            continue
        if field.is_repeated:
            del value[6:]
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                shorten_lists(child)
