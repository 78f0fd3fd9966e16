"""Finds what a name refers to, by protoc's rules of scope and import."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from dynproto._support.errors import NotFoundError
from dynproto.descriptor._base import Symbol
from dynproto.descriptor._descriptors import (
    Descriptor,
    EnumDescriptor,
    FileDescriptor,
    ServiceDescriptor,
)
from dynproto.descriptor._fault import printable
from dynproto.descriptor._linking.tables import Draft

_TYPES = (Descriptor, EnumDescriptor)
_CONTAINERS = (Descriptor, EnumDescriptor, ServiceDescriptor)


class Scopes:
    """The symbols that a file sees: its own, its imports', and what those import publicly."""

    def __init__(
        self, file: FileDescriptor, draft: Draft, option_imports: Sequence[FileDescriptor] = ()
    ) -> None:
        self._draft = draft
        self._qualified: dict[tuple[str, str, bool], str] = {}
        self._imports = [*file.dependencies, *option_imports]
        self._near_files = {file, *self._imports}
        # The types of an option import are hidden, so a relative name cannot start with one.
        self._for_types = Scopes(file, draft) if option_imports else None

    def find(self, name: str, user: str, *, types_only: bool = False) -> Symbol | None:
        """Return what `name` means inside the element whose full name is `user`."""
        return self._visible(self.qualify(name, user, types_only=types_only))

    def qualify(self, name: str, user: str, *, types_only: bool = False) -> str:
        """Return the full name that `name` stands for, whether or not that is defined.

        The innermost scope that has the name's first part decides, even if the rest is not there.
        """
        if name.startswith("."):
            return name[1:]
        key = (name, user.rpartition(".")[0], types_only)
        if key not in self._qualified:
            self._qualified[key] = self._search(*key)
        return self._qualified[key]

    def _search(self, name: str, scope: str, types_only: bool) -> str:
        first, is_compound, _ = name.partition(".")
        while scope:
            candidate = f"{scope}.{first}"
            symbol = self._visible(candidate)
            if is_compound:
                if self._for_types is not None:
                    symbol = self._for_types._visible(candidate)
                found = isinstance(symbol, _CONTAINERS) or self._sees_package(candidate)
            elif types_only:
                found = isinstance(symbol, _TYPES)
            else:
                found = symbol is not None or self._sees_package(candidate)
            if found:
                return f"{scope}.{name}"
            scope = scope.rpartition(".")[0]
        return name

    def find_unimported(self, name: str, user: str) -> Symbol | None:
        """Return what `name` could mean if the file imported everything in the pool."""
        candidates = map(self._draft.find_symbol, _readings(name, user))
        return next((each for each in candidates if each and not self._sees(each.file)), None)

    def find_type_anywhere(self, name: str, user: str) -> Symbol | None:
        """Return the innermost type that `name` could mean, imported or not."""
        candidates = map(self._draft.find_symbol, _readings(name, user))
        return next((each for each in candidates if isinstance(each, _TYPES)), None)

    def why_not_found(self, name: str, user: str, *, types_only: bool = False) -> tuple[str, str]:
        """Return a reason and a hint."""
        if hidden := self.find_unimported(name, user):
            home = printable(hidden.file.name)
            return f"{name!r} is defined in {home}, which is not imported", "add that import"
        full_name = self.qualify(name, user, types_only=types_only)
        if self._sees_package(full_name):
            return f"{name!r} is a package", ""
        if full_name != name.removeprefix("."):
            return (
                f"{name!r} is taken to mean {full_name!r}, which is not defined",
                "the innermost scope is searched first, and a leading '.' starts at the outermost",
            )
        kinds = _TYPES if types_only else Symbol
        symbols = {**self._draft.published.symbols, **self._draft.symbols}
        known = [key for key, symbol in symbols.items() if isinstance(symbol, kinds)]
        meant = _readings(name, user)
        hints = (NotFoundError("", each, known.copy).hint for each in (full_name, *meant[-3:-1]))
        return f"{name!r} is not defined", next(filter(None, hints), "")

    @property
    def lacks_imports(self) -> bool:
        return any(file.is_placeholder for file in self._all_files)

    def _visible(self, full_name: str) -> Symbol | None:
        symbol = self._draft.find_symbol(full_name)
        return symbol if symbol is not None and self._sees(symbol.file) else None

    def _sees(self, file: FileDescriptor) -> bool:
        return file in self._near_files or file in self._all_files

    def _sees_package(self, name: str) -> bool:
        if self._draft.find_package(name) is None:
            return False
        return name in self._near_packages or name in self._all_packages

    @cached_property
    def _all_files(self) -> set[FileDescriptor]:
        files = set(self._near_files)
        waiting = list(self._imports)
        while waiting:
            unseen = set(waiting.pop().public_dependencies) - files
            files |= unseen
            waiting += unseen
        return files

    @cached_property
    def _near_packages(self) -> set[str]:
        return _packages_of(self._near_files)

    @cached_property
    def _all_packages(self) -> set[str]:
        return _packages_of(self._all_files)


def _packages_of(files: Iterable[FileDescriptor]) -> set[str]:
    packages: set[str] = set()
    for file in files:
        package = file.package
        while package and package not in packages:
            packages.add(package)
            package = package.rpartition(".")[0]
    return packages


def _readings(name: str, user: str) -> list[str]:
    """Return every full name that `name` could stand for, innermost first."""
    if name.startswith("."):
        return [name[1:]]
    scopes = user.split(".")[:-1]
    return [".".join([*scopes[:count], name]) for count in range(len(scopes), -1, -1)]
