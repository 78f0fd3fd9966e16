"""A pool with `strict=False` takes what is clear, and any takes options that share a number."""

import warnings
from random import Random

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from hypothesis import settings

import dynproto
from dynproto import DescriptorPool, SchemaError, SchemaWarning, json_format, text_format
from dynproto.schema import to_source
from tests.descriptor.test_pool import files_of
from tests.descriptor.test_validation import SOURCES, spoil, we_accept
from tests.support.oracle import compile_with_protoc, google_class

# upb guesses at these, where there is nothing to go by.
UNCLEAR = ("type is not given", "cannot be required", "map entry", "default")


def test_a_file_as_nodes_server_describes_it():
    crop, barn = files_of(
        {
            "crop.proto": 'syntax = "proto3"; package crop; message Oat { int32 grams = 1; }',
            "barn.proto": 'syntax = "proto3"; package barn; import "crop.proto"; '
            "message Barn { map<string, crop.Oat> bins = 1; reserved 5; }",
        }
    )
    barn.ClearField("dependency")
    (message,) = barn.message_type
    message.nested_type[0].name = message.field[0].type_name = "Bins"
    message.nested_type[0].field[1].type_name = "crop.Oat"
    message.reserved_range[0].end = 5
    strict, lenient = DescriptorPool(), DescriptorPool(strict=False)
    for pool in (strict, lenient):
        pool.Add(crop)
    with pytest.raises(SchemaError, match="not imported"):
        strict.Add(barn)
    file = lenient.Add(barn)
    full = lenient.message_class("barn.Barn")(bins={"a": {"grams": 7}})
    assert full.SerializeToString().hex() == "0a070a016112020807"
    assert json_format.MessageToDict(full) == {"bins": {"a": {"grams": 7}}}
    printed = {each.name: to_source(each) for each in (lenient.files[0], file)}
    again = dynproto.load(printed).message_class("barn.Barn")
    assert again.FromString(full.SerializeToString()).bins["a"].grams == 7


RECORDS = [
    bytes.fromhex(each) for each in ("0801", "1001", "1a00", "5001", "520161", "2200", "3801")
]


@pytest.mark.parametrize("name", SOURCES)
def test_spoilt_descriptors_load_if_upb_or_protoc_takes_them(name):
    valid, random, gained = compile_with_protoc({"a.proto": SOURCES[name]}), Random(1), 0
    for _ in range(15 * settings().max_examples):
        (file,) = descriptor_pb2.FileDescriptorSet.FromString(valid).file
        for _ in range(random.randint(1, 3)):
            spoil(file, random)
        ours, theirs = DescriptorPool(strict=False), descriptor_pool.DescriptorPool()
        try:
            theirs.Add(file)
        except TypeError:
            theirs = None
        try:
            types = ours.Add(file).message_types_by_name.values()
        except SchemaError as error:
            reason = error.reason
            assert not we_accept(file), file
            assert theirs is None or any(each in reason for each in UNCLEAR), (reason, file)
            continue
        gained += not we_accept(file)
        for descriptor in types:
            check_reading(ours, theirs, descriptor.full_name, b"".join(random.sample(RECORDS, 4)))
    assert gained > 10


def check_reading(ours, theirs, name, data):
    try:
        message = ours.message_class(name).FromString(data)
    except dynproto.DecodeError:
        return
    text = text_format.MessageToString(message)
    json_format.MessageToJson(message)
    if theirs is not None:
        expected = google_class(theirs, name).FromString(data)
        assert [f.number for f, _ in message.ListFields()] == [
            f.number for f, _ in expected.ListFields()
        ], text


def option(package, kind):
    return (
        f'package {package}; import "google/protobuf/descriptor.proto"; '
        f"message Rule {{ optional int32 least = 1; }} "
        f"extend google.protobuf.FieldOptions {{ optional {kind} tag = 50000; }}"
    )


RIVALS = {
    "a.proto": option("a", "Rule"),
    "b.proto": option("b", "string"),
    "both.proto": 'import "a.proto"; import "b.proto"; message Both { '
    "optional int32 x = 1 [(a.tag).least = 1]; "
    'optional int32 y = 2 [(b.tag) = "\\xff", lazy = false]; }',
    "only.proto": 'import "b.proto"; message Only { optional int32 x = 1 [(b.tag) = "hi"]; }',
}


def test_options_that_share_a_number_load_with_a_warning():
    with pytest.warns(SchemaWarning, match=r"b\.tag: number 50000 .* a\.tag in a\.proto") as caught:
        pool = dynproto.load(RIVALS)
    assert len(caught) == 1
    both = descriptor_pb2.DescriptorProto()
    pool.FindMessageTypeByName("Both").CopyToProto(both)
    options = [field.options.SerializeToString().hex() for field in both.field]
    assert options == ["82b518020801", "280082b51801ff"]
    field = pool.FindFieldByName("Only.x")
    assert [(f.full_name, value) for f, value in field.GetOptions().ListFields()] == [
        ("b.tag", "hi")
    ]
    assert '[(b.tag) = "hi"]' in to_source(field.file)


def test_a_warning_that_is_an_error_leaves_the_pool_unchanged():
    *others, rival = [
        *files_of({"a.proto": RIVALS["a.proto"]}),
        files_of({"b.proto": RIVALS["b.proto"]})[-1],
    ]
    pool = DescriptorPool()
    for file in others:
        pool.Add(file)
    with warnings.catch_warnings(action="error"), pytest.raises(SchemaWarning):
        pool.Add(rival)
    assert len(pool.files) == len(others)


def test_other_extensions_cannot_share_a_number():
    sources = {
        "a.proto": "message A { extensions 1; } extend A { optional int32 a = 1; }",
        "b.proto": 'import "a.proto"; extend A { optional string b = 1; }',
    }
    with pytest.raises(SchemaError, match="already used") as caught:
        dynproto.load(sources)
    assert caught.value.other_files == ["a.proto"]
