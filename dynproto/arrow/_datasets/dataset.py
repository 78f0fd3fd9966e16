"""A table that lies in many files, and is read when it is used."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
from attrs import define, evolve, field, fields

from dynproto._support.suggestions import did_you_mean
from dynproto.arrow._datasets.features import Features
from dynproto.arrow._datasets.picking import Picking
from dynproto.arrow._datasets.reading import Part, Reading, Storage
from dynproto.arrow._datasets.streaming import reader_of
from dynproto.arrow._neighbours import frames, spark
from dynproto.arrow._options import Options, at_least
from dynproto.arrow._plan import Plan
from dynproto.arrow._runs import Run
from dynproto.arrow._tabulating import Tabulator, table_of
from dynproto.records import File

Progress = Callable[[int, int], object]
Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]
PART_BYTES = 64 << 20


@define(slots=False, eq=False, repr=False, kw_only=True)
class Dataset:
    """What `scan` returns. Each use reads the files anew, in constant memory.

    DuckDB, pyarrow and whatever else takes Arrow's streams take it as it is. It pickles.
    """

    _parts: Sequence[Part]
    _storage: Storage
    _picking: Picking
    _given: Options
    # With these, the columns are not known until the files have been read.
    _features: Features | None = None
    _meta: Sequence[str] = ()
    _partitions: Sequence[pa.Field] = ()
    _only: Sequence[str] | None = None
    _threads: int = 1
    _progress: Progress | None = field(default=None)
    # A file may lack a topic or type, but not every file that was scanned.
    _is_whole: bool = True

    def __getstate__(self) -> dict[str, Any]:
        """A callback belongs to the process that gave it."""
        settled = self._but(progress=None)
        return {each.name: getattr(settled, each.name) for each in fields(Dataset)}

    def __repr__(self) -> str:
        name = self._picking.descriptors[0].full_name
        return f"<Dataset of {name}: {self.size:,} bytes in {len(self.files):,} files>"

    @cached_property
    def _options(self) -> Options:
        if self._features is None:
            return self._given
        return self._features.options_for(self._of_holders(self._features))

    def _of_holders(self, features: Features) -> Iterator[pa.RecordBatch]:
        return evolve(self, given=features.reading, features=None).to_batches()

    def _but(self, **changes: Any) -> "Dataset":
        settled: dict[str, Any] = {"given": self._options, "features": None}
        return evolve(self, **settled | changes)

    @cached_property
    def _tabulator(self) -> Tabulator:
        return Tabulator(
            self._picking.descriptors,
            self._options,
            meta=self._meta,
            partitions=self._partitions,
            only=self._only,
        )

    @property
    def schema(self) -> pa.Schema:
        """The names and types of the columns."""
        return self._tabulator.schema

    @property
    def files(self) -> list[str]:
        """The names of the files, in the order of the rows."""
        return list(dict.fromkeys(part.file.name for part in self._parts))

    @property
    def size(self) -> int:
        """How many bytes of them it has, as they are stored."""
        return sum(part.size for part in self._parts)

    def select(self, columns: Sequence[str]) -> "Dataset":
        """Return it with only these columns, by name. The others are then not built."""
        names = self.schema.names
        for name in set(columns) - set(names):
            raise KeyError(f"there is no column {name!r}{did_you_mean(name, names)}")
        return self._but(only=list(dict.fromkeys(columns)))

    def split(self, size: int = PART_BYTES) -> list["Dataset"]:
        """Return data sets of about `size` stored bytes each, which have every row once, in order.

        A larger file is read through to find where its records start. One that is compressed,
        MCAP, text format or a JSON array stays whole.
        """
        with ThreadPoolExecutor(self._threads) as pool:
            return self._split(size, pool.map)

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        """Yield the rows, those of about 2 MiB of records at a time."""
        runs = self._picking.picked(self._runs(self._reading()), is_whole=self._is_whole)
        # A pipe's records are passed on as they come.
        may_wait = all(isinstance(part.file, File) for part in self._parts)
        return self._tabulator.batches(runs, threads=self._threads, may_wait=may_wait)

    def to_reader(self) -> pa.RecordBatchReader:
        """Return the batches as pyarrow's stream."""
        return reader_of(self.schema, self.to_batches())

    def to_table(self) -> pa.Table:
        """Read all of it into memory."""
        features = self._features
        if not features or "_options" in vars(self) or self._given.columns != Options().columns:
            return table_of(self.to_batches(), self.schema)
        # What is kept anyway need not be read twice.
        held = deque(self._of_holders(features))
        self._options = features.options_for(held)
        plan = Plan(self._picking.descriptors[0], self._options)
        batches = (features.spread(held.popleft(), plan, self.schema) for _ in range(len(held)))
        return table_of(batches, self.schema)

    def to_pandas(self) -> Any:
        """Read all of it into a frame of pandas, in Arrow's types, which lose nothing."""
        return frames.pandas_frame(self.to_table())

    def to_polars(self) -> Any:
        """Return a LazyFrame, which reads only the columns, partitions and rows of its query."""
        return frames.polars_frame(self)

    def to_dask(self, *, size: int = PART_BYTES) -> Any:
        """Return a frame of Dask, with a partition for each part of `split(size)`."""
        # Dask would have to know all of a dictionary's names beforehand.
        enums = "numbers" if self._options.enums == "numbers" else "strings"
        plain = self._but(given=evolve(self._options, enums=enums))
        return frames.dask_frame(plain._split(size, frames.dask_map))

    def to_spark(self, session: Any, *, size: int = PART_BYTES) -> Any:
        """Return a frame of Spark, in `portable` types, and a task for each of `split(size)`."""
        portable = self._but(given=evolve(self._options, portable=True))
        return spark.spark_frame(session, portable._split(size, partial(spark.spark_map, session)))

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = pa.RecordBatchReader.from_batches(self.schema, self.to_batches())
        return reader.__arrow_c_stream__(requested_schema)

    def _reading(self) -> Reading:
        return Reading(self._storage, self._picking.descriptor, self._threads)

    def _runs(self, reading: Reading) -> Iterator[Run]:
        total, report = self.size, self._progress or (lambda done, total: None)
        for run in reading.runs(self._parts):
            yield run
            report(reading.done, max(total, reading.done))
        if self._is_whole:
            reading.check_picks()
        report(reading.done, max(total, reading.done))

    def _split(self, size: int, map_: Map) -> list["Dataset"]:
        """`map_` runs the passes over the large files, where there are workers for them."""
        at_least(1, "size", size)
        large = [part for part in self._parts if part.is_over(size)]
        cut = partial(Part.cut, size=size, storage=self._storage)
        cuts = iter(map_(cut, large) if len(large) > 1 else map(cut, large))
        groups: list[list[Part]] = [[]]
        held = 0
        for whole in self._parts:
            for part in next(cuts) if whole.is_over(size) else [whole]:
                if groups[-1] and held + part.size // 2 > size:
                    groups.append([])
                    held = 0
                groups[-1].append(part)
                held += part.size
        if self._is_whole and all(isinstance(part.file, File) for part in self._parts):
            self._check_picks()
        return [self._but()] if len(groups) == 1 else list(map(self._with_parts, groups))

    def _check_picks(self) -> None:
        """No part of a split could tell a mistyped topic or type from one that its files lack."""
        quiet = self._but(storage=evolve(self._storage, goes_on=True), progress=None)
        reading = quiet._reading()
        has_records = False
        for run in self._picking.typed(quiet._runs(reading), is_whole=True):
            has_records |= len(run) > len(run.nulls)
            if has_records and not reading.unseen:
                return

    def _with_parts(self, parts: Sequence[Part]) -> "Dataset":
        return self._but(parts=parts, is_whole=False)

    def _constants(self) -> pa.Table:
        """Return a row for each part, of the columns whose values its rows share."""
        return pa.table(
            {
                column.name: pa.array([part.constants[key] for part in self._parts], column.type)
                for key, column in self._tabulator.added
                if self._parts and key in self._parts[0].constants
            }
        )
