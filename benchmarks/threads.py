"""Two threads over one, on separate messages: `python -m benchmarks.threads`."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import Any

import dynproto
from dynproto import json_format, text_format

SOURCE = """
    syntax = "proto3";
    message Item { string name = 1; int64 count = 2; repeated string tags = 3; double price = 4; }
    message Order { repeated Item items = 1; }
"""
Order = dynproto.load({"order.proto": SOURCE}).message_class("Order")


def build(count: int) -> Any:
    order = Order()
    for number in range(count):
        item = order.items.add()
        item.name, item.count, item.price = f"item {number}", number, number / 8
        item.tags.append("new")
    return order


def jobs(count: int) -> dict[str, Callable[[], object]]:
    """Each thread calls this for itself, so only the class is shared."""
    data = build(count).SerializeToString()
    json = json_format.MessageToJson(Order.FromString(data))
    text = text_format.MessageToString(Order.FromString(data))
    return {
        "Parse": lambda: Order.FromString(data),
        "Parse, read every field": lambda: [
            (item.name, item.count, item.price, list(item.tags))
            for item in Order.FromString(data).items
        ],
        "Build field by field, serialize": lambda: build(count).SerializeToString(),
        "Bytes to JSON": lambda: json_format.MessageToJson(Order.FromString(data)),
        "JSON to bytes": lambda: json_format.Parse(json, Order()).SerializeToString(),
        "Bytes to text": lambda: text_format.MessageToString(Order.FromString(data)),
        "Text to bytes": lambda: text_format.Parse(text, Order()).SerializeToString(),
    }


def rate(name: str, count: int, threads: int) -> float:
    def work(_: int) -> float:
        job, calls = jobs(count)[name], 0
        start = perf_counter()
        while (spent := perf_counter() - start) < 0.2:
            job()
            calls += 1
        return calls / spent

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(work, range(threads)))


def main() -> None:
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    print(f"| Two threads over one, {'with' if has_gil else 'without'} the GIL | 120 B | 350 KB |")
    print("|---|---|---|")
    for name in jobs(1):
        gains = []
        for count in (4, 12_000):
            rounds = [(rate(name, count, 1), rate(name, count, 2)) for _ in range(5)]
            gains.append(max(two for _, two in rounds) / max(one for one, _ in rounds))
        print(f"| {name} | {gains[0]:.2f} | {gains[1]:.2f} |")


if __name__ == "__main__":
    main()
