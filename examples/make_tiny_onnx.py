"""Write tiny.onnx, the sample that the docs use: y = relu(x @ weight + bias).

Usage: python examples/make_tiny_onnx.py [OUTPUT]
"""

import sys
from pathlib import Path

import dynproto

Model = dynproto.default_pool.message_class("onnx.ModelProto")
Tensor = dynproto.default_pool.message_class("onnx.TensorProto")


def float_matrix(name, rows, columns):
    shape = {"dim": [{"dim_value": rows}, {"dim_value": columns}]}
    return {"name": name, "type": {"tensor_type": {"elem_type": Tensor.FLOAT, "shape": shape}}}


def tiny_model():
    model = Model(ir_version=8, producer_name="dynproto", opset_import=[{"version": 13}])
    graph = model.graph
    graph.name = "tiny"
    graph.node.add(name="project", op_type="MatMul", input=["x", "weight"], output=["projected"])
    graph.node.add(name="shift", op_type="Add", input=["projected", "bias"], output=["shifted"])
    graph.node.add(name="activate", op_type="Relu", input=["shifted"], output=["y"])
    weights = [0.5, -1.0, 0.25, 2.0, -0.75, 1.5]
    graph.initializer.add(name="weight", data_type=Tensor.FLOAT, dims=[3, 2], float_data=weights)
    graph.initializer.add(name="bias", data_type=Tensor.FLOAT, dims=[2], float_data=[0.1, -0.2])
    graph.input = [float_matrix("x", 1, 3)]
    graph.output = [float_matrix("y", 1, 2)]
    return model


if __name__ == "__main__":
    output = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("tiny.onnx")
    output.write_bytes(tiny_model().SerializeToString())
