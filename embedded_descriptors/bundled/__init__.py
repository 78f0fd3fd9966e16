"""Current schemas, a descriptor set for each group. ORIGINS.md gives their sources and licences."""

GROUPS = ("onnx", "tensorflow", "otlp", "pprof", "googleapis", "protovalidate", "confluent")

# Other names under which a bundled file is imported. ONNX builds it with and without its ML part.
OTHER_NAMES = {"onnx.proto": "onnx/onnx-ml.proto", "onnx/onnx.proto": "onnx/onnx-ml.proto"}
