"""A RecordBatchReader whose `read_all` gives one dictionary for each enum.

pyarrow cannot group by a column whose chunks have different ones, as when an undeclared value first
shows in a later batch. Only its readers of IPC can be subclassed, so this is one.
"""

import io
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from dynproto.arrow._tabulating import table_of
from dynproto.arrow._types import has_type


def reader_of(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader:
    if not has_type(pa.struct(schema), pa.types.is_dictionary):
        return pa.RecordBatchReader.from_batches(schema, batches)
    return _Reader(schema, batches)


class _Reader(pa.ipc.RecordBatchStreamReader):  # type: ignore[misc]
    """Python takes the batches as they are. Only code in C++ gets them serialized."""

    def __init__(self, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> None:
        super().__init__(_Serialized(schema, batches))
        self._batches = batches

    def read_next_batch(self) -> pa.RecordBatch:
        return next(self._batches)

    def read_all(self) -> pa.Table:
        return table_of(self._batches, self.schema)


class _Serialized(io.RawIOBase):
    """Serializes each batch only when the one before has been read."""

    def __init__(self, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> None:
        self._batches = batches
        self._pending = memoryview(schema.serialize())
        self._sink = io.BytesIO()
        self._writer = pa.ipc.new_stream(self._sink, schema)
        self._to_skip = len(self._pending)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> Any:
        if size and not self._pending and (batch := next(self._batches, None)) is not None:
            self._writer.write_batch(batch)
            # The writer starts with the schema, which has been given.
            self._pending, self._to_skip = memoryview(self._sink.getvalue())[self._to_skip :], 0
            self._sink.seek(0)
            self._sink.truncate()
        data, self._pending = self._pending[:size], self._pending[size:]
        return data
