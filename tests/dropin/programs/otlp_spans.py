"""Encodes spans with OpenTelemetry's OTLP encoder."""

import backend  # noqa: F401
from google import protobuf
from google.protobuf import json_format
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.trace import Link, SpanContext, Status, StatusCode

ATTRIBUTES = {"route": "/é", "status": 200, "ratio": 0.1, "hit": False, "tags": ("a", "b")}
spans = [
    ReadableSpan(
        f"span {number}",
        SpanContext(2**100, number, is_remote=False),
        resource=Resource({"service.name": "shop"}),
        attributes=ATTRIBUTES,
        events=[Event("cache", ATTRIBUTES, timestamp=5)],
        links=[Link(SpanContext(1, 2, is_remote=True))],
        status=Status(StatusCode.ERROR, "sold out"),
        start_time=2**60,
        end_time=2**60 + number,
    )
    for number in range(1, 4)
]
request = encode_spans(spans)
# upb 5.26 lists fields as they are declared.
print(sorted(str(request).splitlines()) if protobuf.__version__ < "5.27" else request)
print(request.SerializeToString(), request.ByteSize())
print(json_format.MessageToJson(request))
