"""Parquet and Arrow files that name the type of their rows."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from dynproto._support.files import replacing
from dynproto.arrow._parquet import read_parquet

_TYPE_KEY = b"dynproto.type"
# A row group is held in memory until it is whole.
_ROW_GROUP_BYTES = 32 << 20


def write_file(
    table: pa.RecordBatchReader,
    destination: str | os.PathLike[str] | BinaryIO,
    form: str = "parquet",
    *,
    type_name: str | None = None,
) -> int:
    """Write "parquet", "arrow", or "arrows" for Arrow's stream format, and return the row count.

    `type_name` is stored for `read_file`. A path is replaced only on success.
    """
    if form not in ("parquet", "arrow", "arrows"):
        raise ValueError(f"form must be 'parquet', 'arrow' or 'arrows', not {form!r}")
    labels = {_TYPE_KEY: type_name.encode()} if type_name else {}
    schema = table.schema.with_metadata((table.schema.metadata or {}) | labels)
    count = 0
    with ExitStack() as stack:
        if isinstance(destination, str | os.PathLike):
            destination = stack.enter_context(replacing(destination))
        if form == "parquet":
            writer = pq.ParquetWriter(destination, schema)
        else:
            options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=form == "arrow")
            new = pa.ipc.new_file if form == "arrow" else pa.ipc.new_stream
            writer = new(destination, schema, options=options)
        stack.enter_context(writer)
        for group in _groups(table):
            writer.write_table(pa.Table.from_batches(group, schema))
            count += sum(map(len, group))
            group.clear()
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


def read_file(source: Any, form: str = "parquet") -> tuple[pa.RecordBatchReader, str | None]:
    """Stream a path or a binary file for `encode`, and name its rows' type if it says so."""
    if form == "parquet":
        table = read_parquet(source)
    elif form == "arrow":
        file = pa.ipc.open_file(source)
        batches = map(file.get_batch, range(file.num_record_batches))
        table = pa.RecordBatchReader.from_batches(file.schema, batches)
    elif form == "arrows":
        table = pa.ipc.open_stream(source)
    else:
        raise ValueError(f"form must be 'parquet', 'arrow' or 'arrows', not {form!r}")
    name = (table.schema.metadata or {}).get(_TYPE_KEY, b"").decode(errors="replace")
    return table, name or None
