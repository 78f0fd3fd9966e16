"""Parquet and Arrow files, written from a stream of messages and read back into one."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, BinaryIO, TypeVar

import click

from dynproto import Descriptor, EncodeError, GetMessageClass
from dynproto._support.compressions import form_suffix
from dynproto._support.unknown import UNKNOWN_KEY
from dynproto.cli._completion import complete_path
from dynproto.cli._output import report

_Command = TypeVar("_Command", bound=Callable[..., Any])

FORMS = ("parquet", "arrow")
_EXTENSIONS = {".parquet": "parquet", **dict.fromkeys((".arrow", ".feather", ".arrows"), "arrow")}
_SIGNATURES = {b"PAR1\x15": "parquet", b"ARROW1\0": "arrow", b"\xff\xff\xff\xff": "arrows"}
META = ("number", "type", "topic", "log_time", "publish_time", "sequence")
_ABOUT_RECORDS = {f"({name})" for name in META}
_OPTIONS: dict[str, dict[str, Any]] = {
    "columns": {
        "multiple": True,
        "metavar": "PATH,...",
        "shell_complete": complete_path,
        "help": "For a table, the fields to keep. Repeatable.",
    },
    "rows": {
        "metavar": "PATH",
        "shell_complete": complete_path,
        "help": "For a table, the repeated field whose elements are the rows.",
    },
    "time_unit": {
        "type": click.Choice(["s", "ms", "us", "ns"]),
        "help": "For a table, the unit of times. Default: ns.",
    },
    "errors": {
        "type": click.Choice(["null"]),
        "help": "For a table, make a bad message a null row, with its error in a column.",
    },
}


def table_options(command: _Command) -> _Command:
    """Add the options that are keywords of `arrow.read`."""
    for name, settings in reversed(_OPTIONS.items()):
        command = click.option(f"--{name.replace('_', '-')}", **settings)(command)
    return command


def take_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the values of `table_options`, and return those that were given."""
    given = {name: value for name in _OPTIONS if (value := options.pop(name))}
    if "columns" in given:
        given["columns"] = [name.strip() for each in given["columns"] for name in each.split(",")]
    return given


def form_by_name(path: str | None) -> str | None:
    return _EXTENSIONS.get(form_suffix(path or ""))


def form_of_file(path: str | None) -> str | None:
    """Tell a table by its signature. A pipe cannot be looked into, or read from its end."""
    name = "/dev/stdin" if path in (None, "-") else str(path)
    if not os.path.exists(name) or not stat.S_ISREG(os.stat(name).st_mode):
        return None
    with open(name, "rb") as file:
        head = os.pread(file.fileno(), 8, 0) if hasattr(os, "pread") else file.read(8)
    return next((form for start, form in _SIGNATURES.items() if head.startswith(start)), None)


class TableFile:
    """`type_name` is the type of its rows, if it was written here."""

    def __init__(self, stream: BinaryIO, name: str, form: str) -> None:
        self._arrow = import_module("dynproto.arrow")
        self.name = name
        self._stream, self._size = stream, os.fstat(stream.fileno()).st_size
        with arrow_errors(name):
            self._batches, self.type_name = self._arrow.read_file(stream, form)

    def fraction_read(self) -> float:
        return self._stream.tell() / self._size

    def payloads(
        self, descriptor: Descriptor, *, unknown: str, skips_errors: bool
    ) -> Iterator[bytes]:
        """Yield each row's message."""
        message_class, done, nulls = GetMessageClass(descriptor), 0, 0
        with arrow_errors(self.name):
            for batch in self._batches:
                names = [name for name in batch.schema.names if name not in _ABOUT_RECORDS]
                names = [name for name in names if name != UNKNOWN_KEY or unknown == "keep"]
                try:
                    column = self._arrow.encode(message_class, batch.select(names))
                except EncodeError as error:
                    raise click.ClickException(self._placed(error, done)) from None
                if column.null_count and not skips_errors:
                    row = done + column.to_pylist().index(None) + 1
                    raise click.ClickException(
                        f"{self.name}: row {row} stands for a bad message; --skip-errors skips such"
                    )
                yield from column.drop_null().to_pylist()
                done, nulls = done + len(batch), nulls + column.null_count
        if nulls:
            report("note", f"skipped {nulls:,} of the rows, which stand for bad messages")

    def _placed(self, error: Any, rows_before: int) -> str:
        if getattr(error, "row", None) is None:
            return f"{self.name}: {error}"
        parts = self.name, f"row {rows_before + error.row + 1}", error.column, error.reason
        return ": ".join(filter(None, parts))


@contextmanager
def arrow_errors(place: str) -> Iterator[None]:
    try:
        yield
    except import_module("pyarrow").ArrowException as error:
        raise click.ClickException(f"{place}: {error}") from None
