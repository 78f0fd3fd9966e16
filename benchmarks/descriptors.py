"""From serialized descriptors to a first message, against upb; and how linking grows.

Usage: python -m benchmarks.descriptors
"""

import gc
import time
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from timeit import Timer

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

import dynproto
from benchmarks import workloads
from benchmarks.timing import best_times, figure


def ours(files: list[bytes], name: str) -> object:
    pool = dynproto.DescriptorPool()
    for file in files:
        pool.AddSerializedFile(file)
    return pool.message_class(name)()


def upb(files: list[bytes], name: str) -> object:
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.AddSerializedFile(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))()


def timed(job: Callable[[], object]) -> Callable[[int], float]:
    # A pool is a cycle, so the collector that frees it is part of the job.
    return Timer(job, gc.enable, timer=time.process_time).timeit


def loading() -> None:
    print("| Type | Files | Bytes | Microseconds | Times as fast as upb |\n|---|---|---|---|---|")
    schemas = {
        w.type: w.descriptor_set for w in (*workloads.canonical(), *workloads.not_canonical())
    }
    ratios = []
    for name, file_set in schemas.items():
        files = [
            f.SerializeToString()
            for f in descriptor_pb2.FileDescriptorSet.FromString(file_set).file
        ]
        jobs = [timed(partial(library, files, name)) for library in (ours, upb)]
        our_time, their_time = best_times(*jobs, rounds=25)
        ratios.append(their_time / our_time)
        size = sum(map(len, files))
        print(
            f"| {name} | {len(files)} | {size:,} | {our_time * 1e6:,.0f} | {figure(ratios[-1])} |"
        )
    print(f"| Geometric mean | | | | {figure(geometric_mean(ratios))} |")


def wide_oneof(count: int) -> list[bytes]:
    members = " ".join(f"int32 f{number} = {20_000 + number};" for number in range(count))
    pool = dynproto.load({"a.proto": f"message A {{ oneof o {{ {members} }} }}"})
    return [file.serialized_pb for file in pool.files]


def growth() -> None:
    jobs = [timed(partial(ours, wide_oneof(count), "A")) for count in (1_000, 10_000)]
    small, large = best_times(*jobs, rounds=3)
    print(
        f"\nA oneof of 10,000 takes {large * 1e3:.0f} ms, {large / small:.0f} times one of 1,000."
    )


if __name__ == "__main__":
    loading()
    growth()
