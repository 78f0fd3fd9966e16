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
from dynproto.cli._completion import complete_path
from dynproto.cli._output import report
from dynproto.records import Batch

_Command = TypeVar("_Command", bound=Callable[..., Any])

FORMS = ("parquet", "arrow")
_EXTENSIONS = {".parquet": "parquet", **dict.fromkeys((".arrow", ".feather", ".arrows"), "arrow")}
_SIGNATURES = {b"PAR1\x15": "parquet", b"ARROW1\0": "arrow", b"\xff\xff\xff\xff": "arrows"}
_TYPE_KEY = b"dynproto.type"
# A row group is held in memory until it is whole.
_ROW_GROUP_BYTES = 32 << 20
_ROWS_READ = 1 << 13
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
    "unknown": {
        "type": click.Choice(["keep", "drop"]),
        "help": "For a table, keep unknown fields in a column, or drop them with no warning.",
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


def table_of(descriptor: Descriptor, batches: Iterator[Batch], **options: Any) -> Any:
    """Return a RecordBatchReader. The options are those of `arrow.read`."""
    return import_module("dynproto.arrow").read(GetMessageClass(descriptor), batches, **options)


def write_table(table: Any, stream: BinaryIO, form: str, type_name: str | None) -> int:
    """Return the number of rows. "arrows" is Arrow's format for streams."""
    pyarrow = import_module("pyarrow")
    labels = {_TYPE_KEY: type_name.encode()} if type_name else {}
    schema = table.schema.with_metadata((table.schema.metadata or {}) | labels)
    with _arrow_errors(f"cannot write {form}"):
        if form == "parquet":
            writer = import_module("pyarrow.parquet").ParquetWriter(stream, schema)
        else:
            options = pyarrow.ipc.IpcWriteOptions(emit_dictionary_deltas=form == "arrow")
            new = pyarrow.ipc.new_file if form == "arrow" else pyarrow.ipc.new_stream
            writer = new(stream, schema, options=options)
        count = 0
        with writer:
            for group in _groups(table):
                writer.write_table(pyarrow.Table.from_batches(group, schema))
                count += sum(map(len, group))
                group.clear()
    return count


def _groups(table: Any) -> Iterator[list[Any]]:
    group, size = [], 0
    for batch in table:
        group.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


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
        self._encode, pyarrow = import_module("dynproto.arrow").encode, import_module("pyarrow")
        self.name = name
        self._stream, self._size = stream, os.fstat(stream.fileno()).st_size
        with _arrow_errors(name):
            if form == "parquet":
                file = import_module("pyarrow.parquet").ParquetFile(stream, pre_buffer=False)
                schema, self._batches = file.schema_arrow, file.iter_batches(_ROWS_READ)
            elif form == "arrow":
                file = pyarrow.ipc.open_file(stream)
                self._batches = map(file.get_batch, range(file.num_record_batches))
                schema = file.schema
            else:
                self._batches = pyarrow.ipc.open_stream(stream)
                schema = self._batches.schema
        self.type_name = (schema.metadata or {}).get(_TYPE_KEY, b"").decode(errors="replace")

    def fraction_read(self) -> float:
        return self._stream.tell() / self._size

    def payloads(self, descriptor: Descriptor) -> Iterator[bytes]:
        """Yield each row's message."""
        message_class, done, nulls = GetMessageClass(descriptor), 0, 0
        with _arrow_errors(self.name):
            for batch in self._batches:
                try:
                    column = self._encode(message_class, batch)
                except EncodeError as error:
                    raise click.ClickException(self._placed(error, done)) from None
                yield from column.drop_null().to_pylist()
                done, nulls = done + len(batch), nulls + column.null_count
        if nulls:
            report("warning", f"skipped {nulls:,} of the rows, which stand for bad messages")

    def _placed(self, error: Any, rows_before: int) -> str:
        if getattr(error, "row", None) is None:
            return f"{self.name}: {error}"
        parts = self.name, f"row {rows_before + error.row + 1}", error.column, error.reason
        return ": ".join(filter(None, parts))


@contextmanager
def _arrow_errors(place: str) -> Iterator[None]:
    try:
        yield
    except import_module("pyarrow").ArrowException as error:
        raise click.ClickException(f"{place}: {error}") from None
