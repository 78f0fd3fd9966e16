"""One schema, as our classes and as Google's."""

from tests.support.oracle import both_pools, compile_with_protoc, google_class

SOURCES = {
    "unit.proto": 'syntax = "proto3"; package shop; enum Unit { EACH = 0; KILO = 1; }',
    "shop/item.proto": """
        syntax = "proto3"; package shop; import "unit.proto";
        message Item { string name = 1; Unit unit = 2; }
    """,
    "shop/order.proto": """
        syntax = "proto3"; package shop;
        import "google/protobuf/timestamp.proto"; import "shop/item.proto"; import "unit.proto";
        message Order {
          int64 id = 1; repeated Item items = 2; google.protobuf.Timestamp at = 3; Unit unit = 4;
        }
        message Till {
          map<string, int32> coins = 1;
          message Opened { string by = 1; }
          message Closed { message Sum { int32 cents = 1; } string by = 1; }
        }
    """,
}
VALUES = {
    "shop.Order": {"id": 7, "items": [{"name": "fig", "unit": "KILO"}], "at": {"seconds": 9}},
    "shop.Till": {"coins": {"penny": 3}},
    "shop.Till.Opened": {"by": "day shift"},
    "shop.Till.Closed.Sum": {"cents": 250},
}
OUR_POOL, THEIR_POOL = both_pools(compile_with_protoc(SOURCES))
OURS = [OUR_POOL.message_class(name)(**values) for name, values in VALUES.items()]
THEIRS = [google_class(THEIR_POOL, name)(**values) for name, values in VALUES.items()]
