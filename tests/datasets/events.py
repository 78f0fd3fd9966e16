"""A type with every kind of column that a neighbour could get wrong."""

from pathlib import Path

import dynproto
from dynproto import records
from tests.support.wire import varint

SOURCE = """
    syntax = "proto3";
    import "google/protobuf/duration.proto";
    import "google/protobuf/empty.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    message Event {
      enum Kind { VIEW = 0; CART = 1; }
      message Item { uint32 count = 1; google.protobuf.Duration wait = 2; Kind kind = 3; }
      int64 n = 1; Kind kind = 2; uint64 hash = 3; optional int64 user = 4; repeated Item items = 5;
      map<uint64, Item> by_hash = 6; google.protobuf.Timestamp at = 7; Event cause = 8;
      google.protobuf.Duration took = 9; google.protobuf.Struct extra = 10;
      google.protobuf.Empty flag = 11;
    }
"""
Event = dynproto.load({"event.proto": SOURCE}).message_class("Event")


def event(n):
    item = {"count": 2**32 - 1, "wait": {"seconds": -n, "nanos": -1000}, "kind": 1}
    message = Event(n=n, kind=7 if n == 2999 else n % 2, hash=2**64 - 1 - n)
    if n % 3:
        message.MergeFrom(Event(user=2**60 + n, items=[item], by_hash={2**63: item}, flag={}))
        message.MergeFrom(Event(at={"seconds": 2 * 10**9, "nanos": 1000}, took={"seconds": n}))
        message.cause.n, message.extra["a"] = 1, "b"
        message.MergeFromString(varint(99, n))
    return message


def events(first, stop):
    return list(map(event, range(first, stop)))


def two_large_files():
    for first in (0, 1000):
        save(f"large/{first}", events(first, first + 1000))
    return "large"


def save(name, messages):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    records.write(name, messages)
