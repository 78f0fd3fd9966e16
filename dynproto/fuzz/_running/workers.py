"""Runs a function in forked processes, so that whatever it does, the fuzzer lives."""

import faulthandler
import multiprocessing
import os
import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import IO, Any

from dynproto.fuzz._running.answers import Answer
from dynproto.fuzz._running.processes import Limits, crash, end_of, kill_group, watch

# Takes an input, and the file that holds what has been printed for it.
Judge = Callable[[bytes, IO[bytes]], Answer]


def _serve(
    judge: Judge, connection: Connection, parents_end: Connection, output: IO[bytes]
) -> None:
    # In a group of its own, it and all that it starts can be killed, and Ctrl-C passes them by.
    os.setsid()
    parents_end.close()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)
    sys.stdout = sys.stderr = open(2, "w", 1, errors="replace", closefd=False)  # noqa: SIM115
    faulthandler.enable(2)
    try:
        while True:
            for data in connection.recv():
                if output.seek(0, os.SEEK_END):
                    output.seek(0)
                    output.truncate()
                connection.send(tuple(judge(data, output)))
    except (EOFError, BrokenPipeError):
        return  # The fuzzer has gone.


class _Worker:
    def __init__(self, judge: Judge, limits: Limits) -> None:
        self._judge, self._limits = judge, limits
        self._output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - see `close`
        self._waiting: deque[bytes] = deque()
        self._process: Any = None

    def send(self, inputs: Sequence[bytes]) -> None:
        if self._process is not None and not self._process.is_alive():
            self._stop()
        if self._process is None:
            context = multiprocessing.get_context("fork")
            self._connection, theirs = context.Pipe()
            arguments = (self._judge, theirs, self._connection, self._output)
            self._process = context.Process(target=_serve, args=arguments)
            self._process.start()
            theirs.close()
        self._waiting = deque(inputs)
        self._connection.send(inputs)

    def receive(self) -> Answer:
        data = self._waiting.popleft()
        answer = watch(self._process.pid, self._has_news, self._limits)
        if answer is None:
            try:
                if self._connection.poll():
                    return Answer(*self._connection.recv())
            except (EOFError, ConnectionError):
                self._process.join(self._limits.seconds)
        status = self._stop()
        answer = answer or crash(status, end_of(self._output), data)
        if self._waiting:
            self.send(list(self._waiting))
        return answer

    def _has_news(self, seconds: float) -> bool:
        """A child of the worker may hold its end of the pipe open after it has died."""
        return self._connection.poll(seconds) or not self._process.is_alive()

    def _stop(self) -> int:
        process, self._process = self._process, None
        kill_group(process.pid)
        process.kill()
        process.join()
        self._connection.close()
        status: int = process.exitcode
        process.close()
        return status

    def close(self) -> None:
        if self._process is not None:
            self._stop()
        self._output.close()


class Workers:
    """Answers come in the order of the inputs, however many workers share them."""

    def __init__(self, judge: Judge, limits: Limits, count: int) -> None:
        self._workers = [_Worker(judge, limits) for _ in range(count)]

    def start(self, inputs: Sequence[bytes]) -> Iterator[Answer]:
        """Set them going. All the answers must be taken before the next call."""
        count = len(self._workers)
        for index, worker in enumerate(self._workers[: len(inputs)]):
            worker.send(inputs[index::count])
        return (self._workers[index % count].receive() for index in range(len(inputs)))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
