"""A program built for AFL++. It forks for each input, and counts branches in shared memory."""

import ctypes
import os
import re
import select
import signal
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from sys import byteorder
from typing import TypeAlias

from dynproto.fuzz._guidance.traces import Trace, feature
from dynproto.fuzz._running.answers import Answer

# It is given a process, and a function that waits some seconds for that to end.
Watch: TypeAlias = Callable[[int, Callable[[float], bool]], Answer | None]

# Such a program looks for this variable, so the name is among its bytes.
MARK = "__AFL_SHM_ID"
# It has these among them if it wants to be told that they are understood.
_MODES = {
    b"##SIG_AFL_PERSISTENT##": "__AFL_PERSISTENT",
    b"##SIG_AFL_DEFER_FORKSRV##": "__AFL_DEFER_FORKSRV",
}
_ORDERS_AT, _NEWS_AT = 198, 199
_USUAL_SIZE, _ROOM = 1 << 16, 1 << 23
# Its greeting since AFL++ 4.20, and before that the flags which say that it tells its size.
_GREETING, _OLD_SIZE_FLAGS = 0x41464C01, 0xC0000001
_HAS_SIZE, _HAS_DICTIONARY = 0x1, 0x800
_PRIVATE, _CREATE, _REMOVE = 0, 0o1600, 0
_HIT = re.compile(rb"[^\0]")
_STARTING_SECONDS = 30


class ForkServer:
    """Runs one input at a time. It raises ChildProcessError if the program does not serve.

    `content` is that of the program. What it writes to stderr is in `output`.
    """

    def __init__(self, program: str, arguments: Sequence[str], content: bytes) -> None:
        self._was_killed = False
        with ExitStack() as stack:
            self._source = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            self.output = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            environment = os.environ | {MARK: self._share(stack), "AFL_MAP_SIZE": str(_ROOM)}
            environment |= {name: "1" for sign, name in _MODES.items() if sign in content}
            (their_orders, self._orders), (self._news, their_news) = os.pipe(), os.pipe()
            stack.callback(os.close, self._orders)
            stack.callback(os.close, self._news)
            given = {0: self._source.fileno(), 2: self.output.fileno()}
            given |= {_ORDERS_AT: their_orders, _NEWS_AT: their_news}
            actions = [(os.POSIX_SPAWN_DUP2, ours, theirs) for theirs, ours in given.items()]
            try:
                # In a group of its own, all that it starts can be killed.
                pid = os.posix_spawn(
                    program,
                    list(arguments),
                    environment,
                    file_actions=[*actions, (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)],
                    setpgroup=0,
                    setsigdef=[signal.SIGPIPE],
                )
            finally:
                os.close(their_orders)
                os.close(their_news)
            stack.callback(_end_group, pid)
            self._readiness = select.poll()
            self._readiness.register(self._news)
            self._size = min(self._greet(), _ROOM)
            self.close = stack.pop_all().close

    def _share(self, stack: ExitStack) -> str:
        libc = ctypes.CDLL(None, use_errno=True)
        libc.shmat.restype = ctypes.c_ssize_t
        number = libc.shmget(_PRIVATE, ctypes.c_size_t(_ROOM), _CREATE)
        stack.callback(libc.shmctl, number, _REMOVE, None)
        self._address = libc.shmat(number, None, 0)
        if self._address == -1:
            reason = os.strerror(code := ctypes.get_errno())
            raise OSError(code, f"no memory can be shared with the program: {reason}")
        stack.callback(libc.shmdt, ctypes.c_void_p(self._address))
        return str(number)

    def _greet(self) -> int:
        """Return how many counters it has."""
        if (first := self._hear()) != _GREETING:
            has_size = first & _OLD_SIZE_FLAGS == _OLD_SIZE_FLAGS
            return ((first & 0xFFFFFF) >> 1) + 1 if has_size else _USUAL_SIZE
        self._say(first ^ 0xFFFFFFFF)
        options = self._hear()
        size = self._hear() if options & _HAS_SIZE else _USUAL_SIZE
        for _ in range(self._hear() if options & _HAS_DICTIONARY else 0):
            self._hear(1)
        self._hear()
        return size

    def _hear(self, size: int = 4) -> int:
        if not self._has_news(_STARTING_SECONDS) or len(word := os.read(self._news, size)) < size:
            raise ChildProcessError("the program's fork server does not answer")
        return int.from_bytes(word, byteorder)

    def _has_news(self, seconds: float) -> bool:
        return bool(self._readiness.poll(seconds * 1000))

    def _say(self, number: int) -> None:
        with suppress(BrokenPipeError):
            os.write(self._orders, number.to_bytes(4, byteorder))

    def run(self, data: bytes, watch: Watch) -> Answer | int:
        """Return the exit status, or the limit that `watch` has seen it pass."""
        for file, content in ((self._source, data), (self.output, b"")):
            os.pwrite(file.fileno(), content, 0)
            file.truncate(len(content))
            file.seek(0)
        ctypes.memset(self._address, 0, self._size)
        self._say(self._was_killed)
        pid = self._hear()
        if (overrun := watch(pid, self._has_news)) is not None or not self._has_news(0):
            _kill(pid)
        status = self._hear()
        # One that loops over inputs stops after each. A new process keeps them apart.
        self._was_killed = os.WIFSTOPPED(status)
        if self._was_killed:
            _kill(pid)
        return overrun or (0 if self._was_killed else os.waitstatus_to_exitcode(status))

    def trace(self) -> Trace:
        counts = ctypes.string_at(self._address, self._size)
        return Trace(frozenset(feature(hit.start(), hit[0][0]) for hit in _HIT.finditer(counts)))


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def _end_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
