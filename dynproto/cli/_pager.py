"""Output for a terminal, which goes through a pager once it outgrows the screen."""

import os
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress
from typing import IO, BinaryIO


def pager_command(terminal: BinaryIO) -> list[str] | None:
    """Return the user's pager, unless nobody could answer it or there is none."""
    chosen = os.environ.get("DYNPROTO_PAGER", os.environ.get("PAGER"))
    try:
        words = ["less"] if chosen is None else shlex.split(chosen)
        if chosen is None and os.tcgetpgrp(terminal.fileno()) != os.getpgrp():
            return None
    except (OSError, ValueError, AttributeError):
        return None
    is_usable = words and os.environ.get("TERM") != "dumb" and shutil.which(words[0])
    return words if is_usable else None


class Pager:
    """Writing raises BrokenPipeError once the user has quit."""

    def __init__(self, terminal: BinaryIO, command: list[str]) -> None:
        self._terminal, self._command = terminal, command
        self._columns, self._rows = shutil.get_terminal_size()
        self._held = b""
        self._process: subprocess.Popen[bytes] | None = None
        self._pipe: IO[bytes] | None = None

    def write(self, data: bytes) -> None:
        if self._pipe is None:
            self._held += data
            if (
                self._held.count(b"\n") < self._rows
                and len(self._held) < self._rows * self._columns * 4
            ):
                return
            # R passes colour; F and X leave short output on the screen.
            environment = {"LESS": "FRX", **os.environ}
            command = self._command + ["-R"] * (os.path.basename(self._command[0]) == "less")
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=self._terminal, env=environment
            )
            self._pipe, data, self._held = self._process.stdin, self._held, b""
        if self._pipe is not None:
            self._pipe.write(data)
            self._pipe.flush()

    def close(self) -> None:
        """Show what is held, or wait until the user leaves the pager."""
        if self._process is None or self._pipe is None:
            self._terminal.write(self._held)
            return
        # Ctrl-C is the pager's to handle, and it has the terminal until it ends.
        usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            with suppress(BrokenPipeError):
                self._pipe.close()
            self._process.wait()
        finally:
            signal.signal(signal.SIGINT, usual)
