"""Parquet and Arrow files that name the type of their rows."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from dynproto import records
from dynproto._support.files import destination_of, replacing, shown_url
from dynproto.arrow._datasets.dataset import Dataset
from dynproto.arrow._datasets.parquet import read_parquet, with_nanoseconds
from dynproto.arrow._datasets.partitions import partition_columns
from dynproto.arrow._options import at_least, check_choice

_FORMS = ("parquet", "arrow", "arrows")
_IS_TAKEN = "it exists, and is no empty folder"
_TYPE_KEY = b"dynproto.type"
# A row group is held in memory until it is whole.
_ROW_GROUP_BYTES = 32 << 20
_LEAST_PART, _LARGEST_PART = 1 << 20, 256 << 20


def write_file(
    table: pa.RecordBatchReader | Dataset,
    destination: str | os.PathLike[str] | BinaryIO,
    form: str = "parquet",
    *,
    type_name: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> int:
    """Write "parquet", "arrow", or "arrows" for Arrow's stream format, and return the row count.

    `type_name` is stored for `read_file`, and a Dataset knows its own. A path or a URL is replaced
    only on success.
    """
    check_choice("form", form, _FORMS)
    if isinstance(table, Dataset):
        table, type_name = _stored(table, form), type_name or _type_name(table)
    if not isinstance(destination, str | os.PathLike):
        return _write(table, destination, form, type_name)
    with replacing(destination, storage_options) as stream:
        return _write(table, stream, form, type_name)


def _type_name(data: Dataset) -> str | None:
    return None if data._options.rows else data._picking.descriptors[0].full_name


def _stored(data: Dataset, form: str) -> pa.RecordBatchReader:
    """To other programs Parquet's durations are bare numbers, so they keep the usual unit."""
    reader = pa.RecordBatchReader.from_batches(data.schema, data.to_batches())
    return with_nanoseconds(reader) if form == "parquet" and not data._options.time_unit else reader


def _write(
    table: pa.RecordBatchReader,
    destination: BinaryIO,
    form: str,
    type_name: str | None,
    stop: Event | None = None,
) -> int:
    labels = {_TYPE_KEY: type_name.encode()} if type_name else {}
    schema = table.schema.with_metadata((table.schema.metadata or {}) | labels)
    count = 0
    with ExitStack() as stack:
        if form == "parquet":
            writer = pq.ParquetWriter(destination, schema)
        else:
            options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=form == "arrow")
            new = pa.ipc.new_file if form == "arrow" else pa.ipc.new_stream
            writer = new(destination, schema, options=options)
        stack.enter_context(writer)
        # Each group is written while the next is gathered.
        pool = stack.enter_context(ThreadPoolExecutor(1))
        written = pool.submit(int)
        for group in _groups(table):
            written.result()
            if stop and stop.is_set():
                break
            written = pool.submit(writer.write_table, pa.Table.from_batches(group, schema))
            count += sum(map(len, group))
            group.clear()
        written.result()
    return count


