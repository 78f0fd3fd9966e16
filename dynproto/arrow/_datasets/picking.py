"""Which records become rows, and the type that each is read as."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve, frozen

from dynproto import DecodeError, Descriptor, GetMessageClass, SchemaError, tools
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto._support.suggestions import is_named
from dynproto.arrow._neighbours.registry import Registry, read_as
from dynproto.arrow._runs import Run

_NO_SCHEMA = "its channel has no schema; pick the others by their topics or type"


@frozen(kw_only=True)
class Picking:
    """With no `descriptor`, records name their own types, of which `versions` has one of each."""

    descriptor: Descriptor | None
    versions: Sequence[Descriptor] = ()
    registry: Registry | None = None
    type_name: str | None = None
    where: str | None = None
    max_recursion_depth: int = DEFAULT_DEPTH

    @property
    def descriptors(self) -> Sequence[Descriptor]:
        return [self.descriptor] if self.descriptor else self.versions

    def with_versions_in(self, runs: Iterable[Run]) -> "Picking":
        found: dict[object, Descriptor] = {}
        first_error = None
        for run in self.typed(runs, is_whole=True):
            for _, writer in run.written_by():
                found.setdefault(_content(writer), writer)
                first = next(iter(found.values()))
                if first.full_name != writer.full_name:
                    raise SchemaError(
                        f"a table holds one type, and the records have {first.full_name} and "
                        f"{writer.full_name}; type_name= or --type picks one"
                    )
            first_error = first_error or next(filter(None, run.nulls.values()), None)
        if not found:
            raise first_error or SchemaError("no record has a type, so there are no columns")
        return evolve(self, versions=list(found.values()))

    def filters(self) -> list[tools.Filter | None]:
        """A filter need not fit every version, and picks no record of one that it does not fit."""
        found: list[Any] = []
        for descriptor in self.descriptors if self.where is not None else ():
            try:
                found.append(tools.Filter(descriptor, str(self.where)))
            except (KeyError, ValueError) as error:
                found.append(error)
        if found and all(isinstance(each, Exception) for each in found):
            raise found[0]
        return [None if isinstance(each, Exception) else each for each in found]

    def picked(self, runs: Iterable[Run], *, is_whole: bool) -> Iterator[Run]:
        places = {_content(each): place for place, each in enumerate(self.versions)}
        filters = self.filters()
        tombstones = 0
        for run in self.typed(runs, is_whole=is_whole):
            if missing := {record for record, error in run.nulls.items() if error is None}:
                tombstones += len(missing)
                run = run.take([each for each in range(len(run)) if each not in missing])
            if self.descriptor is None:
                run = _by_version(run, places)
            elif run.which is not None:
                run = read_as(self.descriptor, run)
            yield self._filtered(run, filters) if filters else run
        if tombstones:
            plural = "s" * (tombstones > 1)
            warnings.warn(
                f"{tombstones} tombstone{plural} had no message, and no row", stacklevel=2
            )

    def typed(self, runs: Iterable[Run], *, is_whole: bool) -> Iterator[Run]:
        """Leave out the values of other types. A part may have no others, but not the whole."""
        others: set[str] = set()
        has_picked = False
        for run in runs:
            if self.registry is not None:
                run = self.registry.unwrapped(run)
            for place, writer in run.written_by() if self.registry and self.type_name else ():
                if is_named(writer.full_name, str(self.type_name)):
                    has_picked = True
                else:
                    others.add(writer.full_name)
                    is_kept = pc.not_equal(run.which, place).fill_null(True)
                    run = run.take(pc.indices_nonzero(is_kept).to_pylist())
            yield run
        if others and not has_picked and is_whole:
            listed = ", ".join(sorted(others))
            raise SchemaError(f"no value is a {self.type_name}; their types are {listed}")

    def _filtered(self, run: Run, filters: list[tools.Filter | None]) -> Run:
        """A bad record stays, to be reported."""
        parsers = [GetMessageClass(each).FromString for each in self.descriptors]
        versions = [0] * len(run) if run.which is None else run.which.to_pylist()
        kept = []
        for record, (payload, version) in enumerate(zip(run.batch, versions, strict=True)):
            try:
                message = parsers[version](payload, max_recursion_depth=self.max_recursion_depth)
            except DecodeError:
                kept.append(record)
                continue
            if record in run.nulls or ((holds := filters[version]) and holds(message)):
                kept.append(record)
        return run.take(kept)


def _by_version(run: Run, places: dict[object, int]) -> Run:
    known = {place: places.get(_content(writer)) for place, writer in run.written_by()}
    if None in known.values():
        raise SchemaError("a record has a version that was not there when the files were scanned")
    which = pa.nulls(len(run), pa.int32()) if run.which is None else run.which
    for record in pc.indices_nonzero(which.is_null()).to_pylist():
        if record not in run.nulls:
            run.nulls[record] = run.error(record, DecodeError(_NO_SCHEMA))
    table = pa.array([known.get(place) for place in range(len(run.writers))], pa.int32())
    return evolve(run, writers=(), which=table.take(which).fill_null(0))


def _content(descriptor: Descriptor) -> object:
    """Each file brings its own copy of a schema, so versions are told apart by what they say."""
    files = [descriptor.file]
    for file in files:
        files += [each for each in file.dependencies if each not in files]
    return descriptor.full_name, tuple(each.serialized_pb for each in files)
