from hashlib import sha256

import pytest
from google.protobuf import descriptor_database, descriptor_pb2, descriptor_pool

import dynproto
from dynproto import DescriptorPool, SchemaError, default_pool
from embedded_descriptors import FILES
from tests.support import kitchen
from tests.support.oracle import both_pools, compile_with_protoc

FIELD_FACTS = [
    "name",
    "full_name",
    "number",
    "index",
    "type",
    "cpp_type",
    "json_name",
    "camelcase_name",
    "has_presence",
    "is_extension",
    "is_packed",
    "is_repeated",
    "is_required",
    "has_default_value",
    "has_options",
]
LINKS = ["containing_type", "containing_oneof", "message_type", "enum_type", "extension_scope"]


def files_of(sources):
    file_set = descriptor_pb2.FileDescriptorSet.FromString(compile_with_protoc(sources))
    return list(file_set.file)


def test_the_embedded_descriptors_are_byte_for_byte():
    """The digests are of the originals, which embedded_descriptors/ORIGINS.md names."""
    expected = {
        "caffe2/proto/caffe2.proto": "22ec57a9394c8c6a",
        "caffe2/proto/torch.proto": "ee94722d5c228b2a",
        "onnx.proto": "8fa925ed92488c0e",
        "tensorflow/core/framework/allocation_description.proto": "218dacffce70a43a",
        "tensorflow/core/framework/tensor_description.proto": "56b5c55b3a293087",
        "tensorflow/core/framework/tensor_shape.proto": "26507e61010313c7",
        "tensorflow/core/framework/types.proto": "062df46869966062",
        "tensorflow/core/protobuf/device_properties.proto": "21f7633239bec2c6",
        "tensorflow/lite/toco/model_flags.proto": "51d8c32e439eda7f",
        "tensorflow/lite/toco/types.proto": "d7e3b90e0af65231",
    }
    files = map(default_pool.FindFileByName, expected)
    assert {file.name: sha256(file.serialized_pb).hexdigest()[:16] for file in files} == expected


def test_the_embedded_descriptors_pass_validation():
    pool = DescriptorPool()
    assert [pool.AddSerializedFile(data).name for data in FILES.values()] == list(FILES)


def field_facts(field):
    facts = [getattr(field, name) for name in FIELD_FACTS]
    facts += [getattr(getattr(field, name), "full_name", None) for name in LINKS]
    return [*facts, field.default_value, field.GetOptions().SerializeToString()]


def enum_facts(enum):
    return enum.full_name, enum.is_closed, [(v.name, v.number, v.index) for v in enum.values]


def message_facts(message):
    return [
        (message.full_name, message.is_extendable, list(message.extension_ranges)),
        [field_facts(field) for field in (*message.fields, *message.extensions)],
        [(oneof.full_name, oneof.index, len(oneof.fields)) for oneof in message.oneofs],
        [enum_facts(enum) for enum in message.enum_types],
        [message_facts(nested) for nested in message.nested_types],
    ]


def file_facts(file):
    return [
        (file.package, [each.name for each in file.dependencies]),
        [message_facts(each) for each in file.message_types_by_name.values()],
        [enum_facts(each) for each in file.enum_types_by_name.values()],
        [field_facts(each) for each in file.extensions_by_name.values()],
    ]


def test_descriptors_say_what_googles_say():
    ours, theirs = DescriptorPool(), descriptor_pool.DescriptorPool()
    for data in (*FILES.values(), *(f.SerializeToString() for f in files_of(kitchen.SOURCES))):
        assert file_facts(ours.AddSerializedFile(data)) == file_facts(
            theirs.AddSerializedFile(data)
        )