def _groups(table: pa.RecordBatchReader) -> Iterator[list[pa.RecordBatch]]:
    group, size = [], 0
    for batch in table:
        group.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def write_folder(
    data: Dataset,
    folder: str | os.PathLike[str],
    form: str = "parquet",
    *,
    size: int | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> int:
    """Write a file for each part of `data.split(size)`, in its threads, and return the row count.

    The folder appears only on success. One that exists and is not empty raises FileExistsError.
    The files for a URL wait in a temporary folder until all are whole.
    """
    check_choice("form", form, _FORMS)
    threads, total, report = data._threads, data.size, data._progress
    if size is None:
        size = min(max(-(-total // threads), _LEAST_PART), _LARGEST_PART)
    stop = Event()
    filesystem, path = destination_of(os.fspath(folder), storage_options)
    drafting = _uploading(filesystem, path) if filesystem else _drafting(Path(path))
    with drafting as draft, ThreadPoolExecutor(threads) as pool:
        parts = data.split(at_least(1, "size", size))
        done, width = [0] * len(parts), max(len(str(len(parts))), 5)

        def write(number: int) -> int:
            def progress(own: int, _: int) -> None:
                done[number] = own
                if report:
                    report(sum(done), max(total, sum(done)))

            part = parts[number]._but(threads=-(-threads // len(parts)), progress=progress)
            with (draft / f"part-{number:0{width}}.{form}").open("xb") as file:
                return _write(_stored(part, form), file, form, _type_name(part), stop)

        try:
            return sum(pool.map(write, range(len(parts))))
        finally:
            stop.set()


@contextmanager
def _uploading(filesystem: Any, folder: str) -> Iterator[Path]:
    """An object store renames no folder, so a failed upload is taken back."""
    if any(not name.endswith("/") for name in filesystem.find(folder)):
        raise FileExistsError(
            errno.EEXIST, _IS_TAKEN, shown_url(filesystem.unstrip_protocol(folder))
        )
    with TemporaryDirectory() as draft, ExitStack() as undoing:
        yield Path(draft)
        for name in sorted(os.listdir(draft)):
            path = f"{folder.rstrip('/')}/{name}"
            filesystem.put(os.path.join(draft, name), path)
            undoing.callback(filesystem.rm_file, path)
        undoing.pop_all()


@contextmanager
def _drafting(folder: Path) -> Iterator[Path]:
    target = folder.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FileExistsError(errno.EEXIST, _IS_TAKEN, str(folder))
    draft = target.with_name(f".dynproto-{os.urandom(8).hex()}.tmp")
    try:
        draft.mkdir()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
            target.rmdir()
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read_file(source: Any, form: str = "parquet") -> tuple[pa.RecordBatchReader, str | None]:
    """Stream a binary file, or what `records.find_files` takes, for `encode`.

    Return the rows, and the name of their type if the files say so. Where there may be several
    files, folders such as `kind=CART` become columns.
    """
    check_choice("form", form, _FORMS)
    is_one = hasattr(source, "read") or (
        isinstance(source, str | os.PathLike) and os.path.isfile(source)
    )
    table = _read(source, form) if is_one else _read_all(records.find_files(source), form)
    name = (table.schema.metadata or {}).get(_TYPE_KEY, b"").decode(errors="replace")
    return table, name or None


def _read(source: Any, form: str) -> pa.RecordBatchReader:
    if form == "parquet":
        return read_parquet(source)
    if form == "arrows":
        return pa.ipc.open_stream(source)
    file = pa.ipc.open_file(source)
    batches = map(file.get_batch, range(file.num_record_batches))
    return pa.RecordBatchReader.from_batches(file.schema, batches)


def _read_all(files: list[records.File], form: str) -> pa.RecordBatchReader:
    @contextmanager
    def opened(file: records.File) -> Iterator[pa.RecordBatchReader]:
        try:
            with file.open(seeks=True) as stream:
                yield _read(stream, form)
        except pa.ArrowException as error:
            raise pa.ArrowInvalid(f"{file.name}: {error}") from None

    with opened(files[0]) as first:
        own = first.schema
    added, constants = partition_columns([file.partition for file in files])
    added = [each for each in added if each.name not in own.names]
    schema = pa.schema([*own, *added], own.metadata)

    def batches() -> Iterator[pa.RecordBatch]:
        for file, values in zip(files, constants, strict=True):
            with opened(file) as table:
                if table.schema != own:
                    raise pa.ArrowInvalid(f"its columns are not those of {files[0].name}")
                for batch in table:
                    more = [
                        pa.repeat(pa.scalar(values[it.name], it.type), len(batch)) for it in added
                    ]
                    yield pa.RecordBatch.from_arrays([*batch.columns, *more], schema=schema)

    return pa.RecordBatchReader.from_batches(schema, batches())
