"""The look-up tables of a pool, and the drafts in which additions wait until they are valid."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from dynproto._support.errors import SchemaWarning
from dynproto.descriptor._base import Symbol
from dynproto.descriptor._descriptors import Descriptor, FileDescriptor
from dynproto.descriptor._field import FieldDescriptor

_Result = TypeVar("_Result")


class Tables:
    """Descriptors by name and by number."""

    def __init__(self) -> None:
        self.files: dict[str, FileDescriptor] = {}
        self.symbols: dict[str, Symbol] = {}
        # Each package and each of its parents, with the first file that declared it.
        self.packages: dict[str, FileDescriptor] = {}
        self.extensions: dict[tuple[Descriptor, int], FieldDescriptor] = {}
        # Custom options whose number another had taken. They can be named, but are not parsed.
        self.shadowed: dict[tuple[Descriptor, int], FieldDescriptor] = {}
        self.newest_edition = 0
        # What validation has worked out about a message that other files extend.
        self.extendees: dict[tuple[object, Descriptor], Any] = {}
        self.placeholders: dict[tuple[type[Symbol], str], Symbol] = {}


class Draft(Tables):
    """Additions to `published`. Dropping a draft undoes them."""

    def __init__(self, published: Tables) -> None:
        super().__init__()
        self.published = published
        self.newest_edition = published.newest_edition
        self.warnings: list[str] = []

    def find_file(self, name: str) -> FileDescriptor | None:
        return self.files.get(name) or self.published.files.get(name)

    def find_symbol(self, full_name: str) -> Symbol | None:
        return self.symbols.get(full_name) or self.published.symbols.get(full_name)

    def find_package(self, name: str) -> FileDescriptor | None:
        return self.packages.get(name) or self.published.packages.get(name)

    def find_extension(self, message: Descriptor, number: int) -> FieldDescriptor | None:
        key = (message, number)
        return self.extensions.get(key) or self.published.extensions.get(key)

    def of_extendee(
        self, work_out: Callable[[Descriptor], _Result], message: Descriptor
    ) -> _Result:
        """Return `work_out(message)`, which is called once however many files extend it."""
        key = (work_out, message)
        found = self.extendees.get(key) or self.published.extendees.get(key)
        if found is None:
            found = self.extendees[key] = work_out(message)
        return found

    def is_contested(self, message: Descriptor, number: int) -> bool:
        return (message, number) in self.shadowed or (message, number) in self.published.shadowed

    def warn(self) -> None:
        """Call this before publishing, since the caller may have made warnings errors."""
        for warning in self.warnings:
            warnings.warn(warning, SchemaWarning, stacklevel=4)

    @contextmanager
    def lending_symbols(self) -> Iterator[None]:
        """Let the pool find the draft's symbols for the length of the block."""
        self.published.symbols.update(self.symbols)
        try:
            yield
        finally:
            for name in self.symbols:
                del self.published.symbols[name]

    def publish(self) -> None:
        self.published.newest_edition = max(self.newest_edition, self.published.newest_edition)
        self.published.extendees.update(self.extendees)
        self.published.shadowed.update(self.shadowed)
        self.published.placeholders.update(self.placeholders)
        self.published.packages.update(self.packages)
        self.published.symbols.update(self.symbols)
        self.published.extensions.update(self.extensions)
        # Last, so that a thread that finds a file also finds what is in it.
        self.published.files.update(self.files)
