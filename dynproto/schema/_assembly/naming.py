"""Settles which found files are forms of one file, and the name that each goes by in the pool."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count

from attrs import define

from dynproto.descriptor._builtin_files import BUILTIN_FILES
from dynproto.schema._sources.found_files import (
    Found,
    Serialized,
    Source,
    Standing,
    full_names,
    last_part,
)


@define(eq=False)
class Unit:
    """One file of the pool, and the forms in which it was found, best first."""

    forms: list[Found]
    name: str = ""


class Naming:
    """Takes files in batches. A name that is given stays, since the pool may have it by then."""

    def __init__(self) -> None:
        self.unit_of: dict[Found, Unit] = {}
        self._called: dict[Found, Counter[str]] = defaultdict(Counter)
        self._by_key: dict[Hashable, Unit] = {}
        self._by_symbol: dict[str, Unit] = {}
        self._names: set[str] = set()

    def note_import(self, file: Found, name: str) -> None:
        self._called[file][name] += 1

    def times_imported(self, unit: Unit) -> int:
        return sum(self._called[form].total() for form in unit.forms)

    def add(self, files: Sequence[Found]) -> None:
        for file in sorted(files, key=lambda file: file.standing is Standing.SUPPLIED):
            self._join(file)
        new = [
            unit for unit in dict.fromkeys(map(self.unit_of.__getitem__, files)) if not unit.name
        ]
        for unit in new:
            self._rank(unit)
        self._name(new)

    def _join(self, file: Found) -> None:
        keys = list(_keys(file))
        units = [self._by_key[key] for key in keys if key in self._by_key]
        if file.standing is Standing.SUPPLIED:
            # The user's own definitions stand in for ours, whatever their file is called.
            units += [self._by_symbol[name] for name in full_names(file) if name in self._by_symbol]
            del units[1:]
        unit = next((each for each in units if each.name), units[0] if units else Unit([]))
        joining = [file]
        for other in dict.fromkeys(units):
            if other is not unit and not other.name:
                joining += other.forms
        unit.forms += joining
        for form in joining:
            self.unit_of[form] = unit
            self._by_key.update(dict.fromkeys(keys if form is file else _keys(form), unit))
            self._by_symbol.update(dict.fromkeys(full_names(form), unit))

    def _rank(self, unit: Unit) -> None:
        """Put first the form that says most, whatever order they came in."""
        generated = [form.name for form in unit.forms if isinstance(form, Serialized)]

        def richness(form: Found) -> tuple[object, ...]:
            if isinstance(form, Source):
                kind, size = 2, -len(form.origin)
            elif form.name in BUILTIN_FILES:
                # These grow with each release, and the newest serves the importers of them all.
                kind, size = 0, len(form.data) - form.size_of_source_info
            else:
                kind, size = (
                    -1 if is_abridged(form) else form.size_of_source_info > 0,
                    len(form.data),
                )
            return (
                min(form.standing, Standing.FOUND),
                kind,
                form.standing,
                any(_lies_at(form, name) for name in generated),
                any(_lies_at(form, last_part(name)) for name in generated),
                self._called[form].total() if kind == 2 else 0,
                size,
                form.data,
                -len(form.name),
                form.name,
            )

        if len(unit.forms) > 1:
            unit.forms.sort(key=richness, reverse=True)

    def _name(self, units: list[Unit]) -> None:
        wishes = {unit: self._wish(unit) for unit in units}
        rivals = Counter(wishes.values())
        # Of several that want one name, it goes to one that has it as its own, or else to none.
        for unit in sorted(units, key=lambda unit: unit.forms[0].package):
            wish = wishes[unit]
            is_own = any(form.name == wish for form in unit.forms)
            if wish not in self._names and (is_own or rivals[wish] == 1):
                unit.name = wish
                self._names.add(wish)
        for unit in units:
            if not unit.name:
                unit.name = next(n for n in _other_names(unit.forms[0]) if n not in self._names)
                self._names.add(unit.name)

    def _wish(self, unit: Unit) -> str:
        """A file in a tree takes the name that its generated code gives it, or its importers."""
        called = sum((self._called[form] for form in unit.forms), Counter[str]())
        own = [form.name for form in unit.forms]
        fixed = [f.name for f in unit.forms if isinstance(f, Serialized) or f.place is None]
        if standard := next((name for name in fixed if name in BUILTIN_FILES), None):
            return standard
        # Its neighbours may be other versions, which will be left out.
        fixed = [name for name in fixed if _lies_at(unit.forms[0], name)] or fixed
        return max(
            fixed or [*own, *sorted(called)],
            key=lambda name: (name in called, name in BUILTIN_FILES, name in own, called[name]),
        )


def is_abridged(file: Found) -> bool:
    return isinstance(file, Serialized) and file.is_abridged


def _lies_at(file: Found, name: str) -> bool:
    is_source = isinstance(file, Source)
    return is_source and file.place is not None and file.place.path.as_posix().endswith(f"/{name}")


def _keys(file: Found) -> Iterator[Hashable]:
    """Yield what marks a file as a form of another. Those that share a mark cannot both load."""
    yield file.name, file.package
    # Texts that the caller named are separate files, as they are to protoc.
    if file.definitions and (isinstance(file, Serialized) or file.place is not None):
        yield file.package, frozenset(file.definitions)
        yield from ((last_part(file.name), file.package, name) for name in file.definitions)


def _other_names(file: Found) -> Iterator[str]:
    yield file.name
    folder = file.package.replace(".", "/") or "_"
    yield f"{folder}/{last_part(file.name)}"
    yield from (f"{folder}/{number}/{last_part(file.name)}" for number in count(2))
