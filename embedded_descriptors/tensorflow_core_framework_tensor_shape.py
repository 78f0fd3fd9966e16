"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "tensorflow/core/framework/tensor_shape.proto"
SERIALIZED = (
    b"\x0a,tensorflow/core/framework/tensor_shape.proto\x12\x0atensorflow\x22z\x0a\x10TensorShapePr"
    b"oto\x12-\x0a\x03dim\x18\x02 \x03(\x0b2 .tensorflow.TensorShapeProto.Dim\x12\x14\x0a\x0cunknow"
    b"n_rank\x18\x03 \x01(\x08\x1a!\x0a\x03Dim\x12\x0c\x0a\x04size\x18\x01 \x01(\x03\x12\x0c\x0a"
    b"\x04name\x18\x02 \x01(\x09B\x87\x01\x0a\x18org.tensorflow.frameworkB\x11TensorShapeProtosP"
    b"\x01ZSgithub.com/tensorflow/tensorflow/tensorflow/go/core/framework/tensor_shape_go_proto\xf8"
    b"\x01\x01b\x06proto3"
)
