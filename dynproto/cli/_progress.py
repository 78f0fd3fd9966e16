"""A sign of life on the terminal during long work."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dynproto.cli._output import escape_controls

_QUIET_SECONDS = 0.5
_REFRESH_SECONDS = 0.1


@contextmanager
def working(
    description: str, fraction_done: Callable[[], float] | None = None, *, shown: bool = True
) -> Iterator[None]:
    """Show a bar on stderr, if that is a terminal, once the block has taken half a second.

    The block must not write to the terminal.
    """
    if not (shown and sys.stderr.isatty()):
        yield
        return
    finished = threading.Event()
    painter = threading.Thread(target=_paint, args=(description, fraction_done, finished))
    painter.start()
    try:
        yield
    finally:
        finished.set()
        painter.join()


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
        task = bar.add_task(escape_controls(description), total=1 if fraction_done else None)
        while not finished.wait(_REFRESH_SECONDS):
            bar.update(task, completed=fraction_done() if fraction_done else 0, refresh=True)
