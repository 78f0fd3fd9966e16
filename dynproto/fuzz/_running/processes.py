"""Watching a process that may hang, swell or die."""

import os
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import IO, Any, NamedTuple

from dynproto.fuzz._running.answers import Answer, last_part, spoken

SECONDS_AN_INPUT = 5
MEMORY_MIB = 2048
_MOST_EXTRA_SECONDS = 25
_LOOK_EVERY = 0.02
_OUTPUT_READ = 1 << 16
_SANITIZER = re.compile(r"(?m)^SUMMARY: (\w+Sanitizer: .*)")
_PYTHON_FRAME = re.compile(r'(?ms)^Current thread .*?File "([^"]*)", line (\d+)')
_FAULTS = [
    each for each in signal.Signals if each.name in ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE")
]
# From here on, an exit status is the code of an exception that nothing handled.
_WINDOWS_FAULT = 0xC0000000
_FATAL_HEADING = "Fatal Python error"


class Limits(NamedTuple):
    """For one input: seconds, and MiB of resident memory."""

    seconds: float
    memory: int = MEMORY_MIB

    def options(self) -> list[str]:
        """Return the command's options for those that are not the usual ones."""
        timeout = [f"--timeout={self.seconds}"] if self.seconds != SECONDS_AN_INPUT else []
        return timeout + ([f"--memory-limit={self.memory}"] if self.memory != MEMORY_MIB else [])


class Patience:
    """How long to wait. A call may be slow just once, as when it loads a model.

    So a late call is let finish and is timed again, until the target is seen really to hang.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self.longest = timeout + min(9 * timeout, _MOST_EXTRA_SECONDS)
        self.has_seen_hang = False
        # The seconds that the first call in a process has been seen to take.
        self.start_up: float | None = None

    def seconds(self, *, is_cold: bool) -> float:
        if not self.has_seen_hang or (is_cold and self.start_up is None):
            return self.longest
        return self._timeout + (2 * (self.start_up or 0) if is_cold else 0)


def watch(
    pid: int, is_done: Callable[[float], bool], limits: Limits, seconds: float
) -> Answer | None:
    """Wait on `is_done(seconds)`. Return what went wrong if a limit is passed first."""
    deadline = monotonic() + seconds
    while not is_done(_LOOK_EVERY):
        if _resident_size(pid) > limits.memory << 20:
            return Answer("memory", "out of memory", details=f"It took over {limits.memory} MiB.")
        if monotonic() > deadline:
            return Answer("hang", "hang", details=f"It gave no answer in {limits.seconds:g} s.")
    return None


def _resident_size(pid: int) -> int:
    """Only Linux tells. Capping the address space instead would stop any sanitized program."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except (OSError, AttributeError):
        return 0


def kill(process: Any) -> None:
    """End a process that leads a group, and that group. Windows has neither groups nor SIGKILL."""
    if not hasattr(signal, "SIGKILL"):
        process.terminate()
        return
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def end_of(output: IO[bytes]) -> str:
    size = output.seek(0, os.SEEK_END)
    output.seek(max(0, size - _OUTPUT_READ))
    return output.read().decode(errors="replace")


def is_crash(status: int, output: str) -> bool:
    """A shell reports a child's signal as 128 and more, and a sanitizer exits with 1."""
    is_death = status < 0 or status - 128 in _FAULTS or status >= _WINDOWS_FAULT
    return is_death or (status != 0 and _SANITIZER.search(output) is not None)


def crash(status: int, output: str, data: bytes) -> Answer:
    """Name a death by the best that its last output offers."""
    if report := _SANITIZER.search(output):
        return Answer("crash", report[1], details=last_part(output))
    number = -status if status < 0 else status - 128
    cause = signal.Signals(number).name if number in set(signal.Signals) else f"exit {status}"
    if status >= _WINDOWS_FAULT:
        cause = f"exception {status:#010x}"
    if frame := _PYTHON_FRAME.search(output):
        cause += f" at {Path(frame[1]).name}:{frame[2]}"
    # Only an abort has last words of its own.
    lines = output.partition(_FATAL_HEADING)[0].strip().splitlines()
    last_words = lines[-1] if number == signal.SIGABRT and lines else ""
    return spoken("crash", cause, last_words, data, output)
