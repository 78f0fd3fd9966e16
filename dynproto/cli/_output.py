"""Where results and remarks go: a terminal, a pipe, or a file that is replaced on success."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, Literal

import click

from dynproto._support.files import replacing

FINDING = 1
TROUBLE = 2

# C0 and C1 controls other than the newline, and the marks that reorder or break a line.
_CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_LABEL_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def escape_controls(text: str) -> str:
    """Spell out the characters that a terminal would obey, as JSON and text format both do."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def colour_allowed() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def report(label: Literal["error", "warning", "note"], message: str) -> None:
    """Write a remark to stderr."""
    prefix = f"{label}:"
    if colour_allowed():
        prefix = click.style(prefix, fg=_LABEL_COLOURS[label], bold=True)
    click.echo(f"{prefix} {escape_controls(message)}", file=sys.stderr)


class Output:
    """A command's results. Text is UTF-8, and is escaped and coloured only for a terminal."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.is_terminal = stream.isatty()
        self.has_colour = self.is_terminal and colour_allowed()

    def write_text(self, text: str, colour: Callable[[str], str] | None = None) -> None:
        """Write text that may come from data. `colour` adds styles to the escaped text."""
        if self.is_terminal:
            text = escape_controls(text)
        if self.has_colour and colour is not None:
            text = colour(text)
        self.write_bytes(text.encode(errors="backslashreplace"))

    def write_bytes(self, data: bytes) -> None:
        # Unbuffered stdout (python -u) may take only a part.
        rest = memoryview(data)
        while rest:
            rest = rest[self.stream.write(rest) :]
        if self.is_terminal:
            self.stream.flush()


@contextmanager
def open_output(path: str | os.PathLike[str] | None = None) -> Iterator[Output]:
    """Write to stdout (None or "-"), or to a file that changes only if the block succeeds."""
    if path is None or path == "-":
        try:
            yield Output(sys.stdout.buffer)
        finally:
            sys.stdout.buffer.flush()
    else:
        with replacing(path) as stream:
            yield Output(stream)
