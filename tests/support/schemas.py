"""Small schemas that several test packages share."""

CASES = {
    "z.proto": """
        syntax = "proto3";
        package z;
        import "google/protobuf/any.proto";
        import "google/protobuf/timestamp.proto";
        enum Tone { TONE_NONE = 0; TONE_WARM = 1; }
        message Bulb { repeated string tags = 1; int32 watts = 2; }
        message Lamp {
          float gain = 1; google.protobuf.Timestamp lit = 4; Tone tone = 8;
          google.protobuf.Any extra = 9; string from = 10; Bulb bulb = 11; string Clear = 12;
        }
    """,
    "y.proto": """
        syntax = "proto2";
        package y;
        enum Gear { IDLE = 0; LOW = 1; HIGH = 2; }
        message Seal { required int32 code = 1; required int32 lot = 2; }
        message Box {
          repeated Gear gears = 1 [packed = true];
          optional Seal seal = 3;
          map<string, Seal> seals = 4;
          extensions 100 to 199;
        }
        extend Box { optional int32 weight = 100; optional Seal spare = 101; }
    """,
}
