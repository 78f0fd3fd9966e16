"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/cpp_file_options.proto"
SERIALIZED = (
    b"\x0a&google/protobuf/cpp_file_options.proto\x12\x07pb.file\x1a google/protobuf/descriptor.pro"
    b"to\x220\x0a\x0eCppFileOptions\x12\x1c\x0a\x09namespace\x18\x01 \x01(\x09R\x09namespaceX\x01:P"
    b"\x0a\x03cpp\x12\x1c.google.protobuf.FileOptions\x18\xde\x07 \x01(\x0b2\x17.pb.file.CppFileOpt"
    b"ionsB\x06\xb2\x01\x03\x08\xea\x07R\x03cppb\x08editionsp\xe9\x07"
)
