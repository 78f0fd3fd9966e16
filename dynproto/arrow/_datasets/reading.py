"""From the parts of a data set to runs of records, in order."""

import shutil
import warnings
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice, pairwise
from tempfile import NamedTemporaryFile
from typing import Any

import pyarrow as pa
from attrs import define, evolve, field, frozen

from dynproto import GetMessageClass, records
from dynproto._support.compressions import LINES_SUFFIXES, compression_by_name, form_suffix
from dynproto._support.limits import DEFAULT_DEPTH, MAX_MESSAGE_SIZE
from dynproto.arrow._runs import BATCH_BYTES, Run
from dynproto.records import File, Place, RecordError

_LEAST_CHUNK = 1 << 16
_REQUESTS_AHEAD = 8


@define(eq=False)
class Stream:
    """Stands where a File does, for what can be read only once unless it is `saved`."""

    name: str
    _open: Callable[[], AbstractContextManager[Any]]
    size: int | None = None
    filesystem = None
    partition: Mapping[str, str | None] = field(factory=dict)
    _is_used: bool = False

    def open(self, *, seeks: bool = False) -> AbstractContextManager[Any]:
        if self._is_used:
            raise ValueError(
                f"{self.name or 'the stream'} has been read; only a file is read twice"
            )
        self._is_used = True
        return self._open()

    def saved(self) -> "_Saved":
        copy = NamedTemporaryFile()  # noqa: SIM115 - it goes with its holder
        with self.open() as stream:
            shutil.copyfileobj(stream, copy)
        copy.flush()
        return _Saved(self.name, copy.name, copy.tell(), copy=copy)


@frozen
class _Saved(File):
    copy: Any = field(kw_only=True, eq=False)


def stream_of(source: Any) -> Stream:
    name = getattr(source, "name", "")
    return Stream(name if isinstance(name, str) else "", lambda: nullcontext(source))


@frozen
class Part:
    """A file, or its records from `start` up to the offset `stop`."""

    file: File | Stream
    constants: Mapping[str, Any] = field(factory=dict)
    start: Place | None = None
    stop: int | None = None

    @property
    def size(self) -> int:
        end = (self.file.size or 0) if self.stop is None else self.stop
        return end - (self.start.offset if self.start else 0)

    def is_over(self, size: int) -> bool:
        """Tell whether it is large enough to be cut, as far as its size and name show."""
        is_large = self.size > size + size // 2
        return is_large and isinstance(self.file, File) and not compression_by_name(self.file.name)

    def cut(self, size: int, storage: "Storage") -> "list[Part]":
        """Read it through, to find where a record starts about every `size` bytes."""
        first = self.start or Place()
        with self.file.open(seeks=True) as stream:
            try:
                reader = evolve(storage, goes_on=False).reader(self.file, stream, None)
            except RecordError:
                return [self]
            if self.start is not None:
                reader.seek(self.start, self.stop)
            places = [each for each in reader.places(size) if each.offset > first.offset]
        if not places:
            return [self]
        return [
            evolve(self, start=start, stop=following.offset if following else self.stop)
            for start, following in pairwise([first, *places, None])
        ]


@frozen(kw_only=True)
class Storage:
    """The options of a `records.Reader`."""

    framing: str | None
    form: str | None = None
    compression: str | None = "auto"
    topics: Collection[str] | None = None
    type_name: str | None = None
    guess: bool = False
    ignore_unknown: bool = False
    drops_unknown: bool = False
    has_nulls: bool = False
    goes_on: bool = False
    max_record_size: int = MAX_MESSAGE_SIZE
    max_recursion_depth: int = DEFAULT_DEPTH

    def reader(self, file: File | Stream, stream: Any, message_class: Any) -> records.Reader:
        is_small = file.size is not None and not compression_by_name(file.name)
        size = min(max(file.size or 0, _LEAST_CHUNK), BATCH_BYTES) if is_small else BATCH_BYTES
        has_lines = self.framing is None and form_suffix(file.name) in LINES_SUFFIXES
        return records.Reader(
            stream,
            "auto" if has_lines else self.framing,
            form=self.form,
            message_class=message_class,
            compression=self.compression,
            topics=self.topics,
            type_name=self.type_name,
            guess=self.guess,
            has_nulls=self.has_nulls,
            unknown="drop" if self.drops_unknown else "keep",
            ignore_unknown=self.ignore_unknown,
            max_recursion_depth=self.max_recursion_depth,
            max_record_size=self.max_record_size,
            chunk_size=size,
            goes_on=self.goes_on,
            name=file.name,
        )


