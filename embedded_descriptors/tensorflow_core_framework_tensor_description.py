"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "tensorflow/core/framework/tensor_description.proto"
SERIALIZED = (
    b"\x0a2tensorflow/core/framework/tensor_description.proto\x12\x0atensorflow\x1a6tensorflow/core"
    b"/framework/allocation_description.proto\x1a,tensorflow/core/framework/tensor_shape.proto\x1a%"
    b"tensorflow/core/framework/types.proto\x22\xa8\x01\x0a\x11TensorDescription\x12#\x0a\x05dtype"
    b"\x18\x01 \x01(\x0e2\x14.tensorflow.DataType\x12+\x0a\x05shape\x18\x02 \x01(\x0b2\x1c.tensorfl"
    b"ow.TensorShapeProto\x12A\x0a\x16allocation_description\x18\x04 \x01(\x0b2!.tensorflow.Allocat"
    b"ionDescriptionB\x93\x01\x0a\x18org.tensorflow.frameworkB\x17TensorDescriptionProtosP\x01ZYgit"
    b"hub.com/tensorflow/tensorflow/tensorflow/go/core/framework/tensor_description_go_proto\xf8"
    b"\x01\x01b\x06proto3"
)
