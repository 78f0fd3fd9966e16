"""What descriptors and pools tell beyond Google's, and the data that their errors carry."""

import gc
import pickle
import weakref

import pytest
from google.protobuf import descriptor as google
from google.protobuf import descriptor_pb2

import dynproto
from dynproto import DescriptorPool, FieldDescriptor, NotFoundError, SchemaError, wire
from tests.support.oracle import compile_with_protoc

SOURCE = """syntax = "proto2";
import "google/protobuf/descriptor.proto";
import "google/protobuf/duration.proto";
enum Kind { OPEN = 0; SECRET = 1 [debug_redact = true]; reserved 5 to 6; reserved "OLD"; }
extend google.protobuf.FieldOptions { optional Kind kind = 50000; }
message A {
  optional sfixed32 small = 1;
  repeated uint64 large = 2 [packed = true];
  optional string text = 3 [debug_redact = true];
  optional Kind mode = 4 [(kind) = SECRET];
  map<string, A> children = 5 [(kind) = OPEN];
  optional group Part = 6 {}
  optional google.protobuf.Duration wait = 7;
  extensions 100 to 199; reserved 8, 10 to 12; reserved "gone";
}
message Set { option message_set_wire_format = true; extensions 4 to max; }
extend A { optional double more = 100; }
"""


@pytest.fixture(scope="module")
def pool():
    return dynproto.load({"a.proto": SOURCE})


def test_the_facts_of_fields(pool):
    fields = pool.FindMessageTypeByName("A").all_fields
    facts = {f.name: (f.wire_type, f.integer_range, f.is_redacted) for f in fields}
    assert facts == {
        "small": (wire.FIXED32, range(-(2**31), 2**31), False),
        "large": (wire.VARINT, range(2**64), False),
        "text": (wire.LENGTH_DELIMITED, None, True),
        "mode": (wire.VARINT, range(-(2**31), 2**31), True),
        "children": (wire.LENGTH_DELIMITED, None, False),
        "part": (wire.START_GROUP, None, False),
        "wait": (wire.LENGTH_DELIMITED, None, False),
        "more": (wire.FIXED64, None, False),
    }
    maps = [(f.name, f.map_key.type, f.map_value.message_type.name) for f in fields if f.map_key]
    assert maps == [("children", FieldDescriptor.TYPE_STRING, "A")]
    assert fields[0].map_value is None


@pytest.mark.parametrize(
    ("head", "field", "checks"),
    [
        ('syntax = "proto2";', "optional string s = 1", False),
        ('syntax = "proto3";', "string s = 1", True),
        ('syntax = "proto3";', "bytes s = 1", False),
        ('edition = "2023";', "string s = 1 [features.utf8_validation = NONE]", False),
    ],
)
def test_which_fields_check_utf8(head, field, checks):
    pool = dynproto.load({"a.proto": f"{head} message A {{ {field}; }}"})
    assert pool.FindFieldByName("A.s").checks_utf8 is checks


def test_the_facts_of_types(pool):
    find = pool.FindMessageTypeByName
    types = [find(name) for name in ("A", "A.ChildrenEntry", "Set", "google.protobuf.Duration")]
    assert [(t.is_map_entry, t.is_message_set, t.well_known_name) for t in types] == [
        (False, False, ""),
        (True, False, ""),
        (False, True, ""),
        (False, False, "Duration"),
    ]
    kind = pool.FindEnumTypeByName("Kind")
    assert (find("A").reserved_ranges, find("A").reserved_names) == ([(8, 9), (10, 13)], ["gone"])
    assert (kind.reserved_ranges, kind.reserved_names) == ([(5, 7)], ["OLD"])


def test_a_type_url(pool):
    assert pool.type_for_url("x/y/A") is pool.type_for_url(b"A") is pool.FindMessageTypeByName("A")
    assert pool.type_for_url("x/google.protobuf.Empty").name == "Empty"
    assert [pool.type_for_url(url) for url in ("x/Kind", "x/", b"\xff", "x/onnx.Version")] == [
        None
    ] * 4


def test_what_is_missing():
    source = (
        'import "gone.proto"; message A { optional Gone a = 1; optional Lost b = 2 [default = X]; }'
    )
    file = dynproto.load({"a.proto": source}, allow_unresolved=True).FindFileByName("a.proto")
    first, second = file.message_types_by_name["A"].fields
    assert file.missing_imports == ["gone.proto"]
    assert (first.message_type.is_placeholder, first.containing_type.is_placeholder) == (
        True,
        False,
    )
    assert second.enum_type.is_placeholder
    with pytest.raises(SchemaError) as caught:
        DescriptorPool().AddSerializedFile(file.serialized_pb)
    assert caught.value.missing_imports == ["gone.proto"]
    assert str(caught.value) == f"a.proto: missing imports: gone.proto; {caught.value.hint}"


