"""From a column of serialized messages to a table."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from attrs import asdict

from dynproto import GetMessageClass
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.arrow._neighbours.duckdb import register_function
from dynproto.arrow._neighbours.frames import neighbour
from dynproto.arrow._neighbours.registry import Registry, read_as
from dynproto.arrow._neighbours.spark import spark_function
from dynproto.arrow._options import Columns, Options, at_least, descriptor_of
from dynproto.arrow._runs import Run, runs_of_column
from dynproto.arrow._tabulating import Tabulator


class Decoder:
    """A function from a binary column to a table, planned once. It pickles, and threads share it.

    With a `registry`, the payloads have Confluent's header, and may be of any version of the type.
    It is a SchemaRegistryClient, its configuration or its URL. The other options are `decode`'s.
    """

    def __init__(
        self,
        message_class: Any,
        *,
        columns: Columns = None,
        rows: str | None = None,
        enums: str = "names",
        time_unit: str | None = None,
        unroll: int = 0,
        unknown: str = "keep",
        errors: str = "raise",
        portable: bool = False,
        registry: Any = None,
        threads: int = 1,
        max_recursion_depth: int = DEFAULT_DEPTH,
    ) -> None:
        self._descriptor = descriptor_of(message_class)
        self._options = Options(
            columns=columns,
            rows=rows,
            enums=enums,
            time_unit=time_unit,
            unroll=unroll,
            unknown=unknown,
            errors=errors,
            portable=portable,
            max_recursion_depth=max_recursion_depth,
        )
        is_ready = registry is None or isinstance(registry, Registry)
        self._registry = registry if is_ready else Registry(registry)
        self._threads = at_least(1, "threads", threads)
        self._tabulator = Tabulator([self._descriptor], self._options)

    def __reduce__(self) -> Any:
        return self._maker(), ()

    def _maker(self) -> "partial[Decoder]":
        message_class, options = GetMessageClass(self._descriptor), asdict(self._options)
        return partial(
            Decoder, message_class, registry=self._registry, threads=self._threads, **options
        )

    @property
    def schema(self) -> pa.Schema:
        """That of the tables."""
        return self._tabulator.schema

    def __call__(self, payloads: Any) -> pa.Table:
        """Return a table of a binary column or an iterable of bytes. A null is a null row."""
        return self._tabulator.table(self._runs(payloads), threads=self._threads)

    def polars(self, column: Any) -> Any:
        """Return an expression for a column's messages, as structs. It takes a name, or another."""
        polars = neighbour("polars", "polars")
        kind = polars.from_arrow(pa.array([], self._tabulator.cell_type)).dtype

        def decode(series: Any) -> Any:
            return polars.from_arrow(self._cells(series.to_arrow()))

        payloads = polars.col(column) if isinstance(column, str) else column
        return payloads.map_batches(decode, return_dtype=kind, is_elementwise=True)

    def spark(self, column: Any) -> Any:
        """Return a Column of Spark for a column's messages, as structs in `portable` types."""
        portable = self._maker()(portable=True)
        return spark_function(portable._cells, portable._tabulator.cell_type)(column)

    def register(self, connection: Any, name: str) -> None:
        """Give a connection of DuckDB a function of this name, from a BLOB to a struct."""
        plain = self._maker()(enums="numbers" if self._options.enums == "numbers" else "strings")
        register_function(connection, name, plain._cells, plain._tabulator.cell_type)

    def _cells(self, payloads: Any) -> pa.ChunkedArray:
        return self._tabulator.cells(self._runs(payloads))

    def _runs(self, payloads: Any) -> Iterator[Run]:
        runs = runs_of_column(payloads)
        if self._registry is None:
            return runs
        return (read_as(self._descriptor, self._registry.unwrapped(run)) for run in runs)


def decode(
    message_class: Any,
    payloads: Any,
    columns: Columns = None,
    rows: str | None = None,
    threads: int = 1,
    *,
    enums: str = "names",
    time_unit: str | None = None,
    unroll: int = 0,
    unknown: str = "keep",
    errors: str = "raise",
    portable: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> pa.Table:
    """Return a table of a binary column or an iterable of bytes. A null payload is a null row.

    `columns` picks fields by path. `rows` names a repeated field whose elements are the rows. A bad
    record raises `records.RecordError`, unless `errors` is "null".
    """
    decoder = Decoder(
        message_class,
        columns=columns,
        rows=rows,
        enums=enums,
        time_unit=time_unit,
        unroll=unroll,
        unknown=unknown,
        errors=errors,
        portable=portable,
        threads=threads,
        max_recursion_depth=max_recursion_depth,
    )
    return decoder(payloads)


def schema(
    message_class: Any,
    columns: Columns = None,
    rows: str | None = None,
    *,
    enums: str = "names",
    time_unit: str | None = None,
    unroll: int = 0,
    unknown: str = "keep",
    errors: str = "raise",
    portable: bool = False,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> pa.Schema:
    """Return the schema that `read` and `decode` give with the same arguments."""
    decoder = Decoder(
        message_class,
        columns=columns,
        rows=rows,
        enums=enums,
        time_unit=time_unit,
        unroll=unroll,
        unknown=unknown,
        errors=errors,
        portable=portable,
        max_recursion_depth=max_recursion_depth,
    )
    return decoder.schema
