"""A sign of life on the terminal during long work."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Protocol, TypeVar

from dynproto.cli._output import Output, escape_controls

_Item = TypeVar("_Item")
_QUIET_SECONDS = 0.5
_REFRESH_SECONDS = 0.1


@contextmanager
def working(description: str, fraction_done: Callable[[], float] | None = None) -> Iterator[None]:
    """Show a bar on stderr, if that is a terminal, once the block has taken half a second.

    The block must not write to the terminal.
    """
    if not sys.stderr.isatty():
        yield
        return
    finished = threading.Event()
    painter = threading.Thread(
        target=_paint, args=(description, fraction_done, finished), daemon=True
    )
    painter.start()
    try:
        yield
    finally:
        finished.set()
        painter.join()


class _Source(Protocol):
    def fraction_read(self) -> float: ...


def with_progress(
    description: str, items: Iterator[_Item], source: _Source, out: Output
) -> Iterator[_Item]:
    """Yield results for `out`. On a terminal the bar ends with the first, which is sign enough."""
    with working(description, source.fraction_read):
        if not out.is_terminal:
            yield from items
        first = list(islice(items, 1))
    yield from first
    yield from items


def _paint(
    description: str, fraction_done: Callable[[], float] | None, finished: threading.Event
) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    from rich import console, progress  # noqa: PLC0415 - slower to import than most work takes

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    with bar:
        # Input that was read whole gives no measure of the work that remains.
        measure = fraction_done if fraction_done and 0 < fraction_done() < 1 else None
        task = bar.add_task(escape_controls(description), total=1 if measure else None)
        while not finished.wait(_REFRESH_SECONDS):
            bar.update(task, completed=measure() if measure else 0, refresh=True)
