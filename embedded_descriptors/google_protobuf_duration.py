"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/duration.proto"
SERIALIZED = (
    b"\x0a\x1egoogle/protobuf/duration.proto\x12\x0fgoogle.protobuf\x22:\x0a\x08Duration\x12\x18"
    b"\x0a\x07seconds\x18\x01 \x01(\x03R\x07seconds\x12\x14\x0a\x05nanos\x18\x02 \x01(\x05R\x05nano"
    b"sB\x83\x01\x0a\x13com.google.protobufB\x0dDurationProtoP\x01Z1google.golang.org/protobuf/type"
    b"s/known/durationpb\xf8\x01\x01\xa2\x02\x03GPB\xaa\x02\x1eGoogle.Protobuf.WellKnownTypesb\x06p"
    b"roto3"
)
