"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/timestamp.proto"
SERIALIZED = (
    b"\x0a\x1fgoogle/protobuf/timestamp.proto\x12\x0fgoogle.protobuf\x22;\x0a\x09Timestamp\x12\x18"
    b"\x0a\x07seconds\x18\x01 \x01(\x03R\x07seconds\x12\x14\x0a\x05nanos\x18\x02 \x01(\x05R\x05nano"
    b"sB\x85\x01\x0a\x13com.google.protobufB\x0eTimestampProtoP\x01Z2google.golang.org/protobuf/typ"
    b"es/known/timestamppb\xf8\x01\x01\xa2\x02\x03GPB\xaa\x02\x1eGoogle.Protobuf.WellKnownTypesb"
    b"\x06proto3"
)
