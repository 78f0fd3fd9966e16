"""Polars, pandas and Dask, each of which says what columns it needs."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import pyarrow as pa

if TYPE_CHECKING:
    from dynproto.arrow._datasets.dataset import Dataset


def neighbour(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(f"this needs {module}, which the `{extra}` extra installs") from error


def polars_frame(data: "Dataset") -> Any:
    polars = neighbour("polars", "polars")

    def frames(
        columns: list[str] | None, predicate: Any, limit: int | None, _size: int | None
    ) -> Iterator[Any]:
        # Polars counts rows by a column, so there must be one.
        wanted = list(schema) if columns is None else columns or list(schema)[:1]
        tested = [] if predicate is None else predicate.meta.root_names()
        read = list(dict.fromkeys([*wanted, *tested]))
        part = data.select([ours[name] for name in read])
        if predicate is not None and limit is None:
            part = _without_files_ruled_out(polars, part, predicate)
        for batch in part.to_batches() if limit != 0 else ():
            frame = polars.from_arrow(batch[:limit].rename_columns(read), rechunk=False)
            frame = frame if predicate is None else frame.filter(predicate)
            # `select` would take a name such as `*` for a pattern.
            yield polars.DataFrame([frame.get_column(name) for name in wanted])
            if limit is not None and (limit := limit - len(batch)) <= 0:
                return

    schema = polars.from_arrow(data.schema.empty_table()).schema
    # Polars has its own name for a column that has none.
    ours = dict(zip(schema, data.schema.names, strict=True))
    return import_module("polars.io.plugins").register_io_source(frames, schema=schema)


def _without_files_ruled_out(polars: Any, data: "Dataset", predicate: Any) -> "Dataset":
    constants = data._constants()
    tests = [
        each
        for each in _conjuncts(predicate)
        if (names := set(each.meta.root_names())) and names <= set(constants.column_names)
    ]
    if not tests:
        return data
    verdicts = polars.from_arrow(constants).select(polars.all_horizontal(tests)).to_series()
    return data._with_parts([data._parts[place] for place in verdicts.arg_true()])


def _conjuncts(test: Any) -> Iterator[Any]:
    """Polars shows what an expression is only in its JSON."""
    operands = test.meta.pop()
    tree = json.loads(test.meta.serialize(format="json")) if len(operands) == 2 else {}
    if isinstance(tree, dict) and tree.get("BinaryExpr", {}).get("op") in ("And", "LogicalAnd"):
        for operand in operands:
            yield from _conjuncts(operand)
    else:
        yield test


def pandas_frame(table: pa.Table) -> Any:
    """In numpy's types a column with a null would be floats, which round large integers."""
    pandas = neighbour("pandas", "dask")
    return table.to_pandas(
        types_mapper=lambda kind: None if pa.types.is_dictionary(kind) else pandas.ArrowDtype(kind)
    )


def dask_map(function: Callable[[Any], Any], items: list[Any]) -> Sequence[Any]:
    dask = neighbour("dask", "dask")
    results: Sequence[Any] = dask.compute(*(dask.delayed(partial(function, it))() for it in items))
    return results


def dask_frame(parts: "Sequence[Dataset]") -> Any:
    dask = neighbour("dask.dataframe", "dask")
    empty = pandas_frame(parts[0].schema.empty_table())
    return dask.from_map(_partition, parts, meta=empty, label="scan")


def _partition(part: "Dataset", columns: list[str] | None = None) -> Any:
    return (part if columns is None else part.select(columns)).to_pandas()
