"""Data sets of many files, features and `Decoder`. Usage: python -m benchmarks.datasets [SHARDS]"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from timeit import Timer
from typing import Any

import pyarrow as pa
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from tfrecord import TFRecordWriter, example_pb2, tfrecord_loader

import dynproto
from benchmarks.arrow import SCHEMA, cases
from benchmarks.timing import best_times, figure
from dynproto import arrow, records, wire

_SHARD_BYTES = 200_000
_ROUNDS = 5
_VERSIONS = 10
Row = tuple[str, str]


def _times(*jobs: Callable[[], object]) -> list[float]:
    timers = (Timer(job, "import gc; gc.enable()").timeit for job in jobs)
    return best_times(*timers, rounds=_ROUNDS)


def _count(data: arrow.Dataset) -> int:
    return sum(map(len, data.to_batches()))


def shards(event: Any, samples: list[bytes], count: int, folder: Path) -> Iterator[Row]:
    each = _SHARD_BYTES * len(samples) // sum(map(len, samples))
    records.write(folder / "shard", islice(cycle(samples), each))
    shard = (folder / "shard").read_bytes()
    (folder / "shards").mkdir()
    for number in range(count):
        (folder / "shards" / f"{number:05}").write_bytes(shard)
    (folder / "whole").write_bytes(shard * count)

    def scan(name: str, threads: int = 1) -> Callable[[], int]:
        return lambda: _count(arrow.scan(event, folder / name, threads=threads))

    many, one, threaded = _times(scan("shards"), scan("whole"), scan("shards", 2))
    yield f"{count:,} shards of 200 KB, times as long as one file", figure(many / one)
    yield "Two threads on them, times as fast as one", figure(many / threaded)
    parts = arrow.scan(event, folder / "shards").split(len(shard) * count // 8)
    spawn = get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as single, ProcessPoolExecutor(2, spawn) as double:
        jobs = (lambda pool=pool: sum(pool.map(_count, parts)) for pool in (single, double))
        slow, fast = _times(*jobs)
    yield "Two processes on their `split`, times as fast as one", figure(slow / fast)


def features(count: int, folder: Path) -> Iterator[Row]:
    random, path = Random(0), str(folder / "examples")
    writer = TFRecordWriter(path)
    for _ in range(count):
        writer.write(
            {
                "id": (random.getrandbits(40), "int"),
                "label": (random.randrange(10), "int"),
                "tokens": ([random.getrandbits(14) for _ in range(8)], "int"),
                "weight": (random.random(), "float"),
                "embedding": ([random.random() for _ in range(16)], "float"),
                "user": (b"user-%d" % random.getrandbits(24), "byte"),
            }
        )
    writer.close()
    example = dynproto.load(example_pb2).message_class(example_pb2.Example.DESCRIPTOR.full_name)

    def peer() -> object:
        rows = list(tfrecord_loader(path, None))
        return {name: [row[name] for row in rows] for name in rows[0]}

    def ours(threads: int) -> Callable[[], object]:
        return lambda: arrow.scan(example, path, features=True, threads=threads).to_table()

    slow, fast, threaded = _times(peer, ours(1), ours(2))
    yield "Six feature columns, times as fast as `tfrecord`", figure(slow / fast)
    yield "The same in two threads", figure(slow / threaded)


def decoding(event: Any, samples: list[bytes], count: int) -> Iterator[Row]:
    decoder, one = arrow.Decoder(event), pa.array(samples[:1])
    narrow = arrow.Decoder(event, columns=["id", "kind", "total"])
    calls = _times(lambda: decoder(one), lambda: narrow(one))
    for title, call in zip(("all columns", "three columns"), calls, strict=True):
        yield f"`Decoder` on one event, {title}, µs a call", figure(call * 1e6)
    client = SchemaRegistryClient.new_client({"url": "mock://"})
    headers = []
    for version in range(_VERSIONS):
        source = SCHEMA.replace(
            "int64 id = 1; string", f"int32 v = {20 + version}; int64 id = 1; string"
        )
        number = client.register_schema("events", Schema(source, "PROTOBUF"))
        headers.append(wire.encode_confluent_header(number, [0]))
    plain = list(islice(cycle(samples), count))
    values = pa.array([header + each for header, each in zip(cycle(headers), plain)])
    column, versioned = pa.array(plain), arrow.Decoder(event, registry=client)
    slow, fast = _times(lambda: versioned(values), lambda: decoder(column))
    yield f"Values of {_VERSIONS} versions, times as long as plain ones", figure(slow / fast)


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    event = dynproto.load({"benchmark.proto": SCHEMA}).message_class("Event")
    samples = next(cases(0)).samples
    print("| Job | Figure |\n|---|---:|")
    with TemporaryDirectory() as name:
        for rows in (
            shards(event, samples, count, Path(name)),
            features(50 * count, Path(name)),
            decoding(event, samples, 200 * count),
        ):
            for row in rows:
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
