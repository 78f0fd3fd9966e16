import pickle

import pytest

import dynproto
from dynproto import json_format, tools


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


@pytest.mark.parametrize(
    ("old", "new", "rule", "words"),
    [
        ("reserved 1;", "optional int32 a = 1;", "reserved", "reuses the reserved number 1"),
        ("reserved 1 to 9;", "reserved 2, 4 to 8;", "reserved", "reserves 1, 3, 9,"),
        (
            "optional E e = 1; enum E { X = 0; reserved 1; }",
            "optional E e = 1; enum E { X = 0; Y = 1; }",
            "reserved",
            "Y reuses",
        ),
        (
            "option message_set_wire_format = true;"
            "extensions 4 to 9; extend A { optional A a = 4; }",
            "extensions 4 to 9; extend A { optional A a = 4; }",
            "message-set",
            "no longer",
        ),
    ],
)
def test_reservations_and_message_sets(old, new, rule, words):
    before, after = version(old), version(new)
    (found,) = tools.check_compatibility(before, after)
    assert (found.rule, words in found.reason) == (rule, True)
    if "no longer reserves" not in found.reason:
        assert reading(before, found.payload) != reading(after, found.payload)


def test_a_removal_can_be_required_to_reserve():
    old = version("optional int32 a = 1; optional int32 b = 2;")
    (found,) = tools.check_compatibility(old, version("reserved 2;"), require_reserved=True)
    assert (found.rule, found.path) == ("unreserved", "a")


def as_json(descriptor, text):
    try:
        message = json_format.Parse(text, dynproto.GetMessageClass(descriptor)())
    except json_format.ParseError:
        return None
    return json_format.MessageToDict(message), message.SerializeToString()


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("optional int32 a = 1;", "optional int32 b = 1;", "json-name"),
        ("optional int32 a = 1;", 'optional int32 a = 1 [json_name = "b"];', "json-name"),
        ("optional int32 a = 1;", "", "json-removed"),
        ("optional string a = 1;", "optional bytes a = 1;", "json-type"),
        ("optional string a = 1;", "repeated string a = 1;", "json-type"),
        ("optional bool a = 1;", "optional int32 a = 1;", "json-type"),
        ("optional A a = 1;", "optional bytes a = 1;", "json-type"),
        ("optional E a = 1; enum E { X = 0; }", "optional int32 a = 1;", "json-type"),
        ("optional E a = 1; enum E { X = 0; }", "optional E a = 1; enum E { Y = 0; }", "json-name"),
        (
            "map<string, int32> a = 1;",
            "repeated B a = 1; message B { optional string key = 1; optional int32 value = 2; }",
            "json-type",
        ),
    ],
)
def test_breaks_that_only_json_sees(old, new, rule):
    before, after = version(old), version(new)
    assert tools.check_compatibility(before, after) == []
    (found,) = tools.check_compatibility(before, after, json=True)
    assert found.rule == rule
    assert None is not as_json(before, found.json) != as_json(after, found.json)


def test_what_json_reads_alike():
    old, new = (
        version(f"optional {kind} a = 1; map<{kind}, A> b = 2;") for kind in ("int32", "int64")
    )
    assert tools.check_compatibility(old, new, json=True) == []


def packaged(package, kind):
    source = f'syntax = "proto3";\npackage {package};\nimport "b.proto";\n'
    source += f"message A {{\n {kind} a = 1; }}"
    return dynproto.load({"a.proto": source, "b.proto": 'syntax = "proto3"; message Shared {}'})


def test_a_renamed_package_is_not_passed_over():
    old, new = packaged("v1", "int32"), packaged("v2", "string")
    (found,) = tools.check_compatibility(old, new)
    assert (found.rule, "nothing was paired" in found.reason, "v1=v2" in found.reason) == (
        "unpaired",
        True,
        True,
    )
    (found,) = tools.check_compatibility(old, new, renames={"v1": "v2"})
    assert (found.path, found.rule, found.file, found.line) == ("v1.A.a", "type", "a.proto", 5)
    assert pickle.loads(pickle.dumps(found)).line == 5


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("v1.A", 0),
        ("type", 0),
        ("type:*.a", 0),
        ("a.proto", 0),
        ("v1.A.b", 1),
        ("default:v1", 1),
        ("v", 1),
    ],
)
def test_ignoring(pattern, count):
    old, new = packaged("v1", "int32"), packaged("v1", "string")
    assert len(tools.check_compatibility(old, new, ignore=[pattern])) == count