def test_lines_come_from_source_or_from_source_info(pool):
    built = dynproto.load(compile_with_protoc({"a.proto": SOURCE}, "--include_source_info"))
    bare = dynproto.load(compile_with_protoc({"a.proto": SOURCE}))
    lines = [
        (each.FindMessageTypeByName("A").line, each.FindFieldByName("A.text").line)
        for each in (pool, built, bare)
    ]
    assert lines == [(6, 9), (6, 9), (0, 0)]


def test_a_sequence_goes_with_lists_and_tuples(pool):
    fields = pool.FindMessageTypeByName("A").fields
    first = fields[0]
    assert fields[:1] + [None] == [first, None]  # noqa: RUF005
    assert type(fields + [None]) is list  # noqa: RUF005
    assert fields[:1] == (first,)
    assert (None,) + fields[:1] == (None, first)  # noqa: RUF005
    gathered = alias = []
    gathered += fields
    assert alias == fields


def test_the_constants_are_googles():
    names = [name for name in dir(google.FieldDescriptor) if name.isupper() and name[0] != "_"]
    assert len(names) > 35
    for name in names:
        assert getattr(FieldDescriptor, name) == getattr(google.FieldDescriptor, name)
    for number in range(1, FieldDescriptor.MAX_TYPE + 1):
        expected = google.FieldDescriptor.ProtoTypeToCppProtoType(number)
        assert FieldDescriptor.ProtoTypeToCppProtoType(number) == expected


def test_options_are_one_message_until_it_is_out_of_date():
    pool = dynproto.load({"a.proto": SOURCE})
    field = pool.FindFieldByName("A.large")
    options = field.GetOptions()
    assert field.GetOptions() is options
    options.packed = False
    assert field.GetOptions().packed
    dropped = weakref.ref(pool)
    del pool, field, options
    gc.collect()
    assert dropped() is None


def test_options_show_an_extension_that_came_later():
    pool = DescriptorPool()
    proto = descriptor_pb2.FileDescriptorProto(name="a.proto")
    proto.dependency.append("google/protobuf/descriptor.proto")
    proto.options.MergeFromString(bytes.fromhex("c0b80207"))
    file = pool.Add(proto)
    assert file.GetOptions().ListFields() == []
    proto.name, extendee = "b.proto", ".google.protobuf.FileOptions"
    proto.extension.add(name="level", number=5000, type=5, extendee=extendee)
    level = pool.Add(proto).extensions_by_name["level"]
    assert file.GetOptions().Extensions[level] == 7


def test_a_json_name_that_is_not_utf8():
    pool = dynproto.load({"a.proto": r'message A { optional int32 a = 1 [json_name = "a\xff"]; }'})
    assert dynproto.json_format.MessageToDict(pool.message_class("A")(a=1)) == {"a\ufffd": 1}
    assert r'json_name = "a\377"' in dynproto.schema.to_source(pool.files[0])


def test_only_a_pool_makes_descriptors():
    with pytest.raises(TypeError, match="only a pool"):
        FieldDescriptor()


def test_a_failed_look_up_has_a_hint(pool):
    for look_up, reason, hint in [
        (lambda: pool.FindFileByName("b.proto"), "no file named 'b.proto'", "'a.proto'"),
        (lambda: pool.FindMessageTypeByName("Sett"), "no message named 'Sett'", "'Set'"),
        (
            lambda: pool.FindMessageTypeByName("A").fields_by_name["txet"],
            "A has no field 'txet'",
            "'text'",
        ),
    ]:
        with pytest.raises(NotFoundError) as caught:
            look_up()
        for error in (pickle.loads(pickle.dumps(caught.value)), caught.value):
            assert (error.reason, error.hint) == (reason, f"did you mean {hint}?")
            assert error.args == (str(error),) == (f"{reason}; did you mean {hint}?",)


def test_a_clash_names_the_other_file():
    pool = DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorProto(name="a.proto", message_type=[{"name": "A"}]))
    with pytest.raises(SchemaError) as caught:
        pool.Add(descriptor_pb2.FileDescriptorProto(name="b.proto", enum_type=[{"name": "A"}]))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.element, error.other_files) == ("b.proto", "A", ["a.proto"])


def test_a_compilers_hint_is_apart_from_its_reason():
    with pytest.raises(SchemaError) as caught:
        dynproto.load({"a.proto": "message Order { optional Ordre next = 1; }"})
    error = caught.value
    assert (error.reason, error.hint) == ("'Ordre' is not defined", "did you mean 'Order'?")
