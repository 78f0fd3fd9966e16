"""From serialized messages to Arrow."""

import os
import warnings
from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from operator import index
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from dynproto import DecodeError, GetMessageClass, records
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.arrow._arrays import Assembler
from dynproto.arrow._building import build
from dynproto.arrow._columns import TICKS_PER_SECOND, Kind
from dynproto.arrow._schema import Plan

BATCH_BYTES = 1 << 21
# Every record takes room in every column, however few of its fields are set.
BATCH_CELLS = 1 << 21


def schema(
    message_class: Any,
    columns: Sequence[str] | None = None,
    rows: str | None = None,
    **options: Any,
) -> pa.Schema:
    """Return the schema that `read` and `decode` give with the same arguments."""
    return _Decoder(message_class, columns, rows, 1, **options).schema


def read(
    message_class: Any,
    source: Any,
    framing: str = "varint",
    columns: Sequence[str] | None = None,
    rows: str | None = None,
    threads: int = 1,
    **options: Any,
) -> pa.RecordBatchReader:
    """Stream the records of a path, a binary stream or an iterable of `records.Batch` as a table.

    `columns` picks fields by path. `rows` names a repeated field whose elements are the rows.
    The options are `enums`, `time_unit`, `unroll`, `unknown`, `errors` and `max_recursion_depth`.
    """
    decoder = _Decoder(message_class, columns, rows, threads, **options)
    if isinstance(source, str | bytes | os.PathLike) or hasattr(source, "read"):
        own_class = GetMessageClass(decoder.plan.descriptor)
        source = records.batches(source, framing, message_class=own_class, size=BATCH_BYTES)
    pieces = (_Piece(_checked(batch), ()) for batch in source)
    return pa.RecordBatchReader.from_batches(decoder.schema, decoder.batches(pieces))


def decode(
    message_class: Any,
    payloads: Any,
    columns: Sequence[str] | None = None,
    rows: str | None = None,
    threads: int = 1,
    **options: Any,
) -> pa.Table:
    """Return a table of a binary column or an iterable of bytes. A null payload is a null row.

    The other arguments are those of `read`.
    """
    decoder = _Decoder(message_class, columns, rows, threads, **options)
    return pa.Table.from_batches(list(decoder.batches(_pieces_of(payloads))), decoder.schema)


class _Piece(NamedTuple):
    """The records of a batch from `start` to `stop`. Those in `missing` are null."""

    batch: records.Batch
    missing: Sequence[int]
    start: int = 0
    stop: int = 0


_Waiting = deque[tuple[_Piece, Future[Any]]]


