"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/cpp_options.proto"
SERIALIZED = (
    b"\x0a!google/protobuf/cpp_options.proto\x12\x02pb\x1a&google/protobuf/cpp_file_options.protoP"
    b"\x00b\x08editionsp\xe9\x07"
)
