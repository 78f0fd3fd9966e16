"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/field_mask.proto"
SERIALIZED = (
    b"\x0a google/protobuf/field_mask.proto\x12\x0fgoogle.protobuf\x22!\x0a\x09FieldMask\x12\x14"
    b"\x0a\x05paths\x18\x01 \x03(\x09R\x05pathsB\x85\x01\x0a\x13com.google.protobufB\x0eFieldMaskPr"
    b"otoP\x01Z2google.golang.org/protobuf/types/known/fieldmaskpb\xf8\x01\x01\xa2\x02\x03GPB\xaa"
    b"\x02\x1eGoogle.Protobuf.WellKnownTypesb\x06proto3"
)
