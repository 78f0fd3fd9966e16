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
from collections.abc import Callable, Generator, Sequence
from functools import cache, reduce
from itertools import cycle, islice
from time import monotonic
from types import FunctionType
from typing import Any

from dynproto.fuzz._running.answers import Answer
from dynproto.fuzz._running.functions import Function
from dynproto.fuzz._running.processes import Limits, Patience, crash, end_of, kill, watch

Judge = Callable[[bytes, bool], Answer]
_LONGEST_PAST = 1000


def _serve(
    judge: Judge | bytes, connection: Any, parents_end: Any, output_path: str, timeout: float
) -> None:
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
    answer_to: Judge = pickle.loads(judge) if isinstance(judge, bytes) else judge
    try:
        connection.send(None)
        while True:
            inputs, is_traced = connection.recv()
            for data in inputs:
                if output.seek(0, os.SEEK_END):
                    output.seek(0)
                    output.truncate()
                started = monotonic()
                answer = answer_to(data, is_traced)
                if monotonic() - started > timeout and not answer.is_finding:
                    connection.send(None)
                    answer = answer_to(data, False)._replace(trace=answer.trace)
                connection.send(answer)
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
    def __init__(self, judge: Judge | bytes, limits: Limits, patience: Patience) -> None:
        self._judge, self._limits, self._patience = judge, limits, patience
        # The latest inputs of its process, and what they were when each of some others failed.
        self._past: deque[bytes] = deque(maxlen=_LONGEST_PAST)
        self.before: dict[bytes, tuple[bytes, ...]] = {}
        self._is_traced = self._is_ready = False
        self._output = tempfile.NamedTemporaryFile(buffering=0, delete=False)  # noqa: SIM115
        self._waiting: deque[bytes] = deque()
        self._process: Any = None

    def send(self, inputs: Sequence[bytes], is_traced: bool) -> None:
        if self._process is not None and not self._process.is_alive():
            self._stop()
        if self._process is None:
            self._start()
        self._waiting, self._is_traced = deque(inputs), is_traced
        self._connection.send((inputs, is_traced))

    def _start(self) -> None:
        forks = not isinstance(self._judge, bytes)
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        self._connection, theirs = context.Pipe()
        arguments = (
            self._judge,
            theirs,
            self._connection if forks else None,
            self._output.name,
            self._limits.seconds,
        )
        process = context.Process(target=_serve, args=arguments)
        process.start()
        self._process = process
        self._past.clear()
        theirs.close()
        try:
            # The time that it takes to start is no input's.
            self._connection.recv()
        except (EOFError, ConnectionError):
            raise ChildProcessError(
                f"the target did not start\n{end_of(self._output)}".strip()
            ) from None

    def receive(self) -> Answer:
        data, patience, started = self._waiting.popleft(), self._patience, monotonic()
        is_cold = not self._past
        answer = self._listen(patience.seconds(is_cold=is_cold), data)
        if is_cold and self._process is not None:
            patience.start_up = max(patience.start_up or 0, monotonic() - started)
        if answer is None:
            answer = self._listen(self._limits.seconds, data)
        assert answer is not None
        if answer.is_finding:
            patience.has_seen_hang |= answer.kind == "hang"
            if self._is_traced:
                self.before[data] = tuple(self._past)
        self._past.append(data)
        if self._process is None and self._waiting:
            self.send(list(self._waiting), self._is_traced)
        return answer

    def _listen(self, seconds: float, data: bytes) -> Answer | None:
        """Return None if the worker says that it was late, and is trying once more."""
        answer = watch(self._process.pid, self._has_news, self._limits, seconds)
        if answer is None:
            try:
                if self._is_ready or self._connection.poll():
                    return self._connection.recv()  # type: ignore[no-any-return]
            except (EOFError, ConnectionError):
                self._process.join(self._limits.seconds)
        status = self._stop()
        return answer or crash(status, end_of(self._output), data)

    def _has_news(self, seconds: float) -> bool:
        """A child of the worker may hold its end of the pipe open after it has died."""
        self._is_ready = self._connection.poll(seconds)
        return self._is_ready or not self._process.is_alive()

    def end(self, *, if_busy: bool = False) -> None:
        if self._process is not None and (self._waiting or not if_busy):
            self._stop()

    def _stop(self) -> int:
        process, self._process = self._process, None
        kill(process)
        process.join()
        self._connection.close()
        status: int = process.exitcode
        process.close()
        return status

    def close(self) -> None:
        self.end()
        self._output.close()
        os.unlink(self._output.name)


class Workers:
    """Answers come in the order of the inputs, however many workers share them."""

    is_guided = True
    vocabularies = ()

    def __init__(self, function: Function, limits: Limits, count: int) -> None:
        self.replay_arguments = function.replay_arguments
        judge = function.judge if hasattr(os, "fork") else _sendable(function.judge)
        patience = Patience(limits.seconds)
        self._workers = [_Worker(judge, limits, patience) for _ in range(count)]

    def start(self, inputs: Sequence[bytes]) -> Generator[Answer]:
        """Set them going, with traces. Closing the result ends those that are not done."""
        count = len(self._workers)
        for index, worker in enumerate(self._workers):
            worker.before.clear()
            if index < len(inputs):
                worker.send(inputs[index::count], is_traced=True)
        return self._answers(len(inputs))

    def _answers(self, count: int) -> Generator[Answer]:
        try:
            for worker in islice(cycle(self._workers), count):
                yield worker.receive()
        finally:
            for worker in self._workers:
                worker.end(if_busy=True)

    def answer(self, data: bytes) -> Answer:
        self._workers[0].send([data], is_traced=False)
        return self._workers[0].receive()

    def before(self, data: bytes) -> tuple[bytes, ...]:
        """Return what its process had run before an input of the last batch that failed."""
        return next((each.before[data] for each in self._workers if data in each.before), ())

    def restart(self) -> None:
        for worker in self._workers:
            worker.end()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
