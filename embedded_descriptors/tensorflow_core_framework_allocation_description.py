"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "tensorflow/core/framework/allocation_description.proto"
SERIALIZED = (
    b"\x0a6tensorflow/core/framework/allocation_description.proto\x12\x0atensorflow\x22\xa3\x01\x0a"
    b"\x15AllocationDescription\x12\x17\x0a\x0frequested_bytes\x18\x01 \x01(\x03\x12\x17\x0a\x0fall"
    b"ocated_bytes\x18\x02 \x01(\x03\x12\x16\x0a\x0eallocator_name\x18\x03 \x01(\x09\x12\x15\x0a"
    b"\x0dallocation_id\x18\x04 \x01(\x03\x12\x1c\x0a\x14has_single_reference\x18\x05 \x01(\x08\x12"
    b"\x0b\x0a\x03ptr\x18\x06 \x01(\x04B\x9b\x01\x0a\x18org.tensorflow.frameworkB\x1bAllocationDesc"
    b"riptionProtosP\x01Z]github.com/tensorflow/tensorflow/tensorflow/go/core/framework/allocation_"
    b"description_go_proto\xf8\x01\x01b\x06proto3"
)
