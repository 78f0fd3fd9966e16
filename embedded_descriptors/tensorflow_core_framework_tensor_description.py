"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "tensorflow/core/framework/tensor_description.proto"
SERIALIZED = (
    b"\x0a2tensorflow/core/framework/tensor_description.proto\x12\x0atensorflow\x1a6tensorflow/cor"
    b"e/framework/allocation_description.proto\x1a,tensorflow/core/framework/tensor_shape.proto"
    b"\x1a%tensorflow/core/framework/types.proto\x22\xa8\x01\x0a\x11TensorDescription\x12#\x0a\x05"
    b"dtype\x18\x01 \x01(\x0e2\x14.tensorflow.DataType\x12+\x0a\x05shape\x18\x02 \x01(\x0b2\x1c.te"
    b"nsorflow.TensorShapeProto\x12A\x0a\x16allocation_description\x18\x04 \x01(\x0b2!.tensorflow."
    b"AllocationDescriptionB\x93\x01\x0a\x18org.tensorflow.frameworkB\x17TensorDescriptionProtosP"
    b"\x01ZYgithub.com/tensorflow/tensorflow/tensorflow/go/core/framework/tensor_description_go_pr"
    b"oto\xf8\x01\x01b\x06proto3"
)
