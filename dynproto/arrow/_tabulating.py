"""From runs of records to the batches of one table. Every table is made here."""

from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dynproto import Descriptor
from dynproto.arrow._arrays import counting, to_arrow
from dynproto.arrow._columns import ERROR_COLUMN, META, UNKNOWN_COLUMN, shows_null_rows
from dynproto.arrow._converting import Converter, Memory, Rows, Spans
from dynproto.arrow._options import Options
from dynproto.arrow._runs import Run, pieces_of, spans_of
from dynproto.arrow._types import valid_text
from dynproto.arrow._unknown import NO_MESSAGE
from dynproto.arrow._versions import Versions

# Every record takes room in every column, however few of its fields are set.
BATCH_CELLS = 1 << 21
_TIME = pa.timestamp("ns", "UTC")
_META_TYPES = dict(
    zip(META, (pa.string(), pa.int64(), pa.string(), _TIME, _TIME, pa.uint32()), strict=True)
)
_Built = tuple[list[Run], Spans, Any]


class Tabulator:
    """`meta` names facts about each record, and `partitions` are columns from the runs' constants.

    With `only`, the table has just those of its columns, and reads no more than they need.
    """

    def __init__(
        self,
        descriptors: Sequence[Descriptor],
        options: Options,
        *,
        meta: Sequence[str] = (),
        partitions: Sequence[pa.Field] = (),
        only: Collection[str] | None = None,
    ) -> None:
        self._options = options
        # A column that is not read could still make its record a null row.
        needed = None if options.keeps_errors else only
        self._converter = (
            Converter(descriptors[0], options, needed)
            if len(descriptors) == 1
            else Versions(descriptors, options)
        )
        own = list(self._converter.schema)
        facts = [pa.field(f"({name})", _meta_type(name, options)) for name in meta]
        last = own[-1:] if own and own[-1].name == UNKNOWN_COLUMN else []
        taken = {each.name for each in own}
        folders = [it.with_name(f"({it.name})") if it.name in taken else it for it in partitions]
        fields = [*facts, *own[: len(own) - len(last)], *folders, *last]
        fields += [pa.field(ERROR_COLUMN, pa.string())] if options.keeps_errors else []
        if twice := [
            name for name, count in Counter(it.name for it in fields).items() if count > 1
        ]:
            raise ValueError(f"two columns are named {twice[0]!r}; give one another name")
        by_name = {each.name: each for each in fields}
        self._names = list(by_name if only is None else only)
        self.schema = pa.schema(by_name[name] for name in self._names)
        # The columns that are not from messages, each after the key of its constant.
        keys = [each.name for each in (*facts, *partitions)]
        pairs = zip(keys, (*facts, *folders), strict=True)
        self.added = [(key, column) for key, column in pairs if column.name in self._names]
        is_shown = options.rows or shows_null_rows(descriptors[0].all_fields)
        self._marks_nulls = bool(last) and not is_shown
        self._most = max(BATCH_CELLS // self._converter.width, 64)

    def table(self, runs: Iterable[Run], *, threads: int = 1) -> pa.Table:
        return table_of(self.batches(runs, threads=threads), self.schema)

    def batches(
        self, runs: Iterable[Run], *, threads: int = 1, may_wait: bool = True
    ) -> Iterator[pa.RecordBatch]:
        """With `may_wait`, small runs share a batch, which so waits for the later ones."""
        pieces, memory = pieces_of(runs, self._most, may_wait=may_wait), Memory()
        built = (
            _in_threads(self._build, pieces, threads) if threads > 1 else map(self._build, pieces)
        )
        return (self._finish(*each, memory)[0] for each in built)

    def cells(self, runs: Iterable[Run]) -> pa.ChunkedArray:
        """Return a struct for each record, or with `rows` a list of them. No message is null."""
        chunks, memory = [], Memory()
        for piece in pieces_of(runs, self._most, may_wait=True):
            batch, owners, nulls = self._finish(*self._build(piece), memory)
            records = counting(sum(map(len, piece)))
            missing = pa.array([at for at, error in nulls.items() if error is None], pa.int64())
            cells = batch.to_struct_array()
            if self._options.rows:
                cells = pa.ListArray.from_arrays(_bounds(owners, len(records)), cells)
            if len(missing):
                cells = cells.take(pc.if_else(pc.is_in(records, missing), None, records))
            chunks.append(cells)
        return pa.chunked_array(chunks, self.cell_type)

    @property
    def cell_type(self) -> pa.DataType:
        return pa.list_(pa.struct(self.schema)) if self._options.rows else pa.struct(self.schema)

    def _build(self, piece: list[Run]) -> _Built:
        spans = spans_of(piece)
        return piece, spans, self._converter.build(spans)

    def _finish(
        self, piece: list[Run], spans: Spans, built: Any, memory: Memory
    ) -> tuple[pa.RecordBatch, pa.Array | None, dict[int, str | None]]:
        rows = self._converter.finish(spans, built, memory)
        columns, owners, _ = rows
        nulls = self._nulls(piece, rows) if rows.faults or any(run.nulls for run in piece) else {}
        if nulls:
            columns, owners = self._with_null_rows(rows, nulls, len(spans.starts))
        count = len(spans.starts) if owners is None else len(owners)
        if self._options.keeps_errors and not nulls:
            columns[ERROR_COLUMN] = pa.nulls(count, pa.string())
        for key, added in self.added:
            values = pa.concat_arrays([_facts(run, key, added.type) for run in piece])
            columns[added.name] = values if owners is None else values.take(owners)
        if not self._names:
            nothing = pa.Array.from_buffers(pa.struct([]), count, [None], children=[])
            return pa.RecordBatch.from_struct_array(nothing), owners, nulls
        arrays = [columns[name] for name in self._names]
        return pa.RecordBatch.from_arrays(arrays, schema=self.schema), owners, nulls

    def _nulls(self, piece: list[Run], rows: Rows) -> dict[int, str | None]:
        """Return the records that give one null row each, with their errors, or raise the first."""
        firsts = list(accumulate(map(len, piece), initial=0))
        known = {
            first + record: error
            for first, run in zip(firsts, piece, strict=False)
            for record, error in run.nulls.items()
        }
        nulls: dict[int, str | None] = {}
        for record in sorted({*known, *rows.faults}):
            at = bisect_right(firsts, record) - 1
            if record in known:
                error = known[record]
            else:
                error = piece[at].error(record - firsts[at], rows.faults[record])
            if error is not None and not self._options.keeps_errors:
                raise error
            nulls[record] = None if error is None else valid_text(str(error))
        return nulls

    def _with_null_rows(
        self, rows: Rows, nulls: dict[int, str | None], count: int
    ) -> tuple[dict[str, pa.Array], pa.Array]:
        owners = counting(count) if rows.owners is None else rows.owners
        emptied = pa.array(list(nulls), pa.int64())
        kept = pc.indices_nonzero(pc.invert(pc.is_in(owners, emptied)))
        owners = pa.concat_arrays([owners.take(kept), emptied])
        order = pc.sort_indices(owners)
        places = pa.concat_arrays([kept, pa.nulls(len(nulls), kept.type)]).take(order)
        columns = {name: values.take(places) for name, values in rows.columns.items()}
        errors = [pa.nulls(len(kept), pa.string()), pa.array(list(nulls.values()), pa.string())]
        columns[ERROR_COLUMN] = pa.concat_arrays(errors).take(order)
        if self._marks_nulls:
            is_missing = pc.and_(places.is_null(), columns[ERROR_COLUMN].is_null())
            columns[UNKNOWN_COLUMN] = pc.if_else(is_missing, NO_MESSAGE, columns[UNKNOWN_COLUMN])
        return columns, owners.take(order)


def table_of(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """pyarrow cannot group by an enum whose dictionary grew from one batch to the next."""
    found = list(batches)
    table = pa.Table.from_batches(found, schema)
    return table.unify_dictionaries() if len(found) > 1 else table


def _meta_type(name: str, options: Options) -> pa.DataType:
    if name not in META:
        raise ValueError(f"a table's meta may name {', '.join(META)}; got {name!r}")
    return pa.int64() if options.portable and name not in ("file", "topic") else _META_TYPES[name]


def _facts(run: Run, key: str, kind: pa.DataType) -> pa.Array:
    batch, name = run.batch, key[1:-1]
    if key in run.constants:
        return pa.repeat(pa.scalar(run.constants[key], kind), len(run))
    if name == "number":
        return counting(len(run), batch.first) if batch.numbers is None else to_arrow(batch.numbers)
    if batch.records is None or name not in META[2:]:
        return pa.nulls(len(run), kind)
    values = (getattr(record, name) for record in batch.records)
    return pa.array([None if value == "" else value for value in values], kind)


def _bounds(owners: pa.Array, count: int) -> pa.Array:
    """Return where the rows of each record start, and where the last end."""
    counts = owners.value_counts()
    sizes = counts.field("counts").take(
        pc.index_in(counting(count + 1, -1), counts.field("values"))
    )
    return pc.cumulative_sum(sizes.fill_null(0)).cast(pa.int32())


def _in_threads(
    work: Callable[[list[Run]], _Built], pieces: Iterator[list[Run]], threads: int
) -> Iterator[_Built]:
    """The caller is one of the threads: it reads, and builds when the others have enough."""
    waiting: deque[Future[_Built]] = deque()
    with ThreadPoolExecutor(threads - 1) as pool:
        while True:
            try:
                piece = next(pieces, None)
            except Exception:
                yield from (each.result() for each in waiting)
                raise
            if piece is None:
                break
            if sum(not each.done() for each in waiting) <= 2 * (threads - 1):
                waiting.append(pool.submit(work, piece))
            else:
                waiting.append(Future())
                waiting[-1].set_result(work(piece))
            while len(waiting) > 3 * threads or (waiting and waiting[0].done()):
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)
