"""The jobs, written as their libraries' users write them. Nothing here knows of dynproto.

Run as a program, it reads lines of a job's name and a count, and answers with the CPU seconds.
"""

import sys
import time
from collections import Counter
from functools import cache
from importlib.resources import files

import onnx
from google.cloud import secretmanager
from google.protobuf import json_format, text_format
from onnx import helper
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

Listing = secretmanager.ListSecretsResponse

MODEL_BYTES = (files("onnx") / "backend/test/data/light/light_resnet50.onnx").read_bytes()
MODEL_JSON = json_format.MessageToJson(onnx.load_from_string(MODEL_BYTES))
MODEL_TEXT = text_format.MessageToString(onnx.load_from_string(MODEL_BYTES))


def onnx_build():
    nodes = [
        helper.make_node(
            "Conv",
            [f"x{i}", f"w{i}"],
            [f"x{i + 1}"],
            name=f"conv{i}",
            kernel_shape=[3, 3],
            pads=[1, 1, 1, 1],
            group=1,
        )
        for i in range(300)
    ]
    weights = [
        helper.make_tensor(f"w{i}", onnx.TensorProto.FLOAT, [1, 1, 3, 3], [0.5] * 9)
        for i in range(300)
    ]
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 1, 8, 8])]
        for name in ("x0", "x300")
    ]
    return helper.make_model(helper.make_graph(nodes, "net", *ends, weights)).SerializeToString()


def onnx_read():
    graph = onnx.load_from_string(MODEL_BYTES).graph
    attributes = [helper.get_attribute_value(a) for node in graph.node for a in node.attribute]
    names = {name for node in graph.node for name in node.input}
    return Counter(node.op_type for node in graph.node), attributes, names


def onnx_edit():
    return onnx.compose.add_prefix(onnx.load_from_string(MODEL_BYTES), "a/").SerializeToString()


@cache
def _spans():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    for i in range(256):
        attributes = {"http.method": "GET", "http.route": f"/items/{i}", "http.status_code": 200}
        with provider.get_tracer("shop").start_as_current_span(
            "GET", attributes=attributes
        ) as span:
            span.add_event("cache", {"hit": True, "ratio": 0.75})
    return exporter.get_finished_spans()


def otlp_build():
    return encode_spans(_spans()).SerializeToString()


TRACE_BYTES = otlp_build()


def otlp_read():
    return [
        (span.name, span.trace_id, {each.key: each.value.string_value for each in span.attributes})
        for resource in ExportTraceServiceRequest.FromString(TRACE_BYTES).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


def plus_build():
    secrets = [
        secretmanager.Secret(
            name=f"projects/shop/secrets/key-{i}",
            labels={"team": "payments", "tier": "gold"},
            replication={"user_managed": {"replicas": [{"location": "europe-west1"}]}},
            create_time={"seconds": 1_700_000_000 + i},
            topics=[{"name": "projects/shop/topics/rotation"}],
            etag=f"{i:016x}",
        )
        for i in range(50)
    ]
    return Listing.serialize(Listing(secrets=secrets, total_size=50))


LISTING_BYTES = plus_build()
LISTING_JSON = Listing.to_json(Listing.deserialize(LISTING_BYTES))


def plus_read():
    return [
        (secret.name, secret.etag, secret.create_time, secret.labels["team"], secret.topics[0].name)
        for secret in Listing.deserialize(LISTING_BYTES).secrets
    ]


def plus_to_dict():
    return Listing.to_dict(Listing.deserialize(LISTING_BYTES))


def plus_to_json():
    return Listing.to_json(Listing.deserialize(LISTING_BYTES))


def plus_from_json():
    return Listing.from_json(LISTING_JSON)


def small_request():
    Request = secretmanager.GetSecretRequest.pb()
    return Request.FromString(Request(name="projects/shop/secrets/key").SerializeToString()).name


def to_json():
    return json_format.MessageToJson(onnx.load_from_string(MODEL_BYTES))


def from_json():
    return json_format.Parse(MODEL_JSON, onnx.ModelProto())


def to_text():
    return text_format.MessageToString(onnx.load_from_string(MODEL_BYTES))


def from_text():
    return text_format.Parse(MODEL_TEXT, onnx.ModelProto())


def to_str():
    return str(onnx.load_from_string(MODEL_BYTES))


if __name__ == "__main__":
    print(any(base.__name__ == "DynamicMessage" for base in onnx.ModelProto.__mro__), flush=True)
    for line in sys.stdin:
        name, count = line.split()
        job, start = globals()[name], time.process_time()
        for _ in range(int(count)):
            job()
        print(time.process_time() - start, flush=True)
