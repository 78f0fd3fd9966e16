"""Records on their way to a table, with what is known of where they came from."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from attrs import define, evolve, field

from dynproto import DecodeError, Descriptor
from dynproto.arrow._arrays import from_arrow, to_arrow
from dynproto.arrow._converting import Spans
from dynproto.records import Batch, RecordError

BATCH_BYTES = 1 << 21
# A run holds on to its file's reader, to explain an error.
_MOST_RUNS = 256


@define(eq=False)
class Run:
    """Records from one source. `constants` has the values of columns that all of them share.

    Those in `nulls` are not read: they have a fault already, or stand for no message. Where records
    name their types, `which` has for each the place of its type in `writers`.
    """

    batch: Batch
    nulls: dict[int, RecordError | None] = field(factory=dict)
    constants: Mapping[str, Any] = field(factory=dict)
    explain: Callable[[RecordError], RecordError] = lambda error: error
    writers: Sequence[Descriptor] = ()
    which: pa.Array | None = None

    def __len__(self) -> int:
        return len(self.batch)

    def error(self, record: int, cause: DecodeError) -> RecordError:
        return self.explain(self.batch.error(record, cause))

    def written_by(self) -> list[tuple[int, Descriptor]]:
        """Return the types that some record has, each after its place."""
        places = [] if self.which is None else self.which.unique().drop_null().to_pylist()
        return [(place, self.writers[place]) for place in places]

    def records_of(self, place: int) -> list[int]:
        return list(pc.indices_nonzero(pc.equal(self.which, place)).to_pylist())

    def take(self, records: Sequence[int]) -> "Run":
        """Return some of the records, which must ascend."""
        if len(records) == len(self):
            return self
        nulls = self.nulls and {
            place: self.nulls[each] for place, each in enumerate(records) if each in self.nulls
        }
        which = None if self.which is None else self.which.take(pa.array(records, pa.int64()))
        return evolve(self, batch=self.batch.take(records), nulls=dict(nulls), which=which)


def pieces_of(runs: Iterable[Run], most: int, *, may_wait: bool) -> Iterator[list[Run]]:
    """Cut runs to `most` records and, if they `may_wait`, put small ones together."""
    held: list[Run] = []
    size = count = 0
    try:
        for run in runs:
            for start in range(0, len(run), most):
                part = run.take(range(start, min(start + most, len(run))))
                size, count = size + len(run.batch.data), count + len(part)
                if held and (size > BATCH_BYTES or count > most):
                    yield held
                    held, size, count = [], len(run.batch.data), len(part)
                held.append(part)
                if size >= BATCH_BYTES * 3 // 4 or len(held) == _MOST_RUNS or not may_wait:
                    yield held
                    held, size, count = [], 0, 0
    except Exception:
        # The whole records before the damage come first.
        if held:
            yield held
        raise
    if held:
        yield held


def spans_of(piece: list[Run]) -> Spans:
    batches = [run.batch for run in piece]
    if len(piece) == 1:
        return Spans(batches[0].data, batches[0].starts, batches[0].ends, piece[0].which)
    starts, ends, shifts, counts, shift = array("q"), array("q"), array("q"), array("q"), 0
    for batch in batches:
        starts += batch.starts
        ends += batch.ends
        shifts.append(shift)
        counts.append(len(starts))
        shift += len(batch.data)
    moves = pc.run_end_decode(pa.RunEndEncodedArray.from_arrays(to_arrow(counts), to_arrow(shifts)))
    return Spans(
        b"".join([batch.data for batch in batches]),
        from_arrow(pc.add(to_arrow(starts), moves)),
        from_arrow(pc.add(to_arrow(ends), moves)),
        None if piece[0].which is None else pa.concat_arrays([run.which for run in piece]),
    )


def runs_of_column(payloads: Any) -> Iterator[Run]:
    """Copy the payloads a batch at a time, since the engine only reads what cannot change."""
    first = 1
    for chunk in _chunks(payloads):
        column = chunk.dictionary_decode() if isinstance(chunk, pa.DictionaryArray) else chunk
        if not isinstance(column, pa.BinaryArray | pa.LargeBinaryArray):
            is_fixed = pa.types.is_fixed_size_binary(column.type)
            if not is_fixed and column.type not in (pa.null(), pa.binary_view()):
                raise TypeError(f"payloads must be binary, got {column.type}")
            column = column.cast(pa.large_binary())
        if not len(column):
            continue
        _, offsets, content = column.buffers()
        ends, start = _bounds(column, offsets), 0
        while start < len(column):
            stop = bisect_left(ends, ends[start] + BATCH_BYTES, start + 1, len(column))
            low, high = ends[start], ends[stop]
            own = ends[start : stop + 1]
            own = from_arrow(pc.subtract(to_arrow(own), low)) if low else own
            data = content.slice(low, high - low).to_pybytes() if high > low else b""
            run = Run(Batch(data, own[:-1], own[1:], array("q", bytes(8 * (stop - start))), first))
            if column.null_count:
                missing = pc.indices_nonzero(column[start:stop].is_null())
                run.nulls = dict.fromkeys(missing.to_pylist())
            yield run
            first, start = first + stop - start, stop


def _bounds(column: pa.Array, offsets: pa.Buffer) -> "array[int]":
    first, count = column.offset, len(column) + 1
    is_large = isinstance(column, pa.LargeBinaryArray)
    # A cast has a fixed cost, which shows in a call on a few payloads.
    if count < 256 and not is_large:
        return array("q", memoryview(offsets)[4 * first : 4 * (first + count)].cast("i"))
    width = pa.int64() if is_large else pa.int32()
    bounds = pa.Array.from_buffers(width, count, [None, offsets], 0, first)
    return from_arrow(bounds if is_large else bounds.cast(pa.int64()))


def _chunks(payloads: Any) -> list[pa.Array]:
    if isinstance(payloads, pa.Array):
        return [payloads]
    if isinstance(payloads, str | bytes | bytearray | memoryview):
        raise TypeError("payloads must be a column or an iterable of bytes, not a single one")
    if not isinstance(payloads, pa.ChunkedArray):
        is_arrow = hasattr(payloads, "__arrow_c_stream__") and not hasattr(payloads, "iloc")
        payloads = pa.chunked_array(payloads) if is_arrow else pa.array(payloads, pa.large_binary())
    return payloads.chunks if isinstance(payloads, pa.ChunkedArray) else [payloads]
