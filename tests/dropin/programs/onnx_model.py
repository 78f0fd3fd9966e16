"""Builds, checks, edits and converts a model with onnx's own functions."""

import backend  # noqa: F401
import numpy
import onnx
from onnx import compose, helper, numpy_helper, serialization
from onnx.reference import ReferenceEvaluator

weights = numpy_helper.from_array(numpy.arange(6, dtype="f").reshape(2, 3) / 7, "w")
nodes = [
    helper.make_node("MatMul", ["x", "w"], ["y"]),
    helper.make_node("LeakyRelu", "y", "z", alpha=0.1, doc_string="naïve"),
]
ends = [
    [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", size])]
    for name, size in (("x", 2), ("z", 3))
]
model = helper.make_model(helper.make_graph(nodes, "net", *ends, [weights]))
onnx.checker.check_model(model, full_check=True)
model = compose.add_prefix(onnx.shape_inference.infer_shapes(model), "a/")
print(model)
print(ReferenceEvaluator(model).run(None, {"a/x": numpy.array([[1, -2]], "f")}))
for form in ("protobuf", "textproto", "json"):
    serializer = serialization.registry.get(form)
    data = serializer.serialize_proto(model)
    print(data, serializer.deserialize_proto(data, onnx.ModelProto()) == model)
