"""One table from records that were written with several versions of a type."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve

from dynproto import DecodeError, Descriptor, SchemaError
from dynproto.arrow._arrays import from_arrow, to_arrow
from dynproto.arrow._columns import UNKNOWN_COLUMN
from dynproto.arrow._converting import Converter, Memory, Rows, Spans
from dynproto.arrow._options import Options
from dynproto.arrow._plan import Plan


class Versions:
    """A Converter for several. A column is wide enough for all, and null where one lacks it."""

    def __init__(self, descriptors: Sequence[Descriptor], options: Options) -> None:
        # Each version of an enum has its own names.
        options = evolve(options, enums="numbers" if options.enums == "numbers" else "strings")
        self._converters = [
            Converter(descriptor, evolve(options, columns=own or None), only=None if own else ())
            for descriptor, own in zip(descriptors, _columns_of(descriptors, options), strict=True)
        ]
        self.width = max(each.width for each in self._converters)
        with _widening():
            schemas = [each.schema for each in self._converters]
            united = pa.unify_schemas(schemas, promote_options="permissive")
        order = {name: place for place, name in enumerate(options.columns)}
        others = order.get("*", 0)
        self.schema = pa.schema(
            sorted(united, key=lambda it: (it.name == UNKNOWN_COLUMN, order.get(it.name, others)))
        )

    def build(self, spans: Spans) -> list[Any]:
        assert spans.versions is not None
        starts, ends, built = to_arrow(spans.starts), to_arrow(spans.ends), []
        for version in spans.versions.unique().to_pylist():
            records = pc.indices_nonzero(pc.equal(spans.versions, version)).cast(pa.int64())
            own = Spans(
                spans.data, from_arrow(starts.take(records)), from_arrow(ends.take(records))
            )
            converter = self._converters[version]
            built.append((converter, records, own, converter.build(own)))
        return built

    def finish(self, spans: Spans, built: list[Any], memory: Memory) -> Rows:
        tables, owners = [self.schema.empty_table()], []
        faults: dict[int, DecodeError] = {}
        for converter, records, own, buffers in built:
            rows = converter.finish(own, buffers, memory)
            owners.append(records if rows.owners is None else records.take(rows.owners))
            # The nameless column keeps the rows of a version that has none of the others.
            tables.append(pa.table({"": owners[-1], **rows.columns}))
            faults |= {records[place].as_py(): fault for place, fault in rows.faults.items()}
        with _widening():
            table = pa.concat_tables(tables, promote_options="permissive")
            table = table.take(pc.sort_indices(table[""]))
            columns = {each.name: _whole(table[each.name]).cast(each.type) for each in self.schema}
        return Rows(columns, _whole(table[""]), faults)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _columns_of(descriptors: Sequence[Descriptor], options: Options) -> list[dict[str, str]]:
    """Return the columns that each version has. One that no version has is left to fail."""
    owned: list[dict[str, str]] = [{} for _ in descriptors]
    for name, path in options.columns.items():
        alone = evolve(options, columns=[path])
        holders = [own for each, own in zip(descriptors, owned, strict=True) if _has(each, alone)]
        for own in holders or owned:
            own[name] = path
    return owned


def _has(descriptor: Descriptor, options: Options) -> bool:
    try:
        Plan(descriptor, options)
    except KeyError:
        return False
    return True


@contextmanager
def _widening() -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise SchemaError(f"no table can hold every version of the type: {error}") from None
