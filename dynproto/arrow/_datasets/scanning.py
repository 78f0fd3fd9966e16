"""The functions that open sources as a table."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pyarrow as pa
from attrs import evolve

from dynproto import records
from dynproto._support.limits import DEFAULT_DEPTH, MAX_MESSAGE_SIZE
from dynproto.arrow._datasets.dataset import Dataset, Progress
from dynproto.arrow._datasets.features import Features
from dynproto.arrow._datasets.partitions import partition_columns
from dynproto.arrow._datasets.picking import Picking
from dynproto.arrow._datasets.reading import Part, Storage, Stream, run_of, stream_of
from dynproto.arrow._datasets.streaming import reader_of
from dynproto.arrow._neighbours.registry import Registry
from dynproto.arrow._options import Columns, Options, at_least, check_choice, descriptor_of
from dynproto.arrow._types import valid_text


def scan(
    message_class: Any,
    source: Any,
    framing: str | None = "auto",
    *,
    columns: Columns = None,
    rows: str | None = None,
    where: str | None = None,
    features: bool = False,
    meta: Sequence[str] = (),
    partitions: bool = True,
    enums: str = "names",
    time_unit: str | None = None,
    unroll: int = 0,
    unknown: str = "keep",
    errors: str = "raise",
    portable: bool = False,
    form: str | None = None,
    compression: str | None = "auto",
    topics: Collection[str] | None = None,
    type_name: str | None = None,
    registry: Any = None,
    guess: bool = False,
    ignore_unknown: bool = False,
    max_record_size: int = MAX_MESSAGE_SIZE,
    max_recursion_depth: int = DEFAULT_DEPTH,
    storage_options: Mapping[str, Any] | None = None,
    threads: int = 1,
    progress: Progress | None = None,
) -> Dataset:
    """Return the records of files, folders, globs or URLs as one table, which is read when used.

    `source` is one of those, a list of them, or a binary stream. The files are listed at once. With
    `features`, or with None for the class where records name their types, finding the columns takes
    a pass over them. A source that stands for no file raises FileNotFoundError.
    """
    options = Options(
        columns=columns,
        rows=rows,
        enums=enums,
        time_unit=time_unit,
        unroll=unroll,
        unknown=unknown,
        errors=errors,
        portable=portable,
        max_recursion_depth=max_recursion_depth,
    )
    check_choice("framing", framing, ("auto", *records.FRAMINGS, "single", None))
    storage = Storage(
        framing=framing,
        form=form,
        compression=compression,
        topics=topics,
        type_name=type_name,
        guess=guess,
        ignore_unknown=ignore_unknown,
        drops_unknown=unknown == "drop",
        has_nulls=registry is not None,
        goes_on=options.keeps_errors,
        max_record_size=max_record_size,
        max_recursion_depth=max_recursion_depth,
    )
    picking = Picking(
        descriptor=None if message_class is None else descriptor_of(message_class),
        registry=None if registry is None else Registry(registry),
        type_name=type_name,
        where=where,
        max_recursion_depth=max_recursion_depth,
    )
    is_read_twice = features or message_class is None
    files: list[Any] = _files(source, storage_options, is_read_twice=is_read_twice)
    if framing is None:
        files = records.without_empty_shards(files)
    added, values = partition_columns([file.partition if partitions else {} for file in files])
    data = Dataset(
        parts=[
            Part(file, own | {"(file)": valid_text(file.name) or None})
            for file, own in zip(files, values, strict=True)
        ],
        storage=storage,
        picking=picking,
        given=options,
        meta=[meta] if isinstance(meta, str) else list(meta),
        partitions=added,
        threads=at_least(1, "threads", threads),
        progress=progress,
    )
    if message_class is None:
        picking = picking.with_versions_in(data._runs(data._reading()))
    picking.filters()
    if features:
        return evolve(data, picking=picking, features=Features(picking.descriptors[0], options))
    data = evolve(data, picking=picking)
    data.schema  # noqa: B018 - a mistaken column is reported now
    return data


def _files(
    source: Any, storage_options: Mapping[str, Any] | None, *, is_read_twice: bool
) -> list[records.File | Stream]:
    is_one = isinstance(source, str | bytes | os.PathLike | records.File) or hasattr(source, "read")
    sources = [source] if is_one else list(source)
    streams = [each for each in sources if hasattr(each, "read")]
    found: list[records.File | Stream] = []
    if streams:
        for each in sources:
            is_stream = hasattr(each, "read")
            found += (
                [stream_of(each)]
                if is_stream
                else _files(each, storage_options, is_read_twice=False)
            )
    else:
        listed = records.find_files(sources, storage_options=storage_options)
        found = [Stream(each.name, each.open) if each.size is None else each for each in listed]
    return [each.saved() if is_read_twice and isinstance(each, Stream) else each for each in found]


def read(
    message_class: Any,
    source: Any,
    framing: str = "auto",
    columns: Columns = None,
    rows: str | None = None,
    threads: int = 1,
    *,
    meta: Sequence[str] = (),
    enums: str = "names",
    time_unit: str | None = None,
    unroll: int = 0,
    unknown: str = "keep",
    errors: str = "raise",
    portable: bool = False,
    compression: str | None = "auto",
    topics: Collection[str] | None = None,
    guess: bool = False,
    ignore_unknown: bool = False,
    max_record_size: int = MAX_MESSAGE_SIZE,
    max_recursion_depth: int = DEFAULT_DEPTH,
) -> pa.RecordBatchReader:
    """Stream a path, a binary stream or an iterable of `records.Batch` as a table.

    It is `scan(...).to_reader()`, with no columns for the folders on the path.
    """
    is_stored = isinstance(source, str | bytes | os.PathLike) or hasattr(source, "read")
    data = scan(
        message_class,
        source if is_stored else [],
        framing,
        columns=columns,
        rows=rows,
        meta=meta,
        partitions=False,
        enums=enums,
        time_unit=time_unit,
        unroll=unroll,
        unknown=unknown,
        errors=errors,
        portable=portable,
        compression=compression,
        topics=topics,
        guess=guess,
        ignore_unknown=ignore_unknown,
        max_record_size=max_record_size,
        max_recursion_depth=max_recursion_depth,
        threads=threads,
    )
    if is_stored:
        return data.to_reader()
    runs = (run_of(_checked(batch), False) for batch in source)
    return reader_of(data.schema, data._tabulator.batches(runs, threads=threads, may_wait=False))


def _checked(batch: object) -> records.Batch:
    if not isinstance(batch, records.Batch):
        found = type(batch).__name__
        raise TypeError(f"expected a path, a stream or batches, got a {found}; decode takes bytes")
    return batch
