import pytest

import dynproto

SCHEMAS = {
    "model.proto": """
        syntax = "proto3";
        import "google/protobuf/any.proto";
        import "google/protobuf/struct.proto";
        import "google/protobuf/timestamp.proto";
        enum Kind { NONE = 0; CPU = 1; GPU = 2; }
        message Model {
          string name = 1; int32 max_size = 2; repeated int64 dims = 3; repeated Model input = 4;
          Model base = 5; map<string, int32> limits = 6; map<int32, Model> parts = 7;
          oneof source { string file = 8; Model inline = 9; }
          google.protobuf.Any extra = 10; google.protobuf.Timestamp made = 11;
          google.protobuf.Struct notes = 12; int64 serial = 13; Kind kind = 14; double gain = 15;
          repeated string tags = 16; repeated Kind kinds = 17;
        }
    """,
    "old.proto": """
        syntax = "proto2";
        enum Side { LEFT = 1; RIGHT = 2; }
        message Old {
          repeated Side sides = 1;
          optional group Lid = 2 { optional int32 n = 1; optional int32 m = 2; }
          optional Side side = 3; optional Bag bag = 4;
        }
        message Bag { option message_set_wire_format = true; extensions 4 to max; }
        message Toy { extend Bag { optional Toy toy = 9; } optional string name = 1; }
    """,
}


@pytest.fixture(scope="session")
def pool():
    return dynproto.load(SCHEMAS)


@pytest.fixture(scope="session")
def Model(pool):
    return pool.message_class("Model")
