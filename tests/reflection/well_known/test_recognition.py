import subprocess
import sys

import pytest

import dynproto
from tests.support.oracle import both_pools, compile_with_protoc


def test_the_default_pool_has_the_methods():
    span = dynproto.default_pool.message_class("google.protobuf.Duration")(seconds=2)
    assert span.ToMilliseconds() == 2000
    with pytest.raises(AttributeError):
        span.second = 1


@pytest.mark.parametrize(
    ("body", "name", "method", "has_method"),
    [
        ("message Timestamp { int64 seconds = 1; int32 nanos = 2; }", "Timestamp", "ToSeconds", 1),
        ("message Timestamp { int64 seconds = 1; int64 nanos = 2; }", "Timestamp", "ToSeconds", 0),
        ("message FieldMask { string paths = 1; }", "FieldMask", "Union", 0),
        ("message Any { string type_url = 1; bytes value = 2; bool b = 3; }", "Any", "Pack", 0),
        ("message Struct { map<string, Value> fields = 1; } message Value {}", "Struct", "keys", 0),
    ],
)
def test_a_type_needs_the_shape_as_well_as_the_name(body, name, method, has_method):
    source = f'syntax = "proto3"; package google.protobuf; {body}'
    pool, _ = both_pools(compile_with_protoc({"mine.proto": source}))
    assert hasattr(pool.message_class(f"google.protobuf.{name}"), method) == has_method


def test_importing_dynproto_loads_no_mixin():
    program = "import sys, dynproto; print(*[m for m in sys.modules if '.well_known.' in m])"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert loaded.stdout.split() == []
