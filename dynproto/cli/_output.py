"""Where results and remarks go: a terminal, a pipe, or a file that is replaced on success."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto
from typing import Any, BinaryIO, Literal, TextIO

import click

from dynproto._support.compressions import compression_by_name, compressor, form_suffix
from dynproto._support.files import destination_of, replacing, shown_url
from dynproto.cli._pager import Pager, pager_command
from dynproto.records import File, framing_by_name

FINDING = 1
TROUBLE = 2

# C0 and C1 controls other than the newline, and the marks that reorder or break a line.
_CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_NEEDS_QUOTES = re.compile(r'\A"|[\t\r\n]')
_LABEL_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
# Remarks wait here while a pager may have the screen.
_paged: list[list[str]] = []
_INPUTS = "dynproto.inputs"
# What other extensions promise, beside those that `records` knows.
_PROMISES = {
    **dict.fromkeys((".binpb", ".onnx", ".desc", ".protoset"), "binary"),
    **dict.fromkeys((".arrow", ".feather", ".arrows"), "arrow"),
    **{f".{name}": name for name in ("parquet", "proto", "tsv", "csv", "xml", "toml", "html")},
    **{f".{name}": name for name in ("avro", "orc", "xlsx", "zip", "tar", "lz4", "br", "snappy")},
}
# These are used for text format too, but never for JSON or a report.
_LOOSELY_BINARY = (".pb", ".bin")
_BINARY_FORMS = ("binary", "tfrecord", "mcap")


class Audience(Enum):
    """Whom a result is for, which decides how sure the reading must be."""

    # Sees the remarks, so a guess will do.
    PERSON = auto()
    # Reads a pipe, and no remarks: no type that ties with another, and no doubt of the framing.
    PROGRAM = auto()
    # Keeps the result or its verdict: a sure type and framing, and a schema that loaded whole.
    KEEPER = auto()


def audience_of(path: str | None, *, is_for_programs: bool) -> Audience:
    """Judge by where the output goes. `is_for_programs` tells who is behind a pipe."""
    if path not in (None, "-") or sys.stdout is None:
        return Audience.KEEPER
    with suppress(OSError):
        if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
            return Audience.KEEPER
    return Audience.PROGRAM if is_for_programs and not sys.stdout.isatty() else Audience.PERSON


def promised_form(path: str | None) -> str | None:
    """Return the form that a file's name promises, if any."""
    return framing_by_name(path or "") or _PROMISES.get(form_suffix(path or ""))


def check_name(path: str | None, *forms: str) -> None:
    """Refuse to write under a name that promises none of the forms that the output has."""
    promised = promised_form(path)
    if form_suffix(path or "") in _LOOSELY_BINARY and not {*forms} & {"text", *_BINARY_FORMS}:
        promised = "binary"
    if promised is not None and promised not in forms:
        raise click.UsageError(
            f"The name {path} promises {promised}, but the output is {forms[0]}; rename it."
        )


def note_input(file: File | str | int) -> None:
    """Keep `open_output` from replacing a file that the command reads."""
    if context := click.get_current_context(silent=True):
        with suppress(OSError, ValueError):  # A source need not be a file.
            place = (file.filesystem, file.path) if isinstance(file, File) else (None, file)
            context.meta.setdefault(_INPUTS, set()).add(_identity(*place))


def _identity(filesystem: Any, path: str | int) -> object:
    if filesystem is not None and "file" not in filesystem.protocol:
        return filesystem.unstrip_protocol(path)
    facts = os.stat(path)
    return facts.st_dev, facts.st_ino


def _refuse_input(path: str | os.PathLike[str]) -> None:
    context = click.get_current_context(silent=True)
    filesystem, name = destination_of(os.fspath(path))
    inputs = context.meta.get(_INPUTS, ()) if context else ()
    if (filesystem or os.path.isfile(name)) and _identity(filesystem, name) in inputs:
        shown = shown_url(os.fspath(path))
        raise click.UsageError(f"{shown} is an input, and would be lost; give -o another name.")


def tab_separated(cells: list[str]) -> str:
    """Join cells into a line that a reader of TSV takes back exactly, quoting as few as it can."""
    return "\t".join(
        '"' + each.replace('"', '""') + '"' if _NEEDS_QUOTES.search(each) else each
        for each in cells
    )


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


@contextmanager
def no_remarks() -> Iterator[list[str]]:
    """Keep the remarks of a block from stderr, in the list that this yields."""
    _paged.append([])
    try:
        yield _paged[-1]
    finally:
        _paged.pop()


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
    name says, and may not be an input, unless `as_is` says that it is an edited copy.
    """
    if path is not None and path != "-":
        compression = None if as_is else compression_by_name(os.fspath(path))
        packer = compressor(compression) if compression else None
        with replacing(path) as file:
            yield Output(file, packer=packer)
            if not as_is:
                _refuse_input(path)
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
