"""Spark 4, whose workers run Python on Arrow's batches."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from dynproto.arrow._neighbours.frames import neighbour

if TYPE_CHECKING:
    from dynproto.arrow._datasets.dataset import Dataset


def _spark_type(kind: pa.DataType) -> Any:
    return neighbour("pyspark.sql.pandas.types", "spark").from_arrow_type(kind)


def spark_frame(session: Any, parts: "Sequence[Dataset]") -> Any:
    return _tasks(session, lambda part: part.to_batches(), parts, parts[0].schema)


def spark_map(session: Any, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    def work(item: Any) -> list[pa.RecordBatch]:
        return [pa.record_batch({"result": [pickle.dumps(function(item))]})]

    frame = _tasks(session, work, items, pa.schema({"result": pa.binary()}))
    return [pickle.loads(row[0]) for row in frame.collect()]


def _tasks(
    session: Any,
    work: Callable[[Any], Iterable[pa.RecordBatch]],
    items: Sequence[Any],
    schema: pa.Schema,
) -> Any:
    """Each task gets the number of its item, and unpickles no other."""
    pickled = [pickle.dumps(item) for item in items]

    def batches(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in numbers:
            for number in batch[0].to_pylist():
                yield from work(pickle.loads(pickled[number]))

    numbers = session.range(len(items), numPartitions=len(items))
    return numbers.mapInArrow(batches, _spark_type(pa.struct(schema)))


def spark_function(cells: Callable[[Any], pa.ChunkedArray], kind: pa.DataType) -> Any:
    def decode(payloads: pa.Array) -> pa.Array:
        return cells(payloads).combine_chunks()

    return neighbour("pyspark.sql.functions", "spark").arrow_udf(decode, _spark_type(kind))
