"""Schemas with every kind of field, as classes of dynproto and of Google's library."""

from functools import cache

from tests.support.oracle import both_pools, compile_with_protoc, google_class
from tests.support.schemas import CASES

SOURCES = {
    **CASES,
    "old.proto": """
        syntax = "proto2";
        package t;
        import "google/protobuf/any.proto";
        enum Hue { option allow_alias = true; RED = 0; GREEN = 1; VERDANT = 1; BLUE = -2; }
        message Old {
          optional string text = 14;
          optional int32 i32 = 1; optional int64 i64 = 2;
          optional uint32 u32 = 3; optional uint64 u64 = 4;
          optional sint32 s32 = 5; optional sint64 s64 = 6;
          optional fixed32 x32 = 7; optional fixed64 x64 = 8;
          optional sfixed32 y32 = 9; optional sfixed64 y64 = 10;
          optional float f32 = 11; optional double f64 = 12;
          optional bool flag = 13; optional bytes blob = 15;
          optional Hue hue = 16; optional Old child = 17;
          optional group Part = 18 { optional int32 size = 1; }
          repeated group Row = 19 { optional int32 size = 1; }
          optional google.protobuf.Any any = 20;
          repeated int64 ints = 21; repeated float floats = 22 [packed = true];
          repeated string texts = 23; repeated bytes blobs = 24;
          repeated Hue hues = 25; repeated Old children = 26;
          repeated bool flags = 27; repeated double doubles = 28;
          map<string, int32> counts = 31; map<sint64, Old> by_id = 32;
          map<bool, Hue> by_flag = 33; map<uint32, bytes> by_size = 34;
          map<string, float> weights = 35;
          oneof choice { int32 number = 41; string word = 42; Old other = 43; }
          optional string secret = 51 [debug_redact = true];
          repeated Old secrets = 52 [debug_redact = true];
          map<string, string> vault = 53 [debug_redact = true];
          optional int32 class = 54; optional int32 self = 55;
          optional Bag bag = 56;
          extensions 100 to 199;
          optional int32 last = 200;
          reserved "retired"; reserved 60;
        }
        extend Old {
          optional int32 extra = 101; repeated string notes = 100; optional Old twin = 102;
          optional group Wing = 103 { optional int32 size = 1; }
          optional int32 pin = 104 [debug_redact = true]; repeated int32 marks = 105;
        }
        message Bag { option message_set_wire_format = true; extensions 4 to max; }
        message Item {
          extend Bag { optional Item message_set_extension = 7; }
          optional int32 n = 1;
        }
        message Loose { extend Bag { optional Loose loose = 8; } optional int32 n = 1; }
    """,
    "new.proto": """
        syntax = "proto3";
        package t;
        import "google/protobuf/any.proto";
        import "google/protobuf/duration.proto";
        import "google/protobuf/struct.proto";
        enum Mood { CALM = 0; GLAD = 1; }
        message New {
          int32 i32 = 1; float f32 = 2; double f64 = 3; string text = 4; bytes blob = 5;
          Mood mood = 6; optional int32 maybe = 7; New child = 8; bool flag = 9;
          repeated Mood moods = 10; map<string, New> named = 11; map<int32, string> labels = 12;
          google.protobuf.Any any = 13; repeated google.protobuf.Any anys = 14;
          google.protobuf.Struct struct = 15; google.protobuf.Duration wait = 16;
          repeated uint64 sizes = 17;
        }
    """,
    "edition.proto": """
        edition = "2023";
        package t;
        option features.message_encoding = DELIMITED;
        message Edition {
          message Inner { int32 size = 1; }
          Inner inner = 1; Inner unlike = 2;
        }
    """,
}


@cache
def descriptor_set():
    return compile_with_protoc(SOURCES)


@cache
def pools():
    return both_pools(descriptor_set())


def ours(full_name):
    return pools()[0].message_class(full_name)


def theirs(full_name):
    return google_class(pools()[1], full_name)
