"""Parquet, where pyarrow's own reading or writing would change what a time means."""

import json
import re
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dynproto.arrow._types import retyped

_BATCH_ROWS = 1 << 13
_SPARK_KEY = b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_DURATION = re.compile("interval (day|hour|minute|second)")
# Before Arrow 23, a time before 1970 was written so that only its wrapped nanoseconds are right.
_OLD_ARROW = re.compile(r"parquet-cpp(-arrow)? version (1?\d|2[0-2])\.")


def read_parquet(source: Any) -> pa.RecordBatchReader:
    """Stream a Parquet file, given as a path or a binary file, with its times exact.

    An INT96 time, as Spark writes, becomes a struct of `seconds` and `nanos`, since none of Arrow's
    types has both its range and its precision. Spark's intervals become durations.
    """
    table = _with_exact_times(source)
    described = (table.schema.metadata or {}).get(_SPARK_KEY, b"")
    if b'"interval ' not in described:
        return table
    return _cast(table, retyped(pa.struct(table.schema), json.loads(described), _as_spark_says))


def with_nanoseconds(table: pa.RecordBatchReader) -> pa.RecordBatchReader:
    def leaf(kind: pa.DataType, _: Any) -> pa.DataType:
        return pa.duration("ns") if pa.types.is_duration(kind) else kind

    return _cast(table, retyped(pa.struct(table.schema), None, leaf))


def _as_spark_says(kind: pa.DataType, described: Any) -> pa.DataType:
    is_duration = kind == pa.int64() and _SPARK_DURATION.match(str(described))
    return pa.duration("us") if is_duration else kind


def _cast(table: pa.RecordBatchReader, columns: pa.DataType) -> pa.RecordBatchReader:
    schema = pa.schema(list(columns), table.schema.metadata)
    if schema == table.schema:
        return table
    return pa.RecordBatchReader.from_batches(schema, (batch.cast(schema) for batch in table))


def _with_exact_times(source: Any) -> pa.RecordBatchReader:
    fine = pq.ParquetFile(source, pre_buffer=False)
    batches = fine.iter_batches(_BATCH_ROWS)
    if all(column.physical_type != "INT96" for column in fine.schema):
        return pa.RecordBatchReader.from_batches(fine.schema_arrow, batches)
    coarse = pq.ParquetFile(source, pre_buffer=False, coerce_int96_timestamp_unit="s")
    empty = (pa.RecordBatch.from_pylist([], file.schema_arrow) for file in (fine, coarse))
    exact_batch = partial(_exact_batch, bool(_OLD_ARROW.match(fine.metadata.created_by or "")))
    schema = exact_batch(*empty).schema.with_metadata(fine.schema_arrow.metadata or {})
    exact = map(exact_batch, batches, coarse.iter_batches(_BATCH_ROWS))
    return pa.RecordBatchReader.from_batches(schema, exact)


def _exact_batch(is_old: bool, fine: pa.RecordBatch, coarse: pa.RecordBatch) -> pa.RecordBatch:
    columns = map(partial(_exact, is_old), fine.columns, coarse.columns)
    return pa.record_batch(list(columns), fine.schema.names)


def _exact(is_old: bool, fine: pa.Array, coarse: pa.Array) -> pa.Array:
    """The two differ only in their INT96 times: nanoseconds that wrap around, and seconds."""
    kind = fine.type
    if kind == coarse.type:
        return fine
    mask = fine.is_null()
    if pa.types.is_timestamp(kind):
        seconds, ticks = coarse.cast(pa.int64()), fine.cast(pa.int64())
        if is_old:
            is_early = pc.and_(pc.less(ticks, 0), pc.less_equal(seconds, 2**64 // 10**9))
            is_early = pc.and_(is_early, pc.greater(seconds, 0))
            seconds = pc.if_else(is_early, pc.divide(pc.subtract(ticks, 10**9 - 1), 10**9), seconds)
        # This wraps around as the reader did, so the difference is right.
        nanos = pc.subtract(ticks, pc.multiply(seconds, 10**9))
        return pa.StructArray.from_arrays([seconds, nanos], ["seconds", "nanos"], mask=mask)
    if pa.types.is_struct(kind):
        children = list(map(partial(_exact, is_old), fine.flatten(), coarse.flatten()))
        return pa.StructArray.from_arrays(children, [each.name for each in kind], mask=mask)
    if pa.types.is_fixed_size_list(kind):
        fine, coarse = (each.cast(pa.list_(each.type.value_type)) for each in (fine, coarse))
    # A map becomes a list of entries, which `encode` takes too.
    items = _exact(is_old, fine.values, coarse.values)
    return pa.LargeListArray.from_arrays(fine.offsets.cast(pa.int64()), items, mask=mask)
