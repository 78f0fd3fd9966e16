"""One table from records that were written with several versions of a type."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby
from tempfile import TemporaryFile
from typing import IO, Any

import pyarrow as pa

from dynproto import Descriptor, GetMessageClass, SchemaError, records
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
_PART_BYTES = 1 << 21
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
        versions = _spooled(iter(source), spool, meta, may_reorder=rows is None)
        options: list[dict[str, Any]] = [
            shared | {"columns": each} for each in _columns_of(versions, columns, shared)
        ]
        united = _united([schema(each, **own) for each, own in zip(versions, options, strict=True)])
        stack.pop_all()
    whole = pa.schema([*((f"({name})", _META_TYPES[name]) for name in meta), *united])

    def batches() -> Iterator[pa.RecordBatch]:
        with spool:
            for runs, order, facts in _unspooled(spool):
                tables = [
                    read(versions[at], [batch], **options[at]).read_all() for at, batch in runs
                ]
                table = _joined(tables, united)
                if order is not None:
                    table = table.take(order)
                added = map(pa.array, facts, whole.types)
                for batch in pa.table([*added, *table.columns], whole.names).to_batches():
                    yield batch if batch.schema == whole else batch.cast(whole)

    return pa.RecordBatchReader.from_batches(whole, batches())


def _spooled(
    source: Iterator[records.Record], spool: IO[bytes], meta: Sequence[str], *, may_reorder: bool
) -> list[Any]:
    """Write the records in parts, each as runs of one version, and return the versions' classes.

    A run has a fixed cost, so where each record is one row a part is sorted, with the way back.
    """
    places: dict[Descriptor, int] = {}
    while part := list(_up_to(source, _PART_BYTES)):
        versions = [_place_of(record.descriptor, places) for record in part]
        indexes, order = list(range(len(part))), None
        if may_reorder and len(set(versions)) > 1:
            indexes.sort(key=versions.__getitem__)
            order = sorted(range(len(part)), key=indexes.__getitem__)
        runs = [
            (place, batch)
            for place, run in groupby(indexes, versions.__getitem__)
            for batch in records.Batch.gather(map(part.__getitem__, run), _PART_BYTES)
        ]
        facts = [[getattr(record, name) for record in part] for name in meta]
        pickle.dump((runs, order, facts), spool)
    if not places:
        raise SchemaError("there are no records, so nothing says what the columns are")
    return list(map(GetMessageClass, places))


def _place_of(descriptor: Descriptor | None, places: dict[Descriptor, int]) -> int:
    if descriptor is None:
        raise SchemaError("a record has no schema; pick the others by their topics or type")
    if descriptor not in places:
        if (first := next(iter(places), descriptor)).full_name != descriptor.full_name:
            names = f"{first.full_name} and {descriptor.full_name}"
            raise SchemaError(f"a table holds one type, and the records have {names}")
        places[descriptor] = len(places)
    return places[descriptor]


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
    versions: list[Any], columns: Sequence[str] | None, options: dict[str, Any]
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
    if len(schemas) == 1:
        return schemas[0]
    with _widening():
        united = pa.unify_schemas(list(map(_plain_schema, schemas)), promote_options="permissive")
    return pa.schema(
        sorted(united, key=lambda each: (each.name == "(error)", each.name == UNKNOWN_KEY))
    )


def _joined(tables: list[pa.Table], united: pa.Schema) -> pa.Table:
    if all(table.schema == united for table in tables):
        return pa.concat_tables(tables)
    with _widening():
        plain = [table.cast(_plain_schema(table.schema)) for table in tables]
        return pa.concat_tables([united.empty_table(), *plain], promote_options="permissive")


@contextmanager
def _widening() -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise SchemaError(f"no table can hold every version of the type: {error}") from None


def _plain_schema(own: pa.Schema) -> pa.Schema:
    return pa.schema(map(_plain, own))


def _plain(field: pa.Field) -> pa.Field:
    """Any field may be absent from a version, and each version of an enum has its own names."""
    kind = field.type
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_plain, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(kind.key_field, _plain(kind.item_field))
    elif pa.types.is_list(kind):
        kind = pa.list_(_plain(kind.value_field))
    return field.with_type(kind).with_nullable(True)
