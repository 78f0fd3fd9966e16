"""A program as a target, in a new process for each input."""

from __future__ import annotations

import errno
import os
import re
import select
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Event
from time import monotonic
from typing import IO, NamedTuple

from dynproto.fuzz._guidance import afl
from dynproto.fuzz._guidance.words import program_content, strings_in, strings_in_code
from dynproto.fuzz._running.answers import Answer, TargetLostError, spoken
from dynproto.fuzz._running.processes import Limits, Patience, crash, end_of, is_crash, kill, watch

_FILE = "{}"
# The last frame of a Python traceback, and the exception that follows it.
_PYTHON_TRACEBACK = re.compile(
    r'(?s)Traceback \(most recent call last\):.*\n  File "([^"]*)", line (\d+)[^\n]*'
    r"(?:\n [^\n]*)*\n([\w.]+)(.*)"
)
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".rb", ".pl", ".lua", ".php")


class Command:
    """A program to fuzz, as its arguments. No shell reads them.

    `{}` in an argument stands for the file that holds the input; without it, that is stdin. Exit
    status 0 accepts the input and any other rejects it, unless it is one of `failing_statuses`.
    Death by a signal, a sanitizer's report and a Python traceback are findings.
    """

    def __init__(
        self, arguments: Sequence[str | os.PathLike[str]], *, failing_statuses: Iterable[int] = ()
    ) -> None:
        if isinstance(arguments, str | bytes) or not arguments:
            raise TypeError("a Command takes a list: the program, then each argument")
        self.arguments = [os.fspath(each) for each in arguments]
        self.failing_statuses = sorted(failing_statuses)


def _answer(command: Command, status: int, printed: str, data: bytes) -> Answer:
    if status == 0:
        return Answer("accepted")
    if is_crash(status, printed):
        return crash(status, printed, data)
    if raised := _PYTHON_TRACEBACK.search(printed):
        source = f"exit {status}: {raised[3]} at {Path(raised[1]).name}:{raised[2]}"
        return spoken("exception", source, raised[4], data, printed)
    last_line = printed.strip().rpartition("\n")[2]
    if status in command.failing_statuses:
        return spoken("status", f"exit {status}", last_line, data, printed)
    return spoken("rejected", f"exit {status}", last_line, data)


class _Bench(NamedTuple):
    """What one running program has to itself."""

    input_file: Path
    output_file: Path
    server: afl.ForkServer | None


class Launcher:
    """A command is a process already, so threads are enough to wait for several."""

    def __init__(self, command: Command, limits: Limits, jobs: int) -> None:
        first, *rest = command.arguments
        if (program := shutil.which(first)) is None:
            raise FileNotFoundError(errno.ENOENT, "no such program", first)
        self._command, self._limits, self._program = command, limits, program
        self._patience, self._is_closed = Patience(limits.seconds), Event()
        # Other files that it is given may be data or secrets, and are not read.
        contents = list(map(program_content, [program, *filter(_is_program, rest)]))
        self.vocabularies = [*map(strings_in, contents), *map(strings_in_code, contents)]
        self.vocabularies.append(strings_in(os.fsencode(" ".join(rest))))
        # What a wrapper does before it starts such a program would be done only once.
        self.is_guided = f"{afl.MARK}\0".encode() in contents[0] and hasattr(os, "posix_spawn")
        self._benches: SimpleQueue[_Bench] = SimpleQueue()
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            for job in range(jobs):
                (file := Path(folder, f"{job}.binpb")).touch()
                server = None
                if self.is_guided:
                    # One that only has the name in it is run like any other.
                    with suppress(ChildProcessError):
                        server = afl.ForkServer(program, self._arguments(str(file)), contents[0])
                        stack.callback(server.close)
                    self.is_guided = server is not None
                self._benches.put(_Bench(file, file.with_suffix(".log"), server))
            self._threads = ThreadPoolExecutor(jobs)
            self._held = stack.pop_all()

    def replay_arguments(self) -> list[str]:
        statuses = [f"--failing-status={status}" for status in self._command.failing_statuses]
        return [*statuses, "--", *self._command.arguments]

    def start(self, inputs: Sequence[bytes]) -> Generator[Answer]:
        return self._threads.map(self.answer, inputs)  # type: ignore[return-value]

    def answer(self, data: bytes) -> Answer:
        bench = self._benches.get()
        try:
            started = monotonic()
            answer = self._launch(data, bench, self._patience.seconds(is_cold=False))
            if not answer.is_finding and monotonic() - started > self._limits.seconds:
                answer = self._launch(data, bench, self._limits.seconds)
        finally:
            self._benches.put(bench)
        self._patience.has_seen_hang |= answer.kind == "hang"
        return answer

    def close(self) -> None:
        self._is_closed.set()
        self._threads.shutdown(cancel_futures=True)
        self._held.close()

    def _arguments(self, path: str) -> list[str]:
        return [each.replace(_FILE, path) for each in self._command.arguments]

    def _launch(self, data: bytes, bench: _Bench, seconds: float) -> Answer:
        def watched(pid: int, has_ended: Callable[[float], bool]) -> Answer | None:
            is_closed = self._is_closed.is_set
            return watch(pid, lambda wait: has_ended(wait) or is_closed(), self._limits, seconds)

        def judged(ending: Answer | int, output: IO[bytes]) -> Answer:
            if isinstance(ending, Answer):
                return ending
            printed = end_of(output).replace(path, _FILE) if ending else ""
            return _answer(self._command, ending, printed, data)

        # Some file systems write a file to disk at once if it has been cut short to be filled anew.
        for file in bench[:2]:
            with suppress(OSError):
                os.unlink(file)
        bench.input_file.write_bytes(data)
        arguments = self._arguments(path := str(bench.input_file))
        reads_stdin = arguments == self._command.arguments
        if (server := bench.server) is not None:
            try:
                ending = server.run(data if reads_stdin else b"", watched)
            except ChildProcessError as error:
                raise TargetLostError(str(error)) from None
            return judged(ending, server.output)._replace(trace=server.trace())
        with (
            open(path if reads_stdin else os.devnull, "rb", 0) as source,
            open(bench.output_file, "w+b", 0) as output,
        ):
            # In a group of its own, all that it starts can be killed, and Ctrl-C passes it by.
            process = subprocess.Popen(
                arguments,
                executable=self._program,
                stdin=source,
                stdout=subprocess.DEVNULL,
                stderr=output,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            with _waiter(process) as has_ended:
                overrun = watched(process.pid, has_ended)
            kill(process)
            status = process.wait()
            return judged(overrun or status, output)


@contextmanager
def _waiter(process: subprocess.Popen[bytes]) -> Iterator[Callable[[float], bool]]:
    """`wait` with a timeout sleeps and looks again, which takes as long as a quick program."""
    try:
        handle = os.pidfd_open(process.pid)
    except (AttributeError, OSError):
        handle = None
    if handle is None:
        yield partial(_has_ended, process)
        return
    try:
        ending = select.poll()
        ending.register(handle)
        yield lambda seconds: bool(ending.poll(seconds * 1000))
    finally:
        os.close(handle)


def _has_ended(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and (path.endswith(_SCRIPTS) or os.access(path, os.X_OK))
