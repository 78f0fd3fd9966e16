"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/struct.proto"
SERIALIZED = (
    b"\x0a\x1cgoogle/protobuf/struct.proto\x12\x0fgoogle.protobuf\x22\x98\x01\x0a\x06Struct\x12;"
    b"\x0a\x06fields\x18\x01 \x03(\x0b2#.google.protobuf.Struct.FieldsEntryR\x06fields\x1aQ\x0a\x0b"
    b"FieldsEntry\x12\x10\x0a\x03key\x18\x01 \x01(\x09R\x03key\x12,\x0a\x05value\x18\x02 \x01(\x0b2"
    b"\x16.google.protobuf.ValueR\x05value:\x028\x01\x22\xb2\x02\x0a\x05Value\x12;\x0a\x0anull_valu"
    b"e\x18\x01 \x01(\x0e2\x1a.google.protobuf.NullValueH\x00R\x09nullValue\x12#\x0a\x0cnumber_valu"
    b"e\x18\x02 \x01(\x01H\x00R\x0bnumberValue\x12#\x0a\x0cstring_value\x18\x03 \x01(\x09H\x00R\x0b"
    b"stringValue\x12\x1f\x0a\x0abool_value\x18\x04 \x01(\x08H\x00R\x09boolValue\x12<\x0a\x0cstruct"
    b"_value\x18\x05 \x01(\x0b2\x17.google.protobuf.StructH\x00R\x0bstructValue\x12;\x0a\x0alist_va"
    b"lue\x18\x06 \x01(\x0b2\x1a.google.protobuf.ListValueH\x00R\x09listValueB\x06\x0a\x04kind\x22;"
    b"\x0a\x09ListValue\x12.\x0a\x06values\x18\x01 \x03(\x0b2\x16.google.protobuf.ValueR\x06values*"
    b"\x1b\x0a\x09NullValue\x12\x0e\x0a\x0aNULL_VALUE\x10\x00B\x7f\x0a\x13com.google.protobufB\x0bS"
    b"tructProtoP\x01Z/google.golang.org/protobuf/types/known/structpb\xf8\x01\x01\xa2\x02\x03GPB"
    b"\xaa\x02\x1eGoogle.Protobuf.WellKnownTypesb\x06proto3"
)
