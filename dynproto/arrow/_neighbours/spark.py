"""Spark 4, whose workers run Python on Arrow's batches."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from dynproto.arrow._neighbours.frames import neighbour

if TYPE_CHECKING:
    from dynproto.arrow._datasets.dataset import Dataset


def _spark_type(kind: pa.DataType) -> Any:
    return neighbour("pyspark.sql.pandas.types", "spark").from_arrow_type(kind)


def spark_frame(session: Any, parts: "Sequence[Dataset]") -> Any:
    """Each task gets the number of its part, and unpickles no other."""
    pickled = [pickle.dumps(part) for part in parts]

    def batches(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in numbers:
            for number in batch[0].to_pylist():
                yield from pickle.loads(pickled[number]).to_batches()

    schema = _spark_type(pa.struct(parts[0].schema))
    return session.range(len(parts), numPartitions=len(parts)).mapInArrow(batches, schema)


def spark_function(cells: Callable[[Any], pa.ChunkedArray], kind: pa.DataType) -> Any:
    def decode(payloads: pa.Array) -> pa.Array:
        return cells(payloads).combine_chunks()

    return neighbour("pyspark.sql.functions", "spark").arrow_udf(decode, _spark_type(kind))
