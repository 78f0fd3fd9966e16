"""An extension that joins the pool after a parse stays unknown in that message, read or not."""

import copy
from functools import cache

from google.protobuf import descriptor_pb2
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dynproto
from tests.differential import strategies
from tests.differential.libraries import Type, content
from tests.support.oracle import both_pools, compile_with_protoc, google_class

SOURCES = {
    "base.proto": """
        syntax = "proto2";
        message Set { option message_set_wire_format = true; extensions 4 to max; }
        message Node {
          optional Node next = 1; repeated Node many = 2; map<int32, Node> by_key = 3;
          optional Set set = 4; optional int32 last = 300;
          extensions 100 to 199;
        }
        extend Node { optional Node early = 150; }
    """,
    "late.proto": """
        syntax = "proto2";
        import "base.proto";
        message Need { required int32 code = 1; }
        extend Node {
          optional int32 count = 100; repeated sint64 steps = 101 [packed = true];
          optional Node inner = 102; optional Need need = 160;
        }
        extend Set { optional Node item = 5; }
    """,
}


@cache
def full_schema():
    return Type(compile_with_protoc(SOURCES), "Node")


def split_schema():
    """Return the descriptor set without the late file, and that file."""
    base, late = descriptor_pb2.FileDescriptorSet.FromString(full_schema().descriptor_set).file
    return descriptor_pb2.FileDescriptorSet(
        file=[base]
    ).SerializeToString(), late.SerializeToString()


def observe(base, late, data, read_first):
    pool = dynproto.DescriptorPool()
    pool.AddSerializedFile(
        descriptor_pb2.FileDescriptorSet.FromString(base).file[0].SerializeToString()
    )
    node = pool.message_class("Node")
    before = node.FromString(data)
    copied_before = copy.deepcopy(before)
    if read_first:
        content(before)
        content(copied_before)
    pool.AddSerializedFile(late)
    after = node.FromString(data)
    merged = node.FromString(data)
    merged.MergeFrom(before)
    adopted = node(many=[before, after])
    messages = (before, copied_before, copy.deepcopy(before), after, merged, adopted)
    outputs = [each.SerializePartialToString() for each in messages]
    return before == after, outputs, [content(each) for each in messages]


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(data=st.data())
def test_late_extensions(on_both_engines, data):
    encoded = data.draw(strategies.valid_bytes(full_schema()))
    base, late = split_schema()
    observed = on_both_engines(observe, base, late, encoded, False)
    assert observed == observe(base, late, encoded, True)
    before, copied_before, copied_after, after, _, _ = observed[2]
    assert before == copied_before == copied_after
    assert before == content(google_class(both_pools(base)[1], "Node").FromString(encoded))
    assert after == content(full_schema().theirs().FromString(encoded))
