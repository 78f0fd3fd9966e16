"""A message with every kind of storage, in each of the states that the engine keeps one in."""

import dynproto

SOURCE = """
    syntax = "proto2";
    import "google/protobuf/any.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    message N {
      enum Kind { PLAIN = 0; FANCY = 1; }
      optional N c = 1; repeated N r = 2; optional int32 i = 3; optional string s = 4;
      repeated int32 n = 5; repeated string t = 6; map<string, N> m = 7; map<int64, string> k = 8;
      oneof choice { Leaf leaf = 9; bytes b = 10; }
      optional group G = 11 { optional Kind kind = 1; }
      repeated double d = 12 [packed = true];
      optional google.protobuf.Any any = 13;
      optional google.protobuf.Struct notes = 14;
      optional google.protobuf.Timestamp at = 15;
      extensions 100 to max;
    }
    message Leaf { required int32 id = 1; }
    extend N { optional Leaf extra = 100; }
"""
UNKNOWN = bytes.fromhex("f80101 fb01 0802 fc01")
_FILES = [file.serialized_pb for file in dynproto.load({"n.proto": SOURCE}).files]


def new_class():
    """Return N from a new pool, in which no other class or table has been made yet."""
    pool = dynproto.DescriptorPool()
    for data in _FILES:
        pool.AddSerializedFile(data)
    return pool.message_class("N")


def values():
    child = {"i": 2, "s": "long " * 60, "n": [1, 2], "leaf": {"id": 1}}
    return {
        "c": {**child, "r": [{"i": 1}]},
        "r": [dict(child), {"t": ["a", "é"]}, {"m": {"x": {"i": 1}}}],
        "i": 1000,
        "s": "é" * 3,
        "n": [1, 300],
        "t": ["a", "b" * 300],
        "m": {"b": {"i": 1}, "a": dict(child)},
        "k": {2: "two", -1: "minus"},
        "b": b"\0" * 300,
        "g": {"kind": 1},
        "d": [0.5] * 40,
        "any": {"type_url": "x/Leaf", "value": b"\x08\x01"},
        "notes": {"a": [1, {"b": None}]},
        "at": {"seconds": 1},
    }


def _written():
    message = new_class()(**values())
    message.Extensions[message.DESCRIPTOR.file.extensions_by_name["extra"]].id = 3
    return message.SerializeToString(deterministic=True) + UNKNOWN


DATA = _written()


def messages_in(root):
    """Read every field, and return the messages, outermost first."""
    found = [root]
    for message in found:
        for field, value in message.ListFields():
            items = list(
                value.values() if field.is_map else value if field.is_repeated else [value]
            )
            found += [item for item in items if isinstance(item, dynproto.DynamicMessage)]
    return found


def _read(cls):
    message = cls.FromString(bytes(bytearray(DATA)))
    messages_in(message)
    return message


def _changed(cls):
    message = _read(cls)
    for each in messages_in(message):
        each.MergeFromString(UNKNOWN if type(each) is cls else b"")
    return message


# Each owns its bytes, so that clearing it frees them.
STATES = {
    "parsed": lambda cls: cls.FromString(bytes(bytearray(DATA))),
    "parsed from parts": lambda cls: cls.FromString(b"\x18\x05\x0a\x02\x18\x07" + DATA),
    "read": _read,
    "changed": _changed,
}
