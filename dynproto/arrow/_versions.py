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
        parts, owners = [], []
        faults: dict[int, DecodeError] = {}
        for converter, records, own, buffers in built:
            rows = converter.finish(own, buffers, memory)
            parts.append(rows.columns)
            owners.append(records if rows.owners is None else records.take(rows.owners))
            faults |= {records[place].as_py(): fault for place, fault in rows.faults.items()}
        of_rows, columns = pa.concat_arrays(owners), {}
        order = pc.sort_indices(of_rows)
        with _widening():
            for field in self.schema:
                arrays = [
                    _widened(part.get(field.name), field.type, len(own))
                    for part, own in zip(parts, owners, strict=True)
                ]
                columns[field.name] = pa.concat_arrays(arrays).take(order)
        return Rows(columns, of_rows.take(order), faults)


def _widened(values: pa.Array | None, kind: pa.DataType, count: int) -> pa.Array:
    """Older releases of pyarrow cast no struct to one with more fields."""
    if values is None or values.type == kind:
        return pa.nulls(count, kind) if values is None else values
    if pa.types.is_struct(kind):
        own = dict(zip((each.name for each in values.type), values.flatten(), strict=True))
        children = [_widened(own.get(each.name), each.type, count) for each in kind]
        mask = values.is_null() if values.null_count else None
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=mask)
    if pa.types.is_list(kind) or pa.types.is_map(kind):
        items = _widened(values.values, kind.field(0).type, len(values.values))
        return pa.Array.from_buffers(kind, count, values.buffers()[:2], -1, values.offset, [items])
    return values.cast(kind)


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
