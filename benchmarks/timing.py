"""Times dynproto and a peer in turns, so that both meet the same machine."""

import gc
from collections.abc import Callable, Iterator
from functools import cache
from statistics import geometric_mean
from timeit import Timer
from typing import Any, NamedTuple

from benchmarks import libraries
from benchmarks.rows import HELPERS, Row
from benchmarks.workloads import Workload

_ROUNDS = 7
_SAMPLE_SECONDS = 0.01


class Result(NamedTuple):
    """`ratios` is how many times as fast as the peer dynproto is, by workload."""

    label: str
    peer: str
    ratios: dict[str, float]

    @property
    def mean(self) -> float:
        return geometric_mean(self.ratios.values())


def figure(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}" if ratio >= 1 else f"{ratio:.2f}"


def best_times(*runs: Callable[[int], float], rounds: int = _ROUNDS) -> list[float]:
    """Return the least seconds for one call of each. `run(count)` times that many calls."""
    counts = [_calibrate(run) for run in runs]
    samples = [
        [run(count) / count for run, count in zip(runs, counts, strict=True)] for _ in range(rounds)
    ]
    return [min(column) for column in zip(*samples, strict=True)]


def _calibrate(run: Callable[[int], float]) -> int:
    count = 1
    while run(count) < _SAMPLE_SECONDS:
        count *= 3
    return count


@cache
def _names(library: Callable[[Workload], dict[str, Any]], workload: Workload) -> dict[str, Any]:
    return {**library(workload), **HELPERS, "data": workload.data, "gc": gc}


def timer(row: Row, library: Any, workload: Workload) -> Callable[[int], float]:
    place = dict(zip(("holder", "field", "value"), workload.place, strict=True))
    names = dict(_names(library, workload))
    exec(row.setup.format(**place), names)
    # timeit would switch the collector off, which programs do not.
    return Timer(row.statement.format(**place), "gc.enable()", globals=names).timeit


def compare(rows: list[Row], workloads: list[Workload], suffix: str = "") -> Iterator[Result]:
    for row in rows if workloads else ():
        ratios = {}
        for workload in workloads:
            timers = [timer(row, library, workload) for library in (libraries.ours, row.peer)]
            our_time, their_time = best_times(*timers)
            ratios[workload.name] = their_time / our_time
        yield Result(row.label + suffix, row.peer_name, ratios)
