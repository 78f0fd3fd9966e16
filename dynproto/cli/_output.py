"""Where results and remarks go: a terminal, a pipe, or a file that is replaced on success."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO, Literal, TextIO

import click

from dynproto._support.compressions import compression_by_name, compressor
from dynproto._support.files import replacing
from dynproto.cli._pager import Pager, pager_command

FINDING = 1
TROUBLE = 2

# C0 and C1 controls other than the newline, and the marks that reorder or break a line.
_CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_LABEL_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
# Remarks wait here while a pager may have the screen.
_paged: list[list[str]] = []


def escape_controls(text: str) -> str:
    """Spell out the characters that a terminal would obey, as JSON and text format both do."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def colour_allowed() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def report(label: Literal["error", "warning", "note"], message: str) -> None:
    """Write a remark to stderr. That it cannot be written changes no result."""
    prefix = f"{label}:"
    if colour_allowed():
        prefix = click.style(prefix, fg=_LABEL_COLOURS[label], bold=True)
    remark = f"{prefix} {escape_controls(message)}"
    if _paged:
        _paged[-1].append(remark)
    else:
        _remark(remark)


def _remark(text: str) -> None:
    try:
        click.echo(text, file=sys.stderr)
    except OSError:
        abandon(sys.stderr)


def abandon(stream: TextIO | None) -> None:
    """Python flushes stdout and stderr at exit, and would fail on them again."""
    if stream is not None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Output:
    """A command's results. Text is UTF-8, and is escaped and coloured only for a terminal."""

    def __init__(self, stream: BinaryIO, pager: Pager | None = None, packer: Any = None) -> None:
        self.stream = stream
        self.is_terminal = stream.isatty()
        self.has_colour = self.is_terminal and colour_allowed()
        self._pager, self._packer = pager, packer

    def write_text(self, text: str, colour: Callable[[str], str] | None = None) -> None:
        """Write text that may come from data. `colour` adds styles to the escaped text."""
        if self.is_terminal:
            text = escape_controls(text)
        if self.has_colour and colour is not None:
            text = colour(text)
        self.write_bytes(text.encode(errors="backslashreplace"))

    def write_bytes(self, data: bytes) -> None:
        if self._pager is not None:
            self._pager.write(data)
            return
        if self._packer is not None:
            data = self._packer.compress(data)
        # Unbuffered stdout (python -u) may take only a part.
        rest = memoryview(data)
        while rest:
            rest = rest[self.stream.write(rest) :]
        if self.is_terminal:
            self.stream.flush()

    def write(self, data: bytes) -> None:
        """Be a stream for a records.Writer. What it gives a terminal is text."""
        if self.is_terminal:
            self.write_text(data.decode(errors="backslashreplace"))
        else:
            self.write_bytes(data)


@contextmanager
def open_output(
    path: str | os.PathLike[str] | None = None, *, paged: bool = False, as_is: bool = False
) -> Iterator[Output]:
    """Write to stdout (None or "-"), or to a file that changes only if the block succeeds.

    With `paged`, a terminal gets a pager for more than a screenful. A file is compressed as its
    name says, unless `as_is`.
    """
    if path is not None and path != "-":
        compression = None if as_is else compression_by_name(os.fspath(path))
        packer = compressor(compression) if compression else None
        with replacing(path) as file:
            yield Output(file, packer=packer)
            if packer is not None:
                file.write(packer.flush())
        return
    if sys.stdout is None:
        raise click.ClickException("stdout is closed; give -o FILE")
    stream = sys.stdout.buffer
    command = pager_command(stream) if paged and stream.isatty() else None
    with ExitStack() as stack:
        stack.callback(stream.flush)
        yield Output(stream, stack.enter_context(_paging(stream, command)) if command else None)


@contextmanager
def _paging(terminal: BinaryIO, command: list[str]) -> Iterator[Pager]:
    pager = Pager(terminal, command)
    _paged.append([])
    try:
        yield pager
    except BrokenPipeError:
        raise click.exceptions.Exit from None  # The user has seen enough.
    finally:
        pager.close()
        terminal.flush()
        for remark in _paged.pop():
            _remark(remark)
