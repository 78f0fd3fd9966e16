"""One table from records that were written with several versions of a type."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import groupby
from tempfile import TemporaryFile
from typing import IO, Any

import pyarrow as pa

from dynproto import Descriptor, SchemaError, records
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto._support.unknown import UNKNOWN_KEY
from dynproto.arrow._decoding import read, schema

_META_TYPES = {
    "number": pa.int64(),
    "topic": pa.string(),
    "log_time": pa.timestamp("ns", "UTC"),
    "publish_time": pa.timestamp("ns", "UTC"),
    "sequence": pa.uint32(),
}
_RUN_BYTES = 1 << 21
_COST_OF_HOLDING = 128


def read_versions(
    source: Iterable[records.Record],
    *,
    columns: Sequence[str] | None = None,
    rows: str | None = None,
    meta: Sequence[str] = (),
    time_unit: str = "ns",
    unknown: str = "keep",
    errors: str = "raise",
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> pa.RecordBatchReader:
    """Stream records as a table, each read as its own `descriptor`. The options are `read`'s.

    The table has the columns of every version, each wide enough for all, and null where a version
    lacks one. `meta` names attributes of a Record, which come first, as `(topic)` and so on. The
    records wait in a temporary file until all versions are known. Raise SchemaError if there are
    none, or they have several types, or no column can hold a field's versions.
    """
    if unfit := [name for name in meta if name not in _META_TYPES]:
        raise ValueError(f"a table's meta may name {', '.join(_META_TYPES)}; got {unfit[0]!r}")
    if meta and rows is not None:
        raise ValueError("meta describes whole records, so it does not go with rows")
    shared: dict[str, Any] = {
        "rows": rows,
        "time_unit": time_unit,
        "unknown": unknown,
        "errors": errors,
        "max_recursion_depth": max_recursion_depth,
    }
    with ExitStack() as stack:
        spool = stack.enter_context(TemporaryFile())
        versions = _spooled(source, spool, meta)
        options = [shared | {"columns": each} for each in _columns_of(versions, columns, shared)]
        united = _united([schema(each, **own) for each, own in zip(versions, options, strict=True)])
        stack.pop_all()
    whole = pa.schema([*((f"({name})", _META_TYPES[name]) for name in meta), *united])

    def batches() -> Iterator[pa.RecordBatch]:
        with spool:
            for place, batch, facts in _unspooled(spool):
                table = _widened(
                    read(versions[place], [batch], **options[place]).read_all(), united
                )
                added = map(pa.array, facts, whole.types)
                yield from pa.table([*added, *table.columns], schema=whole).to_batches()

    return pa.RecordBatchReader.from_batches(whole, batches())


def _spooled(
    source: Iterable[records.Record], spool: IO[bytes], meta: Sequence[str]
) -> list[Descriptor]:
    """Write runs of records of one version, and return the versions."""
    places: dict[Descriptor, int] = {}
    for descriptor, run in groupby(source, lambda record: record.descriptor):
        if descriptor is None:
            raise SchemaError("a record has no schema; pick the others by their topics or type")
        if (first := next(iter(places), descriptor)).full_name != descriptor.full_name:
            names = f"{first.full_name} and {descriptor.full_name}"
            raise SchemaError(f"a table holds one type, and the records have {names}")
        place = places.setdefault(descriptor, len(places))
        while part := list(_up_to(run, _RUN_BYTES)):
            (batch,) = records.Batch.gather(part, 1 << 62)
            facts = [[getattr(record, name) for record in part] for name in meta]
            pickle.dump((place, batch, facts), spool)
    if not places:
        raise SchemaError("there are no records, so nothing says what the columns are")
    return list(places)


def _up_to(run: Iterator[records.Record], size: int) -> Iterator[records.Record]:
    for record in run:
        yield record
        size -= len(record.data) + _COST_OF_HOLDING
        if size <= 0:
            return


def _unspooled(spool: IO[bytes]) -> Iterator[Any]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _columns_of(
    versions: list[Descriptor], columns: Sequence[str] | None, options: dict[str, Any]
) -> list[Sequence[str] | None]:
    """Return the columns that each version has. One that no version has is left to fail."""
    if columns is None or len(versions) == 1:
        return [columns] * len(versions)
    owned: list[list[str]] = [[] for _ in versions]
    for name in columns:
        holders = []
        for version, own in zip(versions, owned, strict=True):
            with suppress(KeyError):
                schema(version, [name], **options)
                holders.append(own)
        for own in holders or owned:
            own.append(name)
    # A version needs some column to have rows at all.
    return [own or [UNKNOWN_KEY] for own in owned]


def _united(schemas: list[pa.Schema]) -> pa.Schema:
    try:
        united = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise SchemaError(f"no table can hold every version of the type: {error}") from None
    fields = sorted(united, key=lambda each: (each.name == "(error)", each.name == UNKNOWN_KEY))
    return pa.schema([each.with_nullable(True) for each in fields] if schemas[1:] else fields)


def _widened(table: pa.Table, united: pa.Schema) -> pa.Table:
    if table.schema == united:
        return table
    try:
        return pa.concat_tables([united.empty_table(), table], promote_options="permissive")
    except pa.ArrowException as error:
        raise SchemaError(f"no table can hold every version of the type: {error}") from None
