"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/json_options.proto"
SERIALIZED = (
    b"\x0a\x22google/protobuf/json_options.proto\x12\x02pb\x1a,google/protobuf/json_enumvalue_optio"
    b"ns.protoB\x1a\x0a\x18com.google.protobuf.utilP\x00b\x08editionsp\xe9\x07"
)
