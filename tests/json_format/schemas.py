"""The types that the JSON and well-known type tests use, in dynproto and in Google's library."""

from functools import cache

from google.protobuf.descriptor_pb2 import FileDescriptorSet

import dynproto
from tests.support import kitchen
from tests.support.oracle import both_pools, compile_with_protoc, google_class
from tests.support.schemas import CASES

SOURCES = {
    **CASES,
    **kitchen.SOURCES,
    "j.proto": """
        syntax = "proto3";
        package j;
        import "google/protobuf/any.proto";
        import "google/protobuf/duration.proto";
        import "google/protobuf/empty.proto";
        import "google/protobuf/field_mask.proto";
        import "google/protobuf/struct.proto";
        import "google/protobuf/timestamp.proto";
        import "google/protobuf/wrappers.proto";
        enum Size { option allow_alias = true; NONE = 0; BIG = 1; LARGE = 1; }
        message Known {
          google.protobuf.Any any = 1;
          google.protobuf.Duration span = 2;
          google.protobuf.Timestamp time = 3;
          google.protobuf.FieldMask mask = 4;
          google.protobuf.Struct struct = 5;
          google.protobuf.Value value = 6;
          google.protobuf.ListValue list = 7;
          google.protobuf.Empty empty = 8;
          optional google.protobuf.NullValue nothing = 9;
          repeated google.protobuf.Value values = 10;
          repeated google.protobuf.Timestamp times = 11;
          map<string, google.protobuf.Value> by_name = 12;
          google.protobuf.BoolValue flag = 21;
          google.protobuf.BytesValue data = 22;
          google.protobuf.DoubleValue double = 23;
          google.protobuf.FloatValue float = 24;
          google.protobuf.Int32Value int32 = 25;
          google.protobuf.Int64Value int64 = 26;
          google.protobuf.StringValue text = 27;
          google.protobuf.UInt32Value uint32 = 28;
          google.protobuf.UInt64Value uint64 = 29;
          Size size = 31;
          int32 renamed = 30 [json_name = "$r\\u00e9 \\"named"];
        }
    """,
}


@cache
def pools():
    return both_pools(compile_with_protoc(SOURCES))


@cache
def classes(full_name):
    ours, theirs = pools()
    return ours.message_class(full_name), google_class(theirs, full_name)


def pool_of(sources):
    """Return a dynproto pool alone, since Google's runtime refuses some of what protoc accepts."""
    pool = dynproto.DescriptorPool()
    for file in FileDescriptorSet.FromString(compile_with_protoc(sources)).file:
        pool.AddSerializedFile(file.SerializeToString())
    return pool
