"""Runs a function in other processes, so that whatever it does, the fuzzer lives.

They are forked where that can be done. Elsewhere they are started afresh, and sent the function.
"""

import faulthandler
import io
import multiprocessing
import os
import pickle
import runpy
import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from types import FunctionType
from typing import Any

from dynproto.fuzz._running.answers import Answer
from dynproto.fuzz._running.processes import Limits, crash, end_of, kill, watch

Judge = Callable[[bytes], Answer]


def _serve(judge: Judge | bytes, connection: Any, parents_end: Any, output_path: str) -> None:
    # In a group of its own, it and all that it starts can be killed, and Ctrl-C passes them by.
    if hasattr(os, "setsid"):
        os.setsid()
    else:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    if parents_end is not None:
        parents_end.close()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    output = open(output_path, "r+b", buffering=0)  # noqa: SIM115 - until the process ends
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)
    sys.stdout = sys.stderr = open(2, "w", 1, errors="replace", closefd=False)  # noqa: SIM115
    faulthandler.enable(2)
    answer: Judge = pickle.loads(judge) if isinstance(judge, bytes) else judge
    try:
        connection.send(None)
        while True:
            for data in connection.recv():
                if output.seek(0, os.SEEK_END):
                    output.seek(0)
                    output.truncate()
                connection.send(tuple(answer(data)))
    except (EOFError, BrokenPipeError):
        return  # The fuzzer has gone.


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """The command loads a script as a module that has its path for a name."""
        if isinstance(value, FunctionType | type) and str(value.__module__).endswith(".py"):
            return _from_script, (value.__module__, value.__qualname__)
        return NotImplemented


def _from_script(path: str, name: str) -> Any:
    first, *rest = name.split(".")
    return reduce(getattr, rest, _script(path)[first])


@cache
def _script(path: str) -> dict[str, Any]:
    return runpy.run_path(path, run_name=path)


def _sendable(judge: Judge) -> bytes:
    stream = io.BytesIO()
    try:
        _Pickler(stream).dump(judge)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        reason = "this system cannot fork, so a target must be at the top level of a module"
        raise TypeError(f"{reason}: {error}") from None
    return stream.getvalue()


class _Worker:
    def __init__(self, judge: Judge | bytes, limits: Limits) -> None:
        self._judge, self._limits = judge, limits
        self._output = tempfile.NamedTemporaryFile(buffering=0, delete=False)  # noqa: SIM115
        self._waiting: deque[bytes] = deque()
        self._process: Any = None

    def send(self, inputs: Sequence[bytes]) -> None:
        if self._process is not None and not self._process.is_alive():
            self._stop()
        if self._process is None:
            self._start()
        self._waiting = deque(inputs)
        self._connection.send(inputs)

    def _start(self) -> None:
        forks = not isinstance(self._judge, bytes)
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        self._connection, theirs = context.Pipe()
        arguments = (self._judge, theirs, self._connection if forks else None, self._output.name)
        process = context.Process(target=_serve, args=arguments)
        process.start()
        self._process = process
        theirs.close()
        try:
            # The time that it takes to start is no input's.
            self._connection.recv()
        except (EOFError, ConnectionError):
            raise ChildProcessError(
                f"the target did not start\n{end_of(self._output)}".strip()
            ) from None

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
        return bool(self._connection.poll(seconds)) or not self._process.is_alive()

    def _stop(self) -> int:
        process, self._process = self._process, None
        kill(process)
        process.join()
        self._connection.close()
        status: int = process.exitcode
        process.close()
        return status

    def close(self) -> None:
        if self._process is not None:
            self._stop()
        self._output.close()
        os.unlink(self._output.name)


class Workers:
    """Answers come in the order of the inputs, however many workers share them."""

    def __init__(self, judge: Judge, limits: Limits, count: int) -> None:
        given = judge if hasattr(os, "fork") else _sendable(judge)
        self._workers = [_Worker(given, limits) for _ in range(count)]

    def start(self, inputs: Sequence[bytes]) -> Iterator[Answer]:
        """Set them going. All the answers must be taken before the next call."""
        count = len(self._workers)
        for index, worker in enumerate(self._workers[: len(inputs)]):
            worker.send(inputs[index::count])
        return (self._workers[index % count].receive() for index in range(len(inputs)))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
