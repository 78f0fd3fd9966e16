"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/empty.proto"
SERIALIZED = (
    b"\x0a\x1bgoogle/protobuf/empty.proto\x12\x0fgoogle.protobuf\x22\x07\x0a\x05EmptyB}\x0a\x13com."
    b"google.protobufB\x0aEmptyProtoP\x01Z.google.golang.org/protobuf/types/known/emptypb\xf8\x01"
    b"\x01\xa2\x02\x03GPB\xaa\x02\x1eGoogle.Protobuf.WellKnownTypesb\x06proto3"
)
