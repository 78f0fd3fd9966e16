"""Knows every file that was found, and which of them an import or a type's name means.

No source is parsed to be listed here, so a big tree costs little until its files are needed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from attrs import evolve

from dynproto._support.errors import SchemaError
from dynproto.schema._sources import bundled
from dynproto.schema._sources.found_files import (
    MAX_SOURCE_SIZE,
    Found,
    Serialized,
    Source,
    Standing,
    full_names,
    import_error,
    last_part,
)
from dynproto.schema._sources.import_names import stays_inside
from dynproto.schema._sources.trees.tree import DISK, Place, Tree
from dynproto.schema._sources.used_types import outside_references, prefixes

_MOST_RIVALS = 50
_CLIMBING = (
    "the import {!r:.200} is not a plain path below an include folder: it may not be absolute, "
    "or have '.', '..', '//', ':' or a backslash in it"
)


class Catalogue:
    def __init__(self, found: Iterable[Found], includes: Sequence[Path]) -> None:
        self._includes = includes
        # The imports that are not to be supplied from the bundled schemas.
        self.withheld: set[str] = set()
        self._by_place: dict[tuple[Tree, Path], Source] = {}
        self._files: list[Found] = []
        for file in found:
            if isinstance(file, Source) and file.place is not None:
                self._keep(file, file.place)
            else:
                self._files.append(file)
        self._files += self._by_place.values()
        self.given = [file for file in self._files if file.standing > Standing.SPARE]
        self._by_last_part: dict[str, list[Found]] = defaultdict(list)
        for file in self._files:
            self._by_last_part[last_part(file.name)].append(file)
        self._matches: dict[str, tuple[list[Found], list[Found]]] = {}

    def extend(self, files: list[Found]) -> None:
        """Add descriptors that came later."""
        self._files += files
        for file in files:
            self._by_last_part[last_part(file.name)].append(file)
        self._matches.clear()
        vars(self).pop("_definers", None)

    def _keep(self, source: Source, place: Place) -> None:
        include = next((each for each in self._includes if place.path.is_relative_to(each)), None)
        if include is not None:
            name = place.path.relative_to(include).as_posix()
            source = evolve(source, name=name, place=evolve(place, root=include))
        known = self._by_place.get((place.tree, place.path))
        if known is not None:
            standing = max(source.standing, known.standing)
            source = evolve(max(known, source, key=lambda each: len(each.name)), standing=standing)
        self._by_place[place.tree, place.path] = source

    def imported(self, name: str, importer: Found) -> Found | None:
        """Return the file that an import means, or None if it is missing."""
        named, ending = self._matching(name)
        if not named and not stays_inside(name):
            if isinstance(importer, Source):
                raise import_error(_CLIMBING.format(name), importer, name)
            return None
        given = [file for file in named if file.standing > Standing.SPARE]
        usual = _nearest(given, importer) or self._beside(name, importer)
        usual = usual or _nearest(ending, importer) or _nearest(named, importer)
        if usual is None:
            return self._by_package(name) or (
                None if name in self.withheld else bundled.supplied_file(name)
            )
        if all(file is usual for file in chain(named, ending)) or _uses(importer, usual):
            return usual
        # In a tree with several roots, the usual place may have a namesake.
        rivals = sorted(chain(named, ending), key=partial(_nearness, importer), reverse=True)
        return next((file for file in rivals[:_MOST_RIVALS] if _uses(importer, file)), usual)

    def _matching(self, name: str) -> tuple[list[Found], list[Found]]:
        """Return the files of this name, and the sources whose paths only end with it."""
        if name not in self._matches:
            files = self._by_last_part.get(last_part(name), ())
            self._matches[name] = (
                [file for file in files if file.name == name],
                [
                    file
                    for file in files
                    if isinstance(file, Source)
                    and file.place is not None
                    and file.name != name
                    and file.place.path.as_posix().endswith(f"/{name}")
                ],
            )
        return self._matches[name]

    def _by_package(self, name: str) -> Found | None:
        """Return a file that would have this name if it lay in the folder of its package."""
        package = name.rpartition("/")[0].replace("/", ".")
        files = self._by_last_part.get(last_part(name), ()) if package else ()
        return next((f for f in files if f.place and _is_sound(f) and f.package == package), None)

    def _beside(self, name: str, importer: Found) -> Source | None:
        for tree, path, root in self._places(name, importer):
            if known := self._by_place.get((tree, path)):
                return known
            if tree.is_file(path):
                return self._open(Place(tree, path, root), name, importer)
        return None

    def _places(self, name: str, importer: Found) -> Iterator[tuple[Tree, Path, Path]]:
        """Yield the paths that an import may have, each with the folder that it must stay in."""
        place = importer.place if isinstance(importer, Source) else None
        for tree in dict.fromkeys([place.tree if place else DISK, DISK]):
            yield from ((tree, folder / name, folder) for folder in self._includes)
        if place is None:
            return
        for root in (place.root, *place.import_roots):
            yield place.tree, root / name, root
        yield place.tree, place.path.parent / name, place.root
        # In acme/v1, "acme/v1/unit.proto" is the file next door, and "acme/unit.proto" is not.
        for above in place.path.parent.parents:
            if (above / name).is_relative_to(place.root):
                yield place.tree, above / name, place.root

    def _open(self, place: Place, name: str, importer: Found) -> Source:
        tree, key = place.tree, place.path
        if tree is DISK:
            key = place.path.parent.resolve() / place.path.name
            if known := self._by_place.get((tree, key)):
                return known
            target = place.path.resolve()
            # A module's own folder may be a link, since buf.yaml names it.
            if not any(map(target.is_relative_to, (place.root.resolve(), *self._includes))):
                reason = (
                    f"the import {name!r} is a link that leads out of {DISK.describe(place.root)}"
                )
                hint = "to allow that, add the folder that it leads to as an include"
                raise import_error(reason, importer, name, hint=hint)
        place = evolve(place, import_roots=importer.place.import_roots if importer.place else ())
        text = tree.read(place.path, MAX_SOURCE_SIZE + 1)
        standing = max(importer.standing, Standing.LEFTOVER)
        source = Source(text, tree.describe(place.path), name, place, standing)
        self._by_place[tree, key] = source
        return source

    def used_by(self, file: Serialized) -> list[Found]:
        """Return the files that define the types which a descriptor uses."""
        used: dict[Found, None] = {}
        own = set(full_names(file))
        for meanings in outside_references(file):
            names = [outer for each in meanings for outer in prefixes(each) if outer not in own]
            definers = (each for name in names for each in self._definers.get(name, ()))
            given = next((each for each in definers if each.name != file.name), None)
            if given is not None:
                namesakes = (self._definers[name] for name in names if name in self._definers)
                same = next(files for files in namesakes if given in files)
                used[_nearest(same, file) or given] = None
            elif supplied := next(filter(None, map(bundled.supplied_definer, names)), None):
                used[self.imported(supplied.name, file) or supplied] = None
        return [each for each in used if each.name != file.name]

    @cached_property
    def _definers(self) -> dict[str, list[Found]]:
        definers = defaultdict(list)
        for file in filter(_is_sound, self._files):
            for name in full_names(file):
                definers[name].append(file)
        return dict(definers)


def _is_sound(file: Found) -> bool:
    """A syntax error is reported when the file itself is loaded."""
    try:
        return file.definitions is not None
    except SchemaError:
        return False


def _nearest(files: list[Found], importer: Found) -> Found | None:
    if len(files) > 1:
        return max(files, key=partial(_nearness, importer))
    return files[0] if files else None


def _nearness(importer: Found, file: Found) -> tuple[bool, bool, int, int]:
    is_given = file.standing > Standing.SPARE
    here, there = importer.place, file.place
    if here is None or there is None or there.tree is not here.tree:
        return is_given, file.origin == importer.origin, 0, 0
    shared, parts = 0, there.path.parts
    for ours, theirs in zip(here.path.parts[:-1], parts[:-1], strict=False):
        if ours != theirs:
            break
        shared += 1
    return is_given, True, shared, -len(parts)


def _uses(importer: Found, file: Found) -> bool:
    """Say whether `importer` seems to name something that `file` defines."""
    if file is importer or not _is_sound(file):
        return False
    is_in_scope = f"{importer.package}.".startswith(f"{file.package}.") or not file.package
    qualifier = "" if is_in_scope else file.package.rpartition(".")[2] + "."
    names = (f"{qualifier}{name}".encode(errors="replace") for name in file.definitions)
    data, end = importer.data, rb"\b" if isinstance(importer, Source) else b""
    return any(name in data and re.search(rb"\b" + re.escape(name) + end, data) for name in names)