class _Decoder:
    def __init__(
        self,
        message_class: Any,
        columns: Sequence[str] | None,
        rows: str | None,
        threads: int,
        *,
        max_recursion_depth: int = DEFAULT_DEPTH,
        **options: Any,
    ) -> None:
        if index(threads) < 1:
            raise ValueError(f"threads must be at least 1, got {threads}")
        self.plan = Plan(message_class, columns, rows, **options)
        self._threads = threads
        self._limit = depth_limit(max_recursion_depth)
        self._columns = list(self.plan.root.walk())
        self._assembler = Assembler(self.plan)
        self._warned: set[str] = set()
        nothing = _Piece(records.Batch(b"", array("q"), array("q"), array("q"), 1), ())
        self.schema: pa.Schema = self._finish(nothing, self._build(nothing)).schema

    def batches(self, pieces: Iterable[_Piece]) -> Iterator[pa.RecordBatch]:
        step = max(BATCH_CELLS // self.plan.column_count, 64)
        bounded = (
            piece._replace(start=start, stop=min(start + step, len(piece.batch)))
            for piece in pieces
            for start in range(0, len(piece.batch), step)
        )
        if self._threads == 1:
            return (self._finish(piece, self._build(piece)) for piece in bounded)
        return self._in_threads(bounded)

    def _in_threads(self, pieces: Iterator[_Piece]) -> Iterator[pa.RecordBatch]:
        """The caller is one of the threads: it reads, and builds when the others have enough."""
        waiting: _Waiting = deque()
        helpers = self._threads - 1
        with ThreadPoolExecutor(helpers) as pool:
            while True:
                try:
                    piece = next(pieces, None)
                except DecodeError:
                    # The whole records before the damage come first.
                    yield from self._finished(waiting, 0)
                    raise
                if piece is None:
                    break
                if sum(not built.done() for _, built in waiting) <= 2 * helpers:
                    waiting.append((piece, pool.submit(self._build, piece)))
                else:
                    waiting.append((piece, Future()))
                    waiting[-1][1].set_result(self._build(piece))
                yield from self._finished(waiting, 3 * self._threads)
            yield from self._finished(waiting, 0)

    def _finished(self, waiting: _Waiting, most_left: int) -> Iterator[pa.RecordBatch]:
        while len(waiting) > most_left or (waiting and waiting[0][1].done()):
            piece, built = waiting.popleft()
            yield self._finish(piece, built.result())

    def _build(self, piece: _Piece) -> Any:
        plan, batch, part = self.plan, piece.batch, slice(piece.start, piece.stop)
        bounds = batch.starts[part].tobytes(), batch.ends[part].tobytes()
        ticks = TICKS_PER_SECOND[plan.time_unit]
        # Arrow's own pool keeps its pages, where each thread's malloc would fault them in anew.
        return build(
            plan.descriptor, plan.root, batch.data, *bounds, self._limit, ticks, pa.allocate_buffer
        )

    def _finish(self, piece: _Piece, built: Any) -> pa.RecordBatch:
        buffers, faults, has_rounded, is_canonical = built
        reasons = {record: self._reason(column) for record, column in faults.items()}
        structs = self._assembler.records(buffers, is_canonical, reasons)
        nulls: dict[int, str | None] = {}
        for record in sorted(reasons):
            error = self._error(piece.batch, piece.start + record, reasons[record])
            if not self.plan.keeps_errors:
                raise error
            nulls[record] = str(error)
        nulls |= {at - piece.start: None for at in piece.missing if piece.start <= at < piece.stop}
        if self.plan.unknown == "warn" and self._assembler.has_unknown:
            self._warn_once("unknown fields are left out of the table, as unknown='warn' asks")
        if has_rounded:
            self._warn_once(f"times lose the digits below time_unit={self.plan.time_unit!r}")
        return self._assembler.batch(structs, nulls)

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            warnings.warn(warning, stacklevel=2)

    def _reason(self, place: int) -> str:
        column = self._columns[place]
        if column.source is None:
            return "the record is too large"
        if column.kind in (Kind.TIMESTAMP, Kind.DURATION):
            return (
                f"{column.source.full_name} is not a valid time, or is out of range for "
                f"time_unit={self.plan.time_unit!r}"
            )
        return f"{column.source.full_name} is not valid UTF-8, which Arrow's strings must be"

    def _error(self, batch: records.Batch, record: int, reason: str) -> DecodeError:
        message_class = GetMessageClass(self.plan.descriptor)
        try:
            message_class.FromString(batch.record(record).data, max_recursion_depth=self._limit)
        except DecodeError as error:
            return batch.error(record, error)
        return batch.error(record, DecodeError(reason))


def _checked(batch: object) -> records.Batch:
    if not isinstance(batch, records.Batch):
        found = type(batch).__name__
        raise TypeError(f"expected a path, a stream or batches, got a {found}; decode takes bytes")
    return batch


def _pieces_of(payloads: Any) -> Iterator[_Piece]:
    """Copy the payloads a batch at a time, since the engine only reads what cannot change."""
    if isinstance(payloads, str | bytes | bytearray | memoryview):
        raise TypeError("payloads must be a column or an iterable of bytes, not a single one")
    if not isinstance(payloads, pa.Array | pa.ChunkedArray):
        is_arrow = hasattr(payloads, "__arrow_c_stream__") and not hasattr(payloads, "iloc")
        payloads = pa.chunked_array(payloads) if is_arrow else pa.array(payloads, pa.large_binary())
    if payloads.type not in (pa.binary(), pa.large_binary(), pa.null(), pa.binary_view()):
        raise TypeError(f"payloads must be binary, got {payloads.type}")
    first = 1
    for chunk in payloads.chunks if isinstance(payloads, pa.ChunkedArray) else [payloads]:
        column = chunk.cast(pa.large_binary())
        if not len(column):
            continue
        bounds = memoryview(column.buffers()[1]).cast("B")[8 * column.offset :]
        bounds, start = bounds[: 8 * (len(column) + 1)].cast("q"), 0
        while start < len(column):
            stop = bisect_left(bounds, bounds[start] + BATCH_BYTES, start + 1, len(column))
            yield _piece_of(column.slice(start, stop - start), bounds[start], bounds[stop], first)
            first, start = first + stop - start, stop


def _piece_of(column: pa.Array, low: int, high: int, first: int) -> _Piece:
    _, offsets, content = column.buffers()
    bounds = pa.Array.from_buffers(pa.int64(), len(column) + 1, [None, offsets], 0, column.offset)
    moved = pc.subtract(bounds, low)
    places = array("q", moved.buffers()[1].to_pybytes()[: 8 * len(moved)])
    starts, ends = places[:-1], places[1:]
    missing = pc.indices_nonzero(column.is_null()).to_pylist() if column.null_count else []
    for record in missing:
        ends[record] = starts[record]
    data = content.slice(low, high - low).to_pybytes() if high > low else b""
    return _Piece(
        records.Batch(data, starts, ends, array("q", bytes(8 * len(starts))), first), missing
    )