def test_services():
    source = 'syntax = "proto3"; message A {} service S { rpc Send(stream A) returns (A); }'
    pool = both_pools(compile_with_protoc({"s.proto": source}))[0]
    method = pool.FindServiceByName("S").FindMethodByName("Send")
    assert (method.client_streaming, method.server_streaming) == (True, False)
    proto = descriptor_pb2.MethodDescriptorProto()
    method.CopyToProto(proto)
    assert (proto.input_type, method.input_type) == (".A", pool.FindMessageTypeByName("A"))


def test_descriptors_are_frozen():
    with pytest.raises(AttributeError, match="a FieldDescriptor cannot be changed"):
        default_pool.FindFieldByName("onnx.NodeProto.name").number = 9


def test_a_failed_look_up_names_the_nearest():
    with pytest.raises(KeyError, match=r"did you mean 'onnx\.ModelProto'"):
        default_pool.FindMessageTypeByName("onnx.ModleProto")


def test_two_versions_live_in_one_process():
    old, new = (
        dynproto.load({"a.proto": f'syntax = "proto3"; message A {{ {kind} a = 1; }}'})
        for kind in ("int32", "sint32")
    )
    assert [pool.message_class("A").FromString(b"\x08\x02").a for pool in (old, new)] == [2, 1]
    with pytest.raises(SchemaError, match="different file"):
        old.AddSerializedFile(new.files[0].serialized_pb)


def test_a_type_from_a_file_that_is_not_imported():
    first, second = files_of(
        {"a.proto": "message A {}", "b.proto": 'import "a.proto"; message B { optional A a = 1; }'}
    )
    pool = DescriptorPool()
    pool.Add(first)
    second.ClearField("dependency")
    with pytest.raises(SchemaError, match=r"a\.proto.*import|import.*a\.proto"):
        pool.Add(second)
    assert [file.name for file in pool.files] == ["a.proto"]
    with pytest.raises(KeyError):
        pool.FindMessageTypeByName("B")


def test_custom_options_are_read_against_their_own_pool():
    source = """
        import "google/protobuf/descriptor.proto";
        message Rev { required int32 big = 1; required int32 small = 2; }
        extend google.protobuf.MessageOptions { optional Rev rev = 50100; }
        message Marked { option (rev) = { big: 3 small: 4 }; }
    """
    pool = DescriptorPool()
    options = (
        pool.Add(files_of({"r.proto": source})[-1]).message_types_by_name["Marked"].GetOptions()
    )
    assert options.SerializeToString().hex() == "a2bb180408031004"
    assert [(f.name, value.big, value.small) for f, value in options.ListFields()] == [
        ("rev", 3, 4)
    ]


class WithExtensions(descriptor_database.DescriptorDatabase):
    def FindAllExtensionNumbers(self, name):
        return [1, 2] if name == "A" else []

    def FindFileContainingExtension(self, name, number):
        return self.FindFileByName(f"{name}{number}.proto")


def test_a_database_supplies_what_is_asked_for():
    database = WithExtensions()
    for file in files_of(
        {
            "a.proto": "message A { extensions 1 to 9; }",
            "b.proto": 'import "a.proto"; message B { optional A a = 1; }',
            "c.proto": "",
            "A1.proto": 'import "a.proto"; extend A { optional int32 more = 1; }',
        }
    ):
        database.Add(file)
    pool = DescriptorPool(database)
    extendee = pool.FindFieldByName("B.a").message_type
    assert [file.name for file in pool.files] == ["a.proto", "b.proto"]
    assert [each.name for each in pool.FindAllExtensions(extendee)] == ["more"]
    assert pool.FindFileByName("c.proto") is pool.files[-1]
    with pytest.raises(KeyError, match="no message named 'C'"):
        pool.FindMessageTypeByName("C")


def test_a_database_with_an_import_cycle():
    database = descriptor_database.DescriptorDatabase()
    for name, other in ("ab", "ba"):
        database.Add(descriptor_pb2.FileDescriptorProto(name=name, dependency=[other]))
    with pytest.raises(SchemaError, match="missing imports: a"):
        DescriptorPool(database).FindFileByName("a")
