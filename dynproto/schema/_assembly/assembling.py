"""Puts found files into a new pool: imports first, and one file for each name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Literal

from dynproto._support.errors import DecodeError, SchemaError
from dynproto._support.recursion import Steps, run_steps
from dynproto.descriptor import DescriptorPool, FileDescriptor
from dynproto.descriptor._builtin_files import BUILTIN_FILES
from dynproto.descriptor._fault import printable
from dynproto.descriptor._sameness import are_releases_of_one_file, difference
from dynproto.schema._assembly.catalogue import Catalogue
from dynproto.schema._assembly.naming import Naming, Unit, is_abridged
from dynproto.schema._sources.bundled import is_bundled
from dynproto.schema._sources.found_files import (
    Found,
    Serialized,
    Source,
    Standing,
    full_names,
    import_error,
    without_names,
)
from dynproto.schema._sources.omissions import Omissions

_LONGEST_CYCLE_SHOWN = 12
_WAY_OUT = (
    "load only one of them, give each a pool of its own, or pass skip_invalid=True to keep one"
)


AllowUnresolved = bool | Literal["imports", "compiled"]


class UnfitBundledFilesError(Exception):
    """A file was written for another version of these imports, and can load without them."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(names)
        self.names = names


class Assembly:
    """Takes files in batches, each with all that it imports."""

    def __init__(
        self, catalogue: Catalogue, omissions: Omissions, allow_unresolved: AllowUnresolved
    ) -> None:
        self.pool = DescriptorPool(allow_unresolved=bool(allow_unresolved), strict=False)
        # Until the pool is handed out, the load can begin again without a bundled file.
        self.may_restart = bool(allow_unresolved)
        self._catalogue = catalogue
        self._omissions = omissions
        self._allow_unresolved = allow_unresolved
        self._naming = Naming()
        # For each file, what each of its imports means.
        self._imports: dict[Found, dict[str, Found | None]] = {}
        self._judged: set[Found] = set()
        self._left_out: set[Found] = set()
        # For each name in the pool, the form that it was built from.
        self._kept: dict[str, Found] = {}
        self._trail: dict[Unit, Found] = {}
        # The names of the files that lack an import, or import one that does.
        self._incomplete: set[str] = set()
        self._fatal: SchemaError | None = None

    def add(self, files: Iterable[Found]) -> None:
        for unit in self._in_order(self._plan(files)):
            run_steps(self._build(unit))

    def has_given_files(self) -> bool:
        return any(form.standing > Standing.SPARE for form in self._kept.values())

    def _plan(self, files: Iterable[Found]) -> list[Unit]:
        """Follow imports, and return the units of those that the user brought."""
        reached = []
        waiting = list(files)
        for file in waiting:
            if file not in self._imports and file not in self._left_out:
                try:
                    self._imports[file] = imports = self._follow(file)
                except SchemaError as error:
                    self._leave_out(file, error)
                    continue
                reached.append(file)
                for name, imported in imports.items():
                    if imported is not None:
                        self._naming.note_import(imported, name)
                        waiting.append(imported)
        self._naming.add(reached)
        brought = (file for file in reached if file.standing > Standing.SPARE)
        return list(dict.fromkeys(self._naming.unit_of[file] for file in brought))

    def _follow(self, file: Found) -> dict[str, Found | None]:
        names = (*file.imports, *file.option_imports)
        imports = {name: self._catalogue.imported(name, file) for name in names}
        if isinstance(file, Serialized) and (file.is_abridged or not (names or is_bundled(file))):
            imports.update(self._unlisted(file, imports))
        return imports

    def _unlisted(self, file: Serialized, listed: dict[str, Found | None]) -> dict[str, Found]:
        return {
            each.name: each for each in self._catalogue.used_by(file) if each.name not in listed
        }

    def _in_order(self, units: list[Unit]) -> list[Unit]:
        """Of two that clash the first is kept, so those that matter most come first."""
        definers = Counter(name for unit in units for name in full_names(unit.forms[0]))

        def precedence(unit: Unit) -> tuple[object, ...]:
            clashes = sum(definers[name] > 1 for name in full_names(unit.forms[0]))
            standing = max(form.standing for form in unit.forms)
            is_generated = any(isinstance(form, Serialized) for form in unit.forms)
            is_imported = self._naming.times_imported(unit) > 0
            merit = (-standing, not is_imported, not is_generated, clashes) if clashes else ()
            # A given standard file must be in the pool before the pool supplies its own.
            return unit.name not in BUILTIN_FILES, merit, unit.name

        return sorted(units, key=precedence)

    def _build(self, unit: Unit) -> Steps[None]:
        """Add the best form that loads, and check that the others agree with it."""
        for form in list(unit.forms):
            if form in self._judged:
                continue
            self._judged.add(form)
            try:
                if unit.name in self._kept:
                    yield self._compare(unit, form)
                else:
                    self._trail[unit] = form
                    try:
                        yield self._add_form(unit, form)
                    finally:
                        del self._trail[unit]
            except SchemaError as error:
                self._leave_out(form, error)

    def _leave_out(self, file: Found, error: SchemaError) -> None:
        is_needed = file.standing <= Standing.SPARE and not self._allow_unresolved
        standing = Standing.FOUND if is_needed else file.standing
        # An error that ends the load passes through the files that were waiting for this one.
        if error is self._fatal or not self._omissions.allows(standing):
            self._fatal = error
            raise error
        self._omissions.add(standing, file.origin, error)
        self._left_out.add(file)

    def _add_form(self, unit: Unit, form: Found) -> Steps[None]:
        imports = yield self._build_imports(form)
        try:
            self._put(form, unit.name, imports)
        except SchemaError as error:
            unlisted = isinstance(form, Serialized) and self._unlisted(form, self._imports[form])
            if not unlisted:
                self._suspect_bundled_files(form, unit.name, imports, error)
                raise
            self._imports[form].update(unlisted)
            for each in self._plan(unlisted.values()):
                yield self._build(each)
            self._put(form, unit.name, (yield self._build_imports(form)))
        self._kept[unit.name] = form

    def _suspect_bundled_files(
        self, form: Found, name: str, imports: dict[str, str], error: SchemaError
    ) -> None:
        """What loads with an import missing must not fail because we supplied that import."""
        ours = [
            written
            for written, kept in imports.items()
            if self._kept[kept].standing is Standing.SUPPLIED and kept not in BUILTIN_FILES
        ]

        def loads_without(names: list[str]) -> bool:
            aside = self.pool._part(imports.values())
            aside._allow_unresolved = True
            try:
                _link(form, name, imports | {each: f"withheld/{each}" for each in names}, aside)
            except SchemaError:
                return False
            return True

        if not ours or form.standing is Standing.SUPPLIED or loads_without([]):
            return
        if unfit := next(filter(loads_without, [*([each] for each in ours), ours]), None):
            if self.may_restart and not self._catalogue.withheld.issuperset(unfit):
                raise UnfitBundledFilesError(unfit)
            error.origin = f"{', '.join(unfit)} was supplied, and may be of another version"

    def _build_imports(self, form: Found) -> Steps[dict[str, str]]:
        """Return the name in the pool of each import that is there."""
        names, missing = {}, []
        for name, imported in self._imports[form].items():
            unit = None if imported is None else self._naming.unit_of.get(imported)
            if unit in self._trail:
                raise self._cycle_error(unit, form, name)
            if unit is not None and unit.name not in self._kept:
                yield self._build(unit)
            # Where its own form was left out, only another of the same name can stand in.
            is_there = unit is not None and unit.name in self._kept
            if unit and is_there and (imported not in self._left_out or unit.name == name):
                names[name] = unit.name
            elif name in BUILTIN_FILES or name in form.option_imports:
                continue
            elif imported is None or imported.standing <= Standing.SPARE:
                missing.append(name)
            else:
                raise import_error(f"it needs {printable(name)}, which was left out", form, name)
        if missing and not self._may_lack_imports(form):
            raise self._missing_error(form, missing)
        return names

    def _may_lack_imports(self, form: Found) -> bool:
        """Source that lacks an import compiles to a guess, but a descriptor stays as it is."""
        if self._allow_unresolved == "compiled":
            return isinstance(form, Serialized)
        return bool(self._allow_unresolved)

    def _put(self, form: Found, name: str, imports: dict[str, str]) -> None:
        is_standard = form.standing is Standing.SUPPLIED and name in BUILTIN_FILES
        if is_standard and all(old == new for old, new in imports.items()):
            return  # The pool supplies it to its importer, and more quickly.
        if not self._incomplete.isdisjoint(imports.values()) or any(
            each not in imports and each not in BUILTIN_FILES for each in self._imports[form]
        ):
            self._incomplete.add(name)
        try:
            with self._excusing(form, name):
                _link(form, name, imports, self.pool)
        except SchemaError as error:
            others = {n: self._kept[n] for n in error.other_files if n in self._kept and n != name}
            if others or isinstance(form, Serialized):
                files = {name: form, **others}
                error.file = error.file or printable(name)
                error.origin = "; ".join(f"{printable(n)} is from {files[n].origin}" for n in files)
            if others and not self._omissions.allows(form.standing):
                error.hint = error.hint or _WAY_OUT
            raise

    @contextmanager
    def _excusing(self, form: Found, name: str) -> Iterator[None]:
        """With "imports", an undefined type is a fault unless a missing import explains it."""
        if isinstance(self._allow_unresolved, str):
            self.pool._allow_unresolved = name in self._incomplete and self._may_lack_imports(form)
        try:
            yield
        finally:
            self.pool._allow_unresolved = bool(self._allow_unresolved)

    def _compare(self, unit: Unit, other: Found) -> Steps[None]:
        """Raise unless `other` is the file that the pool has kept, in another form."""
        kept = self._kept[unit.name]
        if other.standing < Standing.FOUND or other.data == kept.data:
            return
        if is_abridged(other) and not is_abridged(kept):
            return
        if isinstance(other, Source):
            imports = yield self._build_imports(other)
            aside = self.pool._part(imports.values())
            theirs = _link(other, unit.name, imports, aside).serialized_pb
        else:
            theirs = other.data
        is_compiled = isinstance(kept, Source)
        ours = self.pool.FindFileByName(unit.name).serialized_pb if is_compiled else kept.data
        try:
            where = difference(without_names(ours), without_names(theirs), self.pool)
            if where is None or (
                unit.name in BUILTIN_FILES and are_releases_of_one_file(ours, theirs)
            ):
                return
        except DecodeError as error:
            where = f"what cannot be read: {error}"
        origins = " and ".join(sorted([kept.origin, other.origin]))
        how = "files of this name" if kept.name == other.name else "definitions of the same types"
        raise SchemaError(
            f"conflict: {origins} have different {how}; they differ in {printable(where)}",
            file=printable(unit.name),
            other_files=[other.name],
            hint="" if self._omissions.allows(other.standing) else _WAY_OUT,
        )

    def _cycle_error(self, unit: Unit, importer: Found, name: str) -> SchemaError:
        trail = [each.name for each in self._trail]
        cycle = [*trail[trail.index(unit.name) :], unit.name]
        shown = cycle if len(cycle) <= _LONGEST_CYCLE_SHOWN else [*cycle[:3], "...", *cycle[-3:]]
        return import_error(f"import cycle: {' -> '.join(map(printable, shown))}", importer, name)

    def _missing_error(self, form: Found, missing: list[str]) -> SchemaError:
        """List all that the load lacks, unless it goes on without this file."""
        listed = {name: printable(name) for name in missing}
        for name, importer in () if self._omissions.allows(form.standing) else self._all_missing():
            listed.setdefault(name, f"{printable(name)} (imported by {printable(importer.name)})")
        hint = (
            "add them as sources, add their folder to include, or pass allow_unresolved=True to "
            "read their types as unknown fields"
        )
        reason = f"missing imports: {', '.join(listed.values())}"
        error = import_error(reason, form, missing[0], hint=hint)
        error.missing_imports = list(listed)
        return error

    def _all_missing(self) -> Iterator[tuple[str, Found]]:
        for file, imports in self._imports.items():
            yield from ((name, file) for name in file.imports if imports[name] is None)


def _link(form: Found, name: str, imports: dict[str, str], pool: DescriptorPool) -> FileDescriptor:
    if isinstance(form, Serialized):
        return pool.AddSerializedFile(form.renamed(name, imports))
    renamed = {old: new for old, new in imports.items() if old != new}
    compiler = import_module("dynproto.schema._compiler")
    file: FileDescriptor = compiler.build(form.parsed, name, pool, renamed)
    return file
