"""DuckDB's functions on Arrow's arrays."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from dynproto.arrow._types import retyped


def register_function(
    connection: Any, name: str, cells: Callable[[Any], pa.ChunkedArray], kind: pa.DataType
) -> None:
    """DuckDB would cut times to microseconds in silence: durations, and before 2.0 the others."""
    kinds = {"given": pa.binary(), "returned": kind, "time": pa.timestamp("ns", "UTC")}
    given, returned, time = connection.from_arrow(pa.schema(kinds).empty_table()).types

    def leaf(own: pa.DataType, _: Any) -> pa.DataType:
        if own == kinds["time"] and not str(time).endswith("_NS"):
            return pa.timestamp("us", "UTC")
        return pa.duration("us") if own == pa.duration("ns") else own

    held = retyped(kind, None, leaf)

    def decode(payloads: Any) -> pa.Array:
        found = cells(payloads).combine_chunks()
        try:
            return found.cast(held)
        except pa.ArrowInvalid:
            raise ValueError(
                "a time has digits below a microsecond, which DuckDB cannot hold; "
                "time_unit='us' cuts them off"
            ) from None

    connection.create_function(
        name, decode, [given], returned, type="arrow", null_handling="special"
    )
