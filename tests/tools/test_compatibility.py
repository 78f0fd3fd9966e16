import pytest

import dynproto
from dynproto import tools


def version(body, name="A"):
    pool = dynproto.load({"a.proto": f'syntax = "proto2"; message {name} {{ {body} }}'})
    return pool.FindMessageTypeByName(name)


def reading(descriptor, payload):
    try:
        message = dynproto.GetMessageClass(descriptor).FromString(payload)
    except dynproto.DecodeError:
        return None
    values = [repr(message.GetField(field)) for field in descriptor.fields]
    return values, str(message), message.IsInitialized()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("optional int32 a = 1;", "optional int32 renamed = 1; optional bool added = 2;"),
        ("optional int32 a = 1;", "optional int64 a = 1;"),
        ("optional int32 a = 1;", ""),
        ("optional string a = 1;", "optional bytes a = 1;"),
        ("repeated int32 a = 1;", "repeated int32 a = 1 [packed = true];"),
        ("optional B a = 1; message B {}", "optional C a = 1; message C {}"),
        ("optional int32 a = 1;", "oneof o { int32 a = 1; bool b = 2; }"),
    ],
)
def test_changes_that_the_wire_does_not_see(old, new):
    assert tools.check_compatibility(version(old), version(new, "Renamed")) == []


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("optional int32 a = 1;", "optional sint32 a = 1;", "a"),
        ("optional int64 a = 1;", "optional int32 a = 1;", "a"),
        ("optional float a = 1;", "optional fixed32 a = 1;", "a"),
        ("optional int32 a = 1;", "optional int32 a = 2;", "a"),
        ("optional int32 a = 1;", "optional int32 a = 1 [default = 5];", "a"),
        ("optional int32 a = 1;", "required int32 a = 1;", "a"),
        ("repeated string a = 1;", "optional string a = 1;", "a"),
        ("optional bytes a = 1;", "optional A a = 1;", "a"),
        ("map<string, int32> a = 1;", "map<string, sint32> a = 1;", "a[*]"),
        ("optional bool a = 1; optional bool b = 2;", "oneof o { bool a = 1; bool b = 2; }", "a"),
        ("optional E a = 1; enum E { X = 0; Y = 1; }", "optional E a = 1; enum E { X = 0; }", "a"),
        (
            "repeated B b = 1; message B { optional A a = 1; optional int32 n = 2; }",
            "repeated C b = 1; message C { optional A a = 1; optional string n = 2; }",
            "b[*].n",
        ),
    ],
)
def test_a_break_has_a_payload_that_the_two_read_differently(old, new, path):
    before, after = version(old), version(new)
    (found,) = tools.check_compatibility(before, after)
    assert found.path == path
    assert None is not reading(before, found.payload) != reading(after, found.payload)


def test_two_pools():
    old, new = (
        dynproto.load({"a.proto": f'syntax = "proto3"; message A {{ {kind} a = 1; }} {service}'})
        for kind, service in (("int32", "service S { rpc M(A) returns (A); }"), ("sint32", ""))
    )
    assert [each.path for each in tools.check_compatibility(old, new)] == ["A.a", "S.M"]
