"""A schema for the typed package, and programs that use it rightly and wrongly."""

SOURCES = {
    "common/money.proto": 'syntax = "proto3"; package common; message Money { int64 cents = 1; }',
    "shop/order.proto": """
        syntax = "proto3";
        package shop;
        import "common/money.proto";
        import "google/protobuf/any.proto";
        import "google/protobuf/duration.proto";
        import "google/protobuf/struct.proto";
        import "google/protobuf/timestamp.proto";

        enum Status { STATUS_OPEN = 0; STATUS_PAID = 1; }

        // What a customer asked for.
        message Order {
          message Item { string name = 1; common.Money price = 2; }
          enum Speed { SLOW = 0; FAST = 1; }
          int64 id = 1;  // Counted from 1.
          repeated Item items = 2;
          map<string, int32> counts = 3;
          map<int32, Item> by_shelf = 4;
          Status status = 5;
          repeated Speed speeds = 6;
          oneof payment { string card = 7; bytes token = 8; }
          optional double weight = 9;
          google.protobuf.Timestamp placed = 10;
          google.protobuf.Duration wait = 11;
          google.protobuf.Struct notes = 12;
          google.protobuf.Any extra = 13;
          repeated string tags = 14;
        }
    """,
    "class/my-clashes.proto": """
        syntax = "proto2";
        import "shop/order.proto";
        message None { optional int32 a = 1; }
        message int { optional string str = 1; extensions 10 to 19; }
        message _static { optional .int builtins = 1; }
        enum DESCRIPTOR { True = 0; keys = 1; real = 2; __name__ = 3; _typed = 4; }
        extend int { optional int32 lambda = 10; }
        message Clash {
          optional string from = 1; optional int32 self = 2; optional string Clear = 3;
          optional float float = 4; optional .Clash Clash = 5; optional False no = 6;
          optional shop.Order _order = 7; optional int32 __init__ = 8; repeated DESCRIPTOR list = 9;
          optional int32 _layout_ = 10; optional ByteSize size = 11; optional bytes _typing = 12;
          message False { optional int32 depth = 1; enum E { X = 0; } optional E e = 2; }
          enum ByteSize { BIG = 0; }
        }
    """,
    "shop.proto": "",
}

RIGHT = """
from datetime import UTC, datetime, timedelta
from typing import assert_type

import dynproto
from dynproto import json_format
from messages.class_ import my_clashes as clashes
from messages.common.money import Money
from messages.google.protobuf.timestamp import Timestamp
from messages.shop.order import STATUS_PAID, Order, Status


def total(order: Order | None, status: Status | None = None) -> int:
    return sum(item.price.cents for item in order.items) if order is not None else 0


order = Order(id=7, items=[Order.Item(price=Money(cents=3)), {"name": "tea"}], status="STATUS_OPEN")
order.items.add(name="cup").price.cents = 4
order.items.append({"price": {"cents": 5}})
assert total(order) == 12
order.status = STATUS_PAID
order.status = 1
assert order.status == Status.STATUS_PAID and Status.Name(order.status) == "STATUS_PAID"
order.speeds.extend([Order.FAST, "SLOW", Order.Speed.Value("FAST")])
order.tags = ["a"]
order.tags += ["b"]
assert order.tags == ["a", "b"]
order.counts["tea"] += 2
order.by_shelf[3].name = "jam"
order.weight = 2
order.placed = datetime(2020, 1, 1, tzinfo=UTC)
order.wait = timedelta(seconds=3)
order.notes["door"] = "blue"
order.extra.Pack(Timestamp(seconds=1))
assert isinstance(order.placed, Timestamp) and order.placed.ToDatetime().year == 2020
assert_type(order.id, int)
assert_type(order.token, bytes)
assert_type(order.by_shelf[3], Order.Item)
assert_type(order.items[0].price, Money)
assert assert_type(Order.FromString(order.SerializeToString()), Order) == order
assert json_format.Parse(json_format.MessageToJson(order), Order(card=None)) == order
assert isinstance(order, dynproto.DynamicMessage) and Order.ID_FIELD_NUMBER == 1
assert not order.HasField("card") and Order.DESCRIPTOR.full_name == "shop.Order"

clash = clashes.Clash(self=1, Clear="c", float=1.5, Clash={"self": 2}, _order=order, size="BIG")
clash.no.depth = clash.Clash.self + clash._order.id + clash.no.e
clash.Clear()
assert clashes.Clash(self=1, **{"from": "x"}).GetField("from") == "x"
assert clashes.None_(a=1).a == 1 and clashes.True_ == 0 and clashes.DESCRIPTOR_.real == 2
assert clashes.DESCRIPTOR_.keys()[1] == "keys" and clashes.x__name__ == 3
number = clashes._static(builtins=clashes.int(str="s")).builtins
number.Extensions[clashes.lambda_] = 3
"""

MISTAKES = [
    "Order(itmes=[])",
    'Order(id="7")',
    "Order(7)",
    "Order(items=[Money()])",
    'Order(status="STATUS_LOST")',
    "Order().itmes",
    "Order().itmes = []",
    'Order().id = "7"',
    "Order().card = 7",
    "Order().placed = 7",
    "Order().tags.append(7)",
    "Order().tags.add()",
    'Order().counts["a"] = "b"',
    "Order().counts[7]",
    'Order().items[0].price.cents = "7"',
    "Order().by_shelf[1].nmae",
    "Order().placed.ToDate()",
    "Order.Itme",
    "Status.STATUS_LOST",
    "Order.FromString(b'').card + 1",
    "clashes.Clash(slef=1)",
    "clashes.Clash().no.dpeth",
    "clashes.Clash(float='a')",
]
WRONG_HEAD = [
    "from messages.class_ import my_clashes as clashes",
    "from messages.common.money import Money",
    "from messages.shop.order import Order, Status",
]
