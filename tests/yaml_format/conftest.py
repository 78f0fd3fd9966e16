import pytest

import dynproto

SCHEMA = """
    syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/duration.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    enum Mode { OFF = 0; AUTO = 1; NULL = 2; }
    message Site {
      string name = 1; int32 max_size = 2; int64 serial = 3; double gain = 4; bool open = 5;
      bytes seal = 6; Mode mode = 7; repeated string tags = 8; repeated Site parts = 9;
      Site base = 10; map<string, string> labels = 11; map<int32, bool> slots = 12;
      map<bool, int32> votes = 13; google.protobuf.Any extra = 14;
      google.protobuf.Struct notes = 15; google.protobuf.Timestamp made = 16;
      google.protobuf.Duration wait = 17; google.protobuf.StringValue alias = 18;
      google.protobuf.UInt32Value port = 19; int32 pin = 20 [debug_redact = true];
    }
"""


@pytest.fixture(scope="session")
def Site():
    return dynproto.load({"site.proto": SCHEMA}).message_class("Site")
