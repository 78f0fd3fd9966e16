"""JSON and text carry the fields that a schema lacks, when asked to."""

import re
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynproto
from dynproto import fuzz, json_format, text_format
from tests.support import kitchen
from tests.support.wire import delimited, fixed32, fixed64, group, nested, tag, varint

OLD = """
    syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/timestamp.proto";
    message Jar {
      int32 size = 1; Jar inner = 3; google.protobuf.Any extra = 4;
      google.protobuf.Timestamp made = 5; map<string, int32> counts = 6;
    }
"""
Jar = dynproto.load({"jar.proto": OLD}).message_class("Jar")
FORMS = {
    "json": (json_format.MessageToJson, json_format.Parse),
    "dicts": (json_format.MessageToDict, json_format.ParseDict),
    "text": (text_format.MessageToString, text_format.Parse),
    "one line": (partial(text_format.MessageToString, as_one_line=True), text_format.Parse),
}
forms = pytest.mark.parametrize("form", FORMS)
EVERY_KIND = (
    varint(9, 2**64 - 1)
    + fixed32(10, 42)
    + fixed64(11, 42)
    + delimited(12, varint(1, 5), group(2))
    + delimited(13, "fig\n")
    + delimited(14)
    + group(15, delimited(1, b"\xff"))
)


def after_trip(form, message, unknown="keep"):
    write, read = FORMS[form]
    return read(write(message, unknown="keep"), type(message)(), unknown=unknown)


def packed(payload, name="Jar"):
    return Jar.FromString(delimited(4, delimited(1, f"type.googleapis.com/{name}"), payload))


def test_text_shows_them_as_protoc_does():
    assert text_format.MessageToString(Jar.FromString(EVERY_KIND), unknown="keep").split("\n") == [
        "9: 18446744073709551615",
        "10: 0x0000002a",
        "11: 0x000000000000002a",
        *["12 {", "  1: 5", "  2 <", "  >", "}"],
        r'13: "fig\n"',
        '14: ""',
        *["15 <", r'  1: "\377"', ">", ""],
    ]


def test_json_has_them_in_base64():
    jar = Jar.FromString(delimited(3, varint(1, 1), varint(2, 7)))
    assert json_format.MessageToDict(jar) == {"inner": {"size": 1}}
    kept = json_format.MessageToDict(jar, unknown="keep")
    assert kept == {"inner": {"size": 1, "(unknown)": "EAc="}}


@forms
@pytest.mark.parametrize(
    "unknown",
    [EVERY_KIND, delimited(2, tag(1, 0), b"\x80\x00"), delimited(1, "a string in an int32")],
    ids=["every kind", "a payload that looks padded", "another wire type"],
)
def test_they_come_back_byte_for_byte(form, unknown):
    data = varint(1, 4) + delimited(3, unknown) + unknown
    jar = Jar.FromString(data)
    assert after_trip(form, jar).SerializeToString() == data
    assert after_trip(form, jar, "drop") == Jar(size=4, inner={})
    with pytest.raises(dynproto.Error, match=r'unknown="keep"|allow_field_number'):
        after_trip(form, jar, "refuse")


@forms
@pytest.mark.parametrize(
    "jar",
    [
        packed(delimited(2, varint(1, 1), varint(2, 2))),
        packed(delimited(2, varint(2, 2), delimited(3))),
        packed(delimited(2, *(delimited(6, delimited(1, key), varint(2, 1)) for key in "ba"))),
        packed(delimited(2, b"\xff")),
        packed(delimited(2, varint(1, 1)), "gone.Type"),
        packed(b"", "gone.Type"),
    ],
    ids=["unknown last", "unknown first", "a map", "damaged", "unknown type", "empty"],
)
def test_an_any_keeps_its_bytes(form, jar):
    assert after_trip(form, jar) == jar


def test_json_refuses_what_it_has_no_place_for():
    jar = Jar.FromString(delimited(5, varint(1, 1), varint(3, 1)))
    with pytest.raises(json_format.SerializeToJsonError, match=r"made: .*no place"):
        json_format.MessageToJson(jar, unknown="keep")
    assert after_trip("text", jar) == jar


def test_text_keeps_the_unknown_fields_of_an_any_itself():
    jar = packed(delimited(2, varint(1, 1)) + varint(3, 1))
    assert after_trip("text", jar) == jar


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0: 1", "from 1 to"),
        ("9 { 536870912: 1 }", "from 1 to"),
        ("9: -1", "unsigned"),
        ("9: 18446744073709551616", "unsigned"),
        ("9: 1.5", "an integer"),
        ("9 { 1: 2", "a field number or '}'"),
        ("9 { size: 2 }", "a field number or '}'"),
        ("9 {" * 100 + "}" * 100, "depth"),
    ],
)
def test_faulty_text_is_refused(text, complaint):
    with pytest.raises(text_format.ParseError, match=complaint):
        text_format.Parse(text, Jar(), unknown="keep")


@pytest.mark.parametrize("value", ["CA==", "!", 7])
def test_faulty_json_is_refused(value):
    with pytest.raises(json_format.ParseError, match="base64"):
        json_format.ParseDict({"(unknown)": value}, Jar(), unknown="keep")


def test_payloads_nested_past_the_limit_stay_strings():
    jar = Jar.FromString(nested(delimited, 9, 150, varint(1, 1)))
    assert after_trip("text", jar) == jar


def test_the_option_is_checked():
    for write, read in FORMS.values():
        with pytest.raises(ValueError, match="unknown must be"):
            write(Jar(), unknown="refuse")
        with pytest.raises(ValueError, match="unknown must be"):
            read(write(Jar()), Jar(), unknown="yes")


@pytest.fixture(scope="module")
def sinks():
    """A type with every kind of field, and older versions of it that lack some."""
    source = kitchen.SOURCES["two.proto"]
    versions = [source]
    for step in (2, 3):
        kept = [
            line
            for index, line in enumerate(source.replace("RED = 1;", "").split("\n"))
            if index % step or not re.fullmatch(r"\s*(optional|repeated|map)[^;{]*;", line)
        ]
        versions.append("\n".join(kept))
    return [dynproto.load({"two.proto": each}).message_class("two.Sink") for each in versions]


@forms
@given(data=st.data())
def test_a_trip_under_an_older_schema_gives_an_equal_message(sinks, form, data):
    New, *older = sinks
    message = data.draw(fuzz.messages(New))
    seen = data.draw(st.sampled_from(older)).FromString(message.SerializeToString())
    back = New.FromString(after_trip(form, seen).SerializeToString())
    # Every NaN is spelt alike, and an enum's undeclared values leave their place in a list.
    expected = New.FromString(seen.SerializeToString())
    assert text_format.MessageToString(back) == text_format.MessageToString(expected)