class Reading:
    """One pass. `done` is the bytes behind it, and `unseen` the topics that no file of it has."""

    def __init__(self, storage: Storage, descriptor: Any, threads: int) -> None:
        self._storage, self._threads = storage, threads
        self._class = descriptor and GetMessageClass(descriptor)
        self.done = 0
        topics = storage.topics or ()
        self.unseen = {topics} if isinstance(topics, str) else set(topics)
        self._has_records = False
        self._absence: RecordError | None = None

    def check_picks(self) -> None:
        """A file may lack a topic or the type that is picked, but not every file."""
        if self._absence and (self.unseen or not self._has_records):
            raise self._absence

    def runs(self, parts: Sequence[Part]) -> Iterator[Run]:
        ahead = 0
        if len(parts) > 1 and parts[0].file.filesystem is not None:
            ahead = _REQUESTS_AHEAD
        elif len(parts) > 1 and self._threads > 1 and compression_by_name(parts[0].file.name):
            ahead = self._threads
        streams: Iterable[Iterator[tuple[Run, int]]] = map(self._of_part, parts)
        for part, found in zip(parts, _started(streams, ahead) if ahead else streams, strict=True):
            before = self.done
            for run, position in found:
                self.done = before + position - (part.start.offset if part.start else 0)
                self._has_records |= len(run) > len(run.nulls)
                yield run
            self.done = max(self.done, before + part.size)

    def _of_part(self, part: Part) -> Iterator[tuple[Run, int]]:
        with part.file.open(seeks=part.start is not None) as stream:
            try:
                reader = self._storage.reader(part.file, stream, self._class)
                if part.start is not None:
                    reader.seek(part.start, part.stop)
                if self._class is None and not _names_types(reader, self._storage):
                    raise TypeError(f"{part.file.name} does not name its types; give a class")
                for batch in reader.batches(self._class, BATCH_BYTES):
                    run = run_of(batch, self._class is None)
                    run.constants, run.explain = part.constants, reader.explain
                    yield run, reader.position
            except RecordError as error:
                if error.is_absent:
                    self._note(error)
                    return
                if not self._storage.goes_on:
                    raise
                (batch,) = records.Batch.gather([records.Record.of_fault(error)])
                yield evolve(run_of(batch, False), constants=part.constants), 0
                return
        self.unseen.clear()
        if (status := reader.format.trailers.get("grpc-status", "0")) != "0":
            warnings.warn(f"{part.file.name} ends with the grpc-status {status}", stacklevel=2)

    def _note(self, absence: RecordError) -> None:
        """Keep the error of the file that lacks the least."""
        self.unseen.intersection_update(absence.absent_topics)
        if not self._absence or len(absence.absent_topics) < len(self._absence.absent_topics):
            self._absence = absence


def _names_types(reader: records.Reader, storage: Storage) -> bool:
    return reader.format.framing == "mcap" or storage.has_nulls


def run_of(batch: records.Batch, has_own_types: bool) -> Run:
    run = Run(batch)
    if batch.records is not None:
        run.nulls = {place: each.fault for place, each in enumerate(batch.records) if each.fault}
    if batch.records is not None and has_own_types:
        types = [each.descriptor for each in batch.records]
        run.writers = list(filter(None, dict.fromkeys(types)))
        places = {writer: place for place, writer in enumerate(run.writers)}
        run.which = pa.array(map(places.get, types), pa.int32(), size=len(types))  # type: ignore[arg-type]
    return run


def _started(streams: Iterable[Iterator[Any]], ahead: int) -> Iterator[Iterator[Any]]:
    """Open the next files in threads, since that waits on a network or a decompressor.

    Two items are enough to see a small file to its end.
    """

    def start(stream: Iterator[Any]) -> Iterator[Any]:
        first: list[Any] = []
        try:
            first.extend(islice(stream, 2))
        except Exception as error:  # noqa: BLE001 - it is raised in its turn
            return chain(first, _raising(error))
        return chain(first, stream)

    waiting: deque[Future[Iterator[Any]]] = deque()
    with ThreadPoolExecutor(ahead) as pool:
        for stream in streams:
            waiting.append(pool.submit(start, stream))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _raising(error: Exception) -> Iterator[Any]:
    raise error
    yield
