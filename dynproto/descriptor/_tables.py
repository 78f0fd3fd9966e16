"""The look-up tables of a pool, and the drafts in which additions wait until they are valid."""

from dynproto.descriptor._base import Symbol
from dynproto.descriptor._descriptors import Descriptor, FileDescriptor
from dynproto.descriptor._field import FieldDescriptor


class Tables:
    """Descriptors by name and by number."""

    def __init__(self) -> None:
        self.files: dict[str, FileDescriptor] = {}
        self.symbols: dict[str, Symbol] = {}
        # Each package and each of its parents, with the first file that declared it.
        self.packages: dict[str, FileDescriptor] = {}
        self.extensions: dict[tuple[Descriptor, int], FieldDescriptor] = {}
        self.placeholders: dict[tuple[type[Symbol], str], Symbol] = {}


class Draft(Tables):
    """Additions to `published`. Dropping a draft undoes them."""

    def __init__(self, published: Tables) -> None:
        super().__init__()
        self.published = published

    def find_file(self, name: str) -> FileDescriptor | None:
        return self.files.get(name) or self.published.files.get(name)

    def find_symbol(self, full_name: str) -> Symbol | None:
        return self.symbols.get(full_name) or self.published.symbols.get(full_name)

    def find_package(self, name: str) -> FileDescriptor | None:
        return self.packages.get(name) or self.published.packages.get(name)

    def find_extension(self, message: Descriptor, number: int) -> FieldDescriptor | None:
        key = (message, number)
        return self.extensions.get(key) or self.published.extensions.get(key)

    def publish(self) -> None:
        self.published.placeholders.update(self.placeholders)
        self.published.packages.update(self.packages)
        self.published.symbols.update(self.symbols)
        self.published.extensions.update(self.extensions)
        # Last, so that a thread that finds a file also finds what is in it.
        self.published.files.update(self.files)
