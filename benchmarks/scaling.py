"""What ten times the input costs, in time and in memory."""

import tracemalloc
from collections.abc import Callable, Iterator

from benchmarks import libraries, rows, workloads
from benchmarks.timing import best_times, timer

_ROWS = [
    row
    for row in (*rows.BINARY, *rows.FORMATS)
    if row.peer is libraries.google and not row.label.endswith(" a field")
]


def _peak(run: Callable[[int], float]) -> int:
    tracemalloc.start()
    try:
        run(1)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def growth() -> Iterator[tuple[str, float, float]]:
    """A descriptor set that is repeated is still one, with more files."""
    base = next(each for each in workloads.canonical() if each.name == "descriptor set")
    sizes = [base._replace(data=base.data * copies) for copies in (5, 50)]
    for row in _ROWS:
        timers = [timer(row, libraries.ours, workload) for workload in sizes]
        (short, long), (small, large) = best_times(*timers), map(_peak, timers)
        yield row.label, long / short, large / small
