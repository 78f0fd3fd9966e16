"""Follows imports to the files on disk, and settles the name that each .proto file goes by."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from attrs import evolve

from dynproto.descriptor._fault import printable
from dynproto.schema._sources.found_files import (
    Found,
    Serialized,
    Source,
    import_error,
    source_on_disk,
)

_UNSAFE = re.compile(r"[\\:\x00-\x1f\x7f]")
_CLIMBING = (
    "the import {!r:.200} is not a plain path below an include folder: it may not be absolute, "
    "or have '.', '..', '//', ':' or a backslash in it"
)


def stays_inside(name: str) -> bool:
    """Say whether a file's name, taken as a path, leads below a folder on every system."""
    return not _UNSAFE.search(name) and all(part.strip(". ") for part in name.split("/"))


def name_files(found: Sequence[Found], includes: Sequence[Path]) -> dict[str, list[Found]]:
    """Return the files and all the imports that can be found, as the candidates for each name."""
    return _Namer(found, includes).run()


class _Namer:
    """A file on disk takes the name by which it is imported, or that its generated code gives it.

    Only a file that nothing refers to keeps its name relative to an include folder or its root.
    Otherwise one file could enter the pool twice, and clash with itself.
    """

    def __init__(self, found: Sequence[Found], includes: Sequence[Path]) -> None:
        self._includes = includes
        self._named: dict[str, list[Found]] = defaultdict(list)
        self._on_disk: dict[Path, Source] = {}
        for each in found:
            if isinstance(each, Source) and each.path is not None:
                self._keep(each.path, each)
            else:
                self._named[each.name].append(each)
        self._by_name: dict[str, list[Source]] = defaultdict(list)
        self._by_last_part: dict[str, list[Source]] = defaultdict(list)
        self._by_contents: dict[tuple[str, frozenset[str]], list[Source]] = defaultdict(list)
        for path, source in self._on_disk.items():
            if definitions := frozenset(source.parsed.definitions):
                self._by_contents[source.parsed.package, definitions].append(source)
            self._by_name[source.name].append(source)
            self._by_last_part[path.name].append(source)
        self._claimed: set[Source] = set()
        self._waiting: list[Found] = [each for files in self._named.values() for each in files]
        self._waiting += self._on_disk.values()

    def _keep(self, path: Path, source: Source) -> None:
        include = next((folder for folder in self._includes if path.is_relative_to(folder)), None)
        if include is not None:
            source = evolve(source, name=path.relative_to(include).as_posix(), root=include)
        known = self._on_disk.get(path)
        if known is None or len(known.name) < len(source.name):
            self._on_disk[path] = source

    def run(self) -> dict[str, list[Found]]:
        for each in self._waiting if self._on_disk else ():
            if isinstance(each, Serialized):
                self._claim(each.name, list(self._sources_of(each)))
        # The list grows as imports are read.
        for importer in self._waiting:
            for name in (*importer.imports, *importer.option_imports):
                self._claim(name, self._find(name, importer))
        for source in self._on_disk.values():
            if source not in self._claimed:
                self._claim(source.name, [source])
        return dict(self._named)

    def _claim(self, name: str, sources: list[Source]) -> None:
        for source in sources:
            self._claimed.add(source)
            if source not in self._named[name]:
                self._named[name].append(source)

    def _sources_of(self, generated: Serialized) -> Iterator[Source]:
        """Yield the given .proto files that a descriptor seems to have been compiled from."""
        definitions = frozenset(generated.definitions)
        yield from self._by_contents.get((generated.package, definitions), ())
        for source in self._by_last_part.get(generated.name.rpartition("/")[2], ()):
            parsed = source.parsed
            if parsed.package == generated.package and definitions & {*parsed.definitions}:
                yield source

    def _find(self, name: str, importer: Found) -> list[Source]:
        if name in self._by_name:
            return self._by_name[name]
        # A name that a file on disk has taken is looked up again: here it may mean another file.
        known = self._named.get(name, ())
        if any(each not in self._claimed for each in known):
            return []
        if not stays_inside(name):
            if isinstance(importer, Source) and not known:
                raise import_error(_CLIMBING.format(name), importer.name, importer, name)
            return []
        for path, root in self._places(name, importer):
            if os.path.isfile(path):
                return [self._open(path, root, name, importer)]
        given = () if known else self._by_last_part.get(name.rpartition("/")[2], ())
        return [each for each in given if each.path and each.path.as_posix().endswith(f"/{name}")]

    def _places(self, name: str, importer: Found) -> Iterator[tuple[Path, Path]]:
        """Yield the paths that an import may have, each with the folder that it must stay in."""
        for folder in self._includes:
            yield folder / name, folder
        if not isinstance(importer, Source) or importer.path is None or importer.root is None:
            return
        yield importer.root / name, importer.root
        yield importer.path.parent / name, importer.root
        # In acme/v1, "acme/v1/unit.proto" is the file next door, and "acme/unit.proto" is not.
        for above in importer.path.parent.parents:
            if (above / name).is_relative_to(importer.root):
                yield above / name, importer.root

    def _open(self, path: Path, root: Path, name: str, importer: Found) -> Source:
        anchored = path.parent.resolve() / PurePosixPath(name).name
        if anchored in self._on_disk:
            return self._on_disk[anchored]
        target = path.resolve()
        if not any(target.is_relative_to(folder) for folder in (root, *self._includes)):
            reason = (
                f"the import {name!r} is a link that leads out of {printable(str(root))}; "
                "to allow that, add the folder that it leads to as an include"
            )
            raise import_error(reason, importer.name, importer, name)
        source = self._on_disk[anchored] = evolve(source_on_disk(path, root), name=name)
        self._waiting.append(source)
        return source
