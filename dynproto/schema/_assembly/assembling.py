"""Puts found files into a new pool: imports first, and one file for each name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from dynproto._support.errors import DecodeError, SchemaError
from dynproto._support.limits import with_headroom
from dynproto.descriptor import DescriptorPool, FileDescriptor
from dynproto.descriptor._fault import printable
from dynproto.descriptor._pool import BUILTIN_FILES
from dynproto.schema import _compiler
from dynproto.schema._assembly.sameness import are_releases_of_one_file, difference
from dynproto.schema._sources.found_files import Found, Serialized, Source, import_error

_LONGEST_CYCLE_SHOWN = 12


def assemble(candidates: Mapping[str, list[Found]], allow_unresolved: bool) -> DescriptorPool:
    """Return a pool with the best candidate for each name, having checked that the rest agree."""
    ranked = {name: _ranked(files) for name, files in candidates.items()}
    chosen = {name: files[0] for name, files in ranked.items()}
    order = _imports_first(chosen, chosen)
    if not allow_unresolved:
        _refuse_missing_imports(chosen)
    assembly = _Assembly(chosen, allow_unresolved)
    for name in order:
        file = assembly.add(name, chosen[name], assembly.pool)
        for other in ranked[name][1:]:
            assembly.compare(file, other)
    return assembly.pool


def _ranked(files: list[Found]) -> list[Found]:
    """Drop exact copies, and put first the one that says most, whatever order they came in."""
    if len(files) == 1:
        return files
    contents = ((f.text if isinstance(f, Source) else f.data, f) for f in reversed(files))
    distinct = list({(type(file), content): file for content, file in contents}.values())
    return sorted(distinct, key=_richness, reverse=True)


def _richness(file: Found) -> tuple[int, int, bytes]:
    if isinstance(file, Source):
        text = file.text
        return 2, len(text), text if isinstance(text, bytes) else text.encode(errors="replace")
    if file.name in BUILTIN_FILES:
        # These grow with each release, and the newest serves the importers of all of them.
        return 0, len(file.data) - file.size_of_source_info, file.data
    return bool(file.size_of_source_info), len(file.data), file.data


def _imports_first(names: Iterable[str], chosen: Mapping[str, Found]) -> list[str]:
    """Return the named files and all that they import, each after its imports."""
    done: dict[str, None] = {}
    # A given standard file must be in the pool before the pool has cause to supply its own.
    for first in sorted(names, key=lambda name: (name not in BUILTIN_FILES, name)):
        trail = {} if first in done else {first: _imports_of(first, chosen)}
        while trail:
            current = next(reversed(trail))
            name = next(trail[current], None)
            if name is None:
                done[trail.popitem()[0]] = None
            elif name in trail:
                raise _cycle_error(list(trail), name, chosen)
            elif name not in done:
                trail[name] = _imports_of(name, chosen)
    return list(done)


def _imports_of(name: str, chosen: Mapping[str, Found]) -> Iterator[str]:
    file = chosen[name]
    return (each for each in (*file.imports, *file.option_imports) if each in chosen)


def _cycle_error(trail: list[str], name: str, chosen: Mapping[str, Found]) -> SchemaError:
    cycle = [*trail[trail.index(name) :], name]
    shown = cycle if len(cycle) <= _LONGEST_CYCLE_SHOWN else [*cycle[:3], "...", *cycle[-3:]]
    reason = f"import cycle: {' -> '.join(map(printable, shown))}"
    return import_error(reason, name, chosen[name], cycle[1])


def _refuse_missing_imports(chosen: Mapping[str, Found]) -> None:
    importers = defaultdict(list)
    for name, file in sorted(chosen.items()):
        for imported in file.imports:
            if imported not in chosen and imported not in BUILTIN_FILES:
                importers[imported].append(name)
    if not importers:
        return
    missing, (first, *_) = next(iter(importers.items()))
    listed = ", ".join(
        printable(name) + ("" if first in users else f" (imported by {printable(users[0])})")
        for name, users in importers.items()
    )
    reason = (
        f"missing imports: {listed}; add them as sources, add their folder to include, or pass "
        "allow_unresolved=True to read their types as unknown fields"
    )
    raise import_error(reason, first, chosen[first], missing)


class _Assembly:
    def __init__(self, chosen: Mapping[str, Found], allow_unresolved: bool) -> None:
        self.pool = DescriptorPool(allow_unresolved=allow_unresolved)
        self._chosen = chosen

    def add(self, name: str, file: Found, pool: DescriptorPool) -> FileDescriptor:
        try:
            if isinstance(file, Source):
                return _compiler.build(file.parsed, name, pool)
            return pool.AddSerializedFile(file.data)
        except SchemaError as error:
            error.reason += self._origins(error, name, file)
            raise

    def _origins(self, error: SchemaError, name: str, file: Found) -> str:
        """Say where a faulty file came from, and any other that it clashes with."""
        words = {word.strip("',;") for word in error.reason.split()}
        others = {n: f for n, f in self._chosen.items() if n in words and n != name}
        if not others and isinstance(file, Source):
            return ""
        if not error.file:
            error.file = printable(name)
        files = {name: file, **others}
        return f" ({'; '.join(f'{printable(n)} is from {f.origin}' for n, f in files.items())})"

    def compare(self, kept: FileDescriptor, other: Found) -> None:
        """Raise unless `other` is the file that the pool has kept, in another form."""
        name = kept.name
        data = other.data if isinstance(other, Serialized) else self._compile_aside(name, other)
        try:
            where = with_headroom(difference, kept.serialized_pb, data, self.pool)
            if where is None or (
                name in BUILTIN_FILES and are_releases_of_one_file(kept.serialized_pb, data)
            ):
                return
        except DecodeError as error:
            where = f"what cannot be read: {error}"
        origins = " and ".join(sorted([self._chosen[name].origin, other.origin]))
        reason = f"conflict: {origins} have different files of this name; they differ in "
        raise SchemaError(reason + printable(where), file=printable(name))

    def _compile_aside(self, name: str, source: Source) -> bytes:
        """Compile a second text of one name in a pool of its own."""
        pool = DescriptorPool(allow_unresolved=True)
        chosen = {**self._chosen, name: source}
        for each in _imports_first([name], chosen):
            file = self.add(each, chosen[each], pool)
        return file.serialized_pb
