"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/json_enumvalue_options.proto"
SERIALIZED = (
    b"\x0a,google/protobuf/json_enumvalue_options.proto\x12\x0cpb.enumvalue\x1a google/protobuf/des"
    b"criptor.proto\x220\x0a\x14JsonEnumValueOptions\x12\x16\x0a\x06string\x18\x01 \x01(\x09R\x06st"
    b"ringX\x01:b\x0a\x04json\x12!.google.protobuf.EnumValueOptions\x18\xe6\x07 \x01(\x0b2\x22.pb.e"
    b"numvalue.JsonEnumValueOptionsB\x06\xb2\x01\x03\x08\xea\x07R\x04jsonB\x1a\x0a\x18com.google.pr"
    b"otobuf.utilb\x08editionsp\xe9\x07"
)
