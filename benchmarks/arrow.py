"""Records to Arrow and back, against ptars. Usage: python -m benchmarks.arrow [RECORDS]"""

import sys
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from timeit import Timer
from typing import Any, NamedTuple

import ptars
import pyarrow as pa

import dynproto
from benchmarks import libraries, workloads
from benchmarks.timing import best_times, figure
from dynproto import arrow, wire

SCHEMA = """
    syntax = "proto3";
    import "google/protobuf/timestamp.proto";
    enum Kind { VIEW = 0; CART = 1; PURCHASE = 2; }
    message Event {
      message Item { string sku = 1; int32 count = 2; double price = 3; }
      message Origin { string host = 1; int32 port = 2; }
      int64 id = 1; string user = 2; Kind kind = 3; google.protobuf.Timestamp at = 4;
      repeated Item items = 5; map<string, string> labels = 6; repeated int32 codes = 7;
      Origin origin = 8; double total = 9; bool is_new = 10; string page = 11; uint32 millis = 12;
    }
    message Reading {
      int64 id = 1; int32 sensor = 2; double x = 3; double y = 4; double z = 5; float heat = 6;
      uint32 flags = 7; sint64 drift = 8; fixed64 clock = 9; bool is_valid = 10; int32 zone = 11;
      float gain = 12;
    }
"""
_DISTINCT = 5000


class Case(NamedTuple):
    """The samples are repeated to make `count` records."""

    workload: workloads.Workload
    samples: list[bytes]
    count: int
    few_columns: list[str] | None


def _event(random: Random) -> dict[str, Any]:
    return {
        "id": random.getrandbits(40),
        "user": f"user-{random.getrandbits(24)}",
        "kind": random.randrange(3),
        "at": {"seconds": 1_900_000_000 + random.getrandbits(20), "nanos": random.getrandbits(29)},
        "items": [
            {"sku": f"sku-{random.getrandbits(16)}", "count": 1, "price": random.random()}
            for _ in range(random.randrange(4))
        ],
        "labels": {
            "region": "eu-west-1",
            "tier": random.choice(("free", "premium")),
            "app": "web-shop",
        },
        "codes": [random.getrandbits(9) for _ in range(random.randrange(5))],
        "origin": {"host": f"web-{random.randrange(99)}", "port": 8080},
        "total": random.random(),
        "is_new": random.random() < 0.5,
        "page": f"/shop/{random.getrandbits(20)}",
        "millis": random.getrandbits(11),
    }


def _reading(random: Random) -> dict[str, Any]:
    whole = ("id", "sensor", "flags", "drift", "clock", "zone")
    return (
        {name: random.getrandbits(random.choice((6, 13, 28))) for name in whole}
        | {name: random.random() for name in ("x", "y", "z", "heat", "gain")}
        | {"is_valid": True}
    )


def cases(count: int) -> Iterator[Case]:
    pool, random = dynproto.load({"benchmark.proto": SCHEMA}), Random(0)
    files = workloads.descriptor_set(*pool.files)
    for title, name, make, few in (
        ("Events", "Event", _event, ["id", "kind", "total"]),
        ("Flat numbers", "Reading", _reading, ["id", "x", "heat"]),
    ):
        cls = pool.message_class(name)
        samples = [cls(**make(random)).SerializeToString() for _ in range(_DISTINCT)]
        yield Case(workloads.Workload(title, files, name, b""), samples, count, few)
    for feed in [each for each in workloads.canonical() if "gtfs" in each.name][:1]:
        entities = libraries.ours(feed)["parse"](feed.data).entity
        workload = feed._replace(name="GTFS entities", type="transit_realtime.FeedEntity")
        yield Case(workload, [each.SerializeToString() for each in entities], count // 10, None)


def _ratio(slower: Callable[[], object], faster: Callable[[], object]) -> str:
    slow, fast = best_times(
        *(Timer(job, "import gc; gc.enable()").timeit for job in (slower, faster))
    )
    return figure(slow / fast)


def measure(case: Case, path: Path) -> list[str]:
    cls = libraries.ours(case.workload)["cls"]
    descriptor = libraries.google(case.workload)["cls"].DESCRIPTOR
    peer = ptars.HandlerPool([descriptor.file]).get_for_message(descriptor)
    payloads = list(islice(cycle(case.samples), case.count))
    path.write_bytes(b"".join(wire.encode_varint(len(each)) + each for each in payloads))
    column = pa.array(payloads, pa.binary())
    ours, theirs = arrow.decode(cls, column), peer.array_to_record_batch(column)

    def read(**options: Any) -> Callable[[], object]:
        return lambda: arrow.read(cls, path, **options).read_all()

    def peer_read() -> object:
        return peer.read_size_delimited_file(str(path))

    return [
        _ratio(peer_read, read()),
        _ratio(lambda: peer.array_to_record_batch(column), lambda: arrow.decode(cls, column)),
        _ratio(peer_read, read(columns=case.few_columns)) if case.few_columns else "",
        _ratio(lambda: peer.record_batch_to_array(theirs), lambda: arrow.encode(cls, ours)),
        _ratio(read(), read(threads=2)),
    ]


def main() -> None:
    jobs = ["File to Arrow", "Column to Arrow", "Three columns", "Arrow to bytes", "Two threads"]
    print("| Times as fast |", " | ".join(jobs), "|\n|---|" + "---:|" * len(jobs))
    with TemporaryDirectory() as folder:
        for case in cases(int(sys.argv[1]) if sys.argv[1:] else 1_000_000):
            size = sum(map(len, case.samples)) // len(case.samples)
            row = measure(case, Path(folder, "records"))
            print(f"| {case.workload.name}, {size} bytes |", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
