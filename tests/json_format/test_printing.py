import pytest

import dynproto
from dynproto.json_format import MessageToDict, MessageToJson, Parse, SerializeToJsonError
from tests.json_format.schemas import classes, pool_of


def test_any_is_found_in_the_messages_own_pool(Lamp):
    lamp = Lamp(extra={"type_url": "x/z.Bulb", "value": bytes.fromhex("1004")})
    assert MessageToJson(lamp.extra, indent=None) == '{"@type": "x/z.Bulb", "watts": 4}'


def test_any_is_found_in_the_given_pool(Lamp):
    other = pool_of({"a.proto": 'syntax = "proto3"; message A { int32 n = 1; }'})
    lamp = Parse('{"extra": {"@type": "x/A", "n": 1}}', Lamp(), descriptor_pool=other)
    assert MessageToDict(lamp, descriptor_pool=other) == {"extra": {"@type": "x/A", "n": 1}}
    with pytest.raises(SerializeToJsonError, match="extra: the pool has no message type 'A'"):
        MessageToJson(lamp)


def test_any_may_hold_a_standard_type_that_the_schema_does_not_import():
    source = """syntax = "proto3"; import "google/protobuf/any.proto";
                message A { google.protobuf.Any any = 1; }"""
    A = pool_of({"a.proto": source}).message_class("A")
    text = '{"any": {"@type": "x/google.protobuf.Duration", "value": "1s"}}'
    assert MessageToJson(Parse(text, A()), indent=None) == text


def test_maps_keep_their_order(Sink):
    assert list(MessageToDict(Sink(counts={"b": 1, "c": 2, "a": 3}))["counts"]) == ["b", "c", "a"]


def test_fields_that_were_only_read_are_left_out(Sink):
    message = Sink()
    assert (len(message.one_sink.many_int32), len(message.counts)) == (0, 0)
    assert MessageToJson(message) == "{}"


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        (
            {"time": {"seconds": 1900000000000}},
            "time: Timestamp seconds must be from -62135596800 to 253402300799",
        ),
        ({"times": [{}, {"nanos": -1}]}, "times[1]: Timestamp nanos must be from 0 to 999999999"),
        ({"span": {"seconds": 1, "nanos": -1}}, "span: Duration seconds and nanos must have"),
        ({"mask": {"paths": ["aB"]}}, "mask: the FieldMask path 'aB' has no JSON form"),
        ({"struct": {"a": [float("inf")]}}, 'struct["a"][0]: a Value cannot hold inf'),
        ({"any": {"value": b"\x08\x01"}}, "any: expected a type URL, got ''"),
        ({"any": {"type_url": "/z.Bulb", "value": b"\x08"}}, "any: the Any does not hold a valid"),
    ],
)
def test_values_with_no_json_form(Known, values, complaint):
    for write in (MessageToJson, MessageToDict):
        with pytest.raises(SerializeToJsonError) as caught:
            write(Known(**values))
        assert str(caught.value).startswith(complaint)
        assert isinstance(caught.value, dynproto.Error)


@pytest.mark.parametrize(
    ("data", "path"), [("4a01ff", "one_string"), ("ea03030a01ff", "counts")], ids=["value", "key"]
)
def test_a_proto2_string_that_is_not_utf8(Sink2, data, path):
    with pytest.raises(SerializeToJsonError, match=f"{path}: .* not valid UTF-8"):
        MessageToJson(Sink2.FromString(bytes.fromhex(data)))


def test_fields_whose_json_names_clash_lose_nothing():
    source = """syntax = "proto2";
                message A { optional int32 aB = 1; optional int32 a_b = 2;
                            optional int32 c_d = 3; optional int32 c__d = 4; }"""
    A = pool_of({"a.proto": source}).message_class("A")
    message = A(aB=1, a_b=2, c_d=3, c__d=4)
    assert MessageToDict(message) == {"aB": 1, "a_b": 2, "c_d": 3, "cD": 4}
    assert Parse(MessageToJson(message), A()) == message


def test_a_type_that_only_borrows_a_well_known_name_is_an_object():
    source = 'syntax = "proto3"; package google.protobuf; message Duration { string days = 1; }'
    Duration = pool_of({"mine.proto": source}).message_class("google.protobuf.Duration")
    assert MessageToDict(Parse('{"days": "a"}', Duration())) == {"days": "a"}


def test_wrong_argument():
    with pytest.raises(TypeError, match="expected a dynproto message"):
        MessageToJson(classes("z.Lamp")[1]())
