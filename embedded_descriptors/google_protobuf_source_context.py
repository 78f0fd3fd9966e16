"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/source_context.proto"
SERIALIZED = (
    b"\x0a$google/protobuf/source_context.proto\x12\x0fgoogle.protobuf\x22,\x0a\x0dSourceContext"
    b"\x12\x1b\x0a\x09file_name\x18\x01 \x01(\x09R\x08fileNameB\x8a\x01\x0a\x13com.google.protobufB"
    b"\x12SourceContextProtoP\x01Z6google.golang.org/protobuf/types/known/sourcecontextpb\xa2\x02"
    b"\x03GPB\xaa\x02\x1eGoogle.Protobuf.WellKnownTypesb\x06proto3"
)
