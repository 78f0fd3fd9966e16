"""Parquet and Arrow files, written from a stream of messages and read back into one."""

import os
import re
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
from dynproto.records import File

_Command = TypeVar("_Command", bound=Callable[..., Any])

FORMS = ("parquet", "arrow")
_EXTENSIONS = {".parquet": "parquet", **dict.fromkeys((".arrow", ".feather", ".arrows"), "arrow")}
_SIGNATURES = {b"PAR1\x15": "parquet", b"ARROW1\0": "arrow", b"\xff\xff\xff\xff": "arrows"}
META = ("file", "number", "type", "topic", "log_time", "publish_time", "sequence")
# A comma or an equals sign inside brackets or quotes belongs to its path.
_COLUMN = re.compile(
    r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\[(]|[\])]|,|[^"'\[\](),]+|.)""", re.DOTALL
)
_RENAMED = re.compile(r"([^=\[\"']+)=(.*)", re.DOTALL)
_OPTIONS: dict[str, dict[str, Any]] = {
    "columns": {
        "multiple": True,
        "metavar": "PATH,...",
        "shell_complete": complete_path,
        "help": "For a table, the paths to keep, each perhaps as NAME=PATH. Repeatable.",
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
    "features": {
        "is_flag": True,
        "help": "For a table of tf.train.Example, a column for each feature.",
    },
    "portable": {
        "is_flag": True,
        "help": "For a table, only the types that Spark and warehouses take.",
    },
    "threads": {
        "type": click.IntRange(min=1),
        "metavar": "N",
        "help": "For a table, how many threads to use. Default: one for each core.",
    },
}


def table_options(command: _Command) -> _Command:
    """Add the options that are keywords of `arrow.scan`."""
    for name, settings in reversed(_OPTIONS.items()):
        command = click.option(f"--{name.replace('_', '-')}", **settings)(command)
    return command


def take_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the values of `table_options`, and return those that were given."""
    given = {name: value for name in _OPTIONS if (value := options.pop(name))}
    if "columns" in given:
        pairs = [_named(path) for each in given["columns"] for path in _split(each)]
        given["columns"] = dict(pairs)
        if len(given["columns"]) < len(set(pairs)):
            raise click.UsageError("--columns gives one name to two paths.")
    return given


def _split(text: str) -> list[str]:
    paths, depth = [""], 0
    for token in _COLUMN.findall(text):
        depth += (token in ("[", "(")) - (token in ("]", ")"))
        if token == "," and not depth:
            paths.append("")
        else:
            paths[-1] += token
    return paths


def _named(column: str) -> tuple[str, str]:
    name, path = renamed.groups() if (renamed := _RENAMED.fullmatch(column)) else (column, column)
    return name.strip(), path.strip()


def form_by_name(path: str | None) -> str | None:
    return _EXTENSIONS.get(form_suffix(path or ""))


def form_of_file(file: File | str | None) -> str | None:
    """Tell a table by its signature. A pipe cannot be looked into, or read from its end."""
    if isinstance(file, File) and file.size is not None:
        with file.open() as stream:
            head = stream.read(8)
    elif not isinstance(file, File) and os.path.isfile("/dev/stdin"):
        head = os.pread(0, 8, 0)
    else:
        return None
    return next((form for start, form in _SIGNATURES.items() if head.startswith(start)), None)


class TableFile:
    """`type_name` is the type of its rows, if it was written here."""

    def __init__(self, source: BinaryIO | list[File], name: str, form: str) -> None:
        self._arrow = import_module("dynproto.arrow")
        self.name, self._source = name, source
        with arrow_errors(name):
            self._batches, self.type_name = self._arrow.read_file(source, form)

    def fraction_read(self) -> float:
        source = self._source
        return (
            0.0 if isinstance(source, list) else source.tell() / os.fstat(source.fileno()).st_size
        )

    def payloads(
        self, descriptor: Descriptor, *, unknown: str, skips_errors: bool, **options: Any
    ) -> Iterator[bytes]:
        """Yield each row's message. `options` are those of `arrow.encode`."""
        message_class, done, nulls = GetMessageClass(descriptor), 0, 0
        with arrow_errors(self.name):
            for batch in self._batches:
                names = [it for it in batch.schema.names if it != UNKNOWN_KEY or unknown == "keep"]
                try:
                    column = self._arrow.encode(message_class, batch.select(names), **options)
                except EncodeError as error:
                    raise click.ClickException(self._placed(error, done)) from None
                if column.null_count and not skips_errors:
                    row = done + column.to_pylist().index(None) + 1
                    raise click.ClickException(
                        f"{self.name}: row {row} stands for a bad message or for none; "
                        "--skip-errors skips such"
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
