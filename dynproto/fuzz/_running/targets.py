"""The things that can be fuzzed on this machine: a Python function and a command."""

from __future__ import annotations

import errno
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event, get_ident
from typing import Any, Protocol

from dynproto.fuzz._running.answers import Answer, gist, last_part
from dynproto.fuzz._running.processes import Limits, crash, end_of, is_crash, kill, watch
from dynproto.fuzz._running.workers import Workers

_FILE = "{}"
_PYTHON_TRACEBACK = "Traceback (most recent call last):"


class Runner(Protocol):
    def start(self, inputs: Sequence[bytes]) -> Iterator[Answer]: ...


class TargetLostError(Exception):
    """The target cannot be run any more."""


def import_name(value: Any) -> str | None:
    """Return the MODULE:NAME or FILE.py:NAME by which the command finds a function or class."""
    module = sys.modules.get(getattr(value, "__module__", ""))
    name = getattr(value, "__qualname__", "<")
    if module is None or not name.replace(".", "").isidentifier():
        return None
    home = getattr(module, "__file__", None) if module.__name__ == "__main__" else module.__name__
    return home and f"{home}:{name}"


class Function:
    def __init__(self, function: Any, rejects: Iterable[type[BaseException]]) -> None:
        if not callable(function):
            kind = type(function).__name__
            raise TypeError(f"a target is a function, a fuzz.Command or a fuzz.Method, not {kind}")
        self._function = function
        self._rejects = tuple(rejects)

    def _arguments(self) -> list[str] | None:
        names = [import_name(each) for each in (self._function, *self._rejects)]
        flags = ["--function", *["--reject"] * len(self._rejects)]
        pairs = [(flag, name) for flag, name in zip(flags, names, strict=True) if name]
        return [part for pair in pairs for part in pair] if all(names) else None

    @contextmanager
    def _running(
        self, parse: Callable[[bytes], Any], limits: Limits, jobs: int
    ) -> Iterator[Runner]:
        with closing(Workers(partial(self._judge, parse), limits, jobs)) as workers:
            yield workers

    def _judge(self, parse: Callable[[bytes], Any], data: bytes) -> Answer:
        return self.answer(parse(data), data)

    def answer(self, message: Any, data: bytes) -> Answer:
        try:
            result = self._function(message)
        except self._rejects as error:
            return rejected(error, data)
        except BaseException as error:  # noqa: BLE001 - sys.exit in a library is a finding too
            return _raised(error, data)
        return returned(result, data)


def rejected(error: BaseException, data: bytes) -> Answer:
    return Answer("rejected", f"{type(error).__name__}: {gist(str(error), data)}")


def returned(result: object, data: bytes) -> Answer:
    if result is False:
        return Answer("rejected")
    return Answer("accepted", gist(result, data) if isinstance(result, str) else "")


def _raised(error: BaseException, data: bytes) -> Answer:
    details = last_part("".join(traceback.format_exception(error)))
    if isinstance(error, MemoryError):
        return Answer("memory", "out of memory", details)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    # Where the stack runs out is chance.
    is_placed = not isinstance(error, RecursionError)
    place = f" at {Path(frame.filename).name}:{frame.lineno}" if is_placed else ""
    words = gist(str(error), data) if is_placed else ""
    return Answer("exception", f"{type(error).__name__}{place}{words and ': '}{words}", details)


class Command:
    """A program to fuzz, as its arguments. No shell reads them.

    `{}` in an argument stands for the file that holds the input; without it, that is stdin. Exit
    status 0 accepts the input and any other rejects it, unless it is one of `failing_statuses`.
    Death by a signal, a sanitizer's report and a Python traceback are findings.
    """

    __module__ = "dynproto.fuzz"

    def __init__(
        self, arguments: Sequence[str | os.PathLike[str]], *, failing_statuses: Iterable[int] = ()
    ) -> None:
        if isinstance(arguments, str | bytes) or not arguments:
            raise TypeError("a Command takes a list: the program, then each argument")
        self.arguments = [os.fspath(each) for each in arguments]
        self.failing_statuses = sorted(failing_statuses)

    def _arguments(self) -> list[str]:
        statuses = [f"--failing-status={status}" for status in self.failing_statuses]
        return [*statuses, "--", *self.arguments]

    @contextmanager
    def _running(
        self, parse: Callable[[bytes], Any], limits: Limits, jobs: int
    ) -> Iterator[Runner]:
        if shutil.which(self.arguments[0]) is None:
            raise FileNotFoundError(errno.ENOENT, "no such program", self.arguments[0])
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            closing(_Launcher(self, Path(folder), limits, jobs)) as launcher,
        ):
            yield launcher

    def _answer(self, status: int, printed: str, data: bytes) -> Answer:
        if status == 0:
            return Answer("accepted")
        if is_crash(status, printed):
            return crash(status, printed, data)
        last_line = printed.strip().rpartition("\n")[2]
        cause = f"exit {status}: {gist(last_line, data)}".rstrip(": ")
        if _PYTHON_TRACEBACK in printed:
            return Answer("exception", cause, last_part(printed))
        is_failing = status in self.failing_statuses
        return Answer("status" if is_failing else "rejected", cause, last_part(printed))


class _Launcher:
    """A command is a process already, so threads are enough to wait for several."""

    def __init__(self, command: Command, folder: Path, limits: Limits, jobs: int) -> None:
        self._command, self._folder, self._limits = command, folder, limits
        self._threads = ThreadPoolExecutor(jobs)
        self._is_closed = Event()

    def start(self, inputs: Sequence[bytes]) -> Iterator[Answer]:
        return self._threads.map(self._answer, inputs)

    def close(self) -> None:
        self._is_closed.set()
        self._threads.shutdown(cancel_futures=True)

    def _answer(self, data: bytes) -> Answer:
        path, given = self._folder / f"{get_ident()}.binpb", self._command.arguments
        path.write_bytes(data)
        arguments = [each.replace(_FILE, str(path)) for each in given]
        with (
            open(path if arguments == given else os.devnull, "rb") as source,
            tempfile.TemporaryFile(dir=self._folder) as output,
        ):
            # In a group of its own, all that it starts can be killed, and Ctrl-C passes it by.
            process = subprocess.Popen(
                arguments,
                stdin=source,
                stdout=subprocess.DEVNULL,
                stderr=output,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            overrun = watch(process.pid, partial(self._is_over, process), self._limits)
            kill(process)
            status, printed = process.wait(), end_of(output).replace(str(path), _FILE)
        return overrun or self._command._answer(status, printed, data)

    def _is_over(self, process: subprocess.Popen[bytes], seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
        return process.returncode is not None or self._is_closed.is_set()
