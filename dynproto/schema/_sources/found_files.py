"""The files that `load` has found and not yet put in a pool."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from attrs import frozen

from dynproto._support.errors import DecodeError, SchemaError
from dynproto.descriptor._fault import printable
from dynproto.schema._sources.descriptor_shape import (
    DEFINITIONS,
    DEPENDENCY,
    IMPORT_INDEXES,
    NAME,
    OPTION_DEPENDENCY,
    PACKAGE,
    SOURCE_INFO,
    payload,
)
from dynproto.schema._sources.trees.tree import Place
from dynproto.wire import (
    LENGTH_DELIMITED,
    VARINT,
    encode_record,
    encode_tag,
    encode_varint,
    read_records,
)

if TYPE_CHECKING:
    from dynproto.schema._compiler import Parsed

MAX_SOURCE_SIZE = 16 * 2**20

_OUTLINE = (NAME, PACKAGE, DEPENDENCY, OPTION_DEPENDENCY)


class Standing(IntEnum):
    """How much the user asked for a file."""

    SUPPLIED = 0  # One of our own, for an import that nothing else has.
    SPARE = 1  # It is loaded only if something imports it.
    LEFTOVER = 2  # It may fail, and yields to any other form of itself.
    FOUND = 3  # It was in a folder or an archive.
    NAMED = 4


@frozen(eq=False, slots=False)
class Serialized:
    """A FileDescriptorProto. `origin` says where it was found, in words fit for a terminal.

    `is_abridged` says that its generator leaves out imports, and perhaps more.
    """

    data: bytes
    origin: str
    name: str
    package: str
    imports: list[str]
    option_imports: list[str]
    place: Place | None = None
    standing: Standing = Standing.NAMED
    is_abridged: bool = False

    @cached_property
    def definitions(self) -> list[str]:
        """The names of the top-level messages, enums, services and extensions."""
        names = []
        for record in read_records(self.data):
            if record.number in DEFINITIONS and record.wire_type == LENGTH_DELIMITED:
                parts = read_records(self.data, record.payload_start, record.payload_end)
                try:
                    name = next((payload(self.data, p) for p in parts if p.number == NAME), b"")
                except DecodeError:  # The pool will say what is wrong.
                    continue
                names.append(name.decode(errors="replace"))
        return names

    @property
    def size_of_source_info(self) -> int:
        return sum(r.end - r.start for r in read_records(self.data) if r.number == SOURCE_INFO)

    def renamed(self, name: str, imports: Mapping[str, str]) -> bytes:
        """Return the data under `name`, with `imports` renamed or, if it lacks them, added."""
        listed = list(dict.fromkeys(self._imports_after(imports)))
        for_options = [imports.get(each, each) for each in self.option_imports]
        # Where a generator drops imports, it keeps the indexes into them.
        has_stale_indexes = self.is_abridged or not self.imports
        is_same = (name, listed, for_options) == (self.name, self.imports, self.option_imports)
        if is_same and not has_stale_indexes:
            return self.data
        parts = []
        for record in read_records(self.data):
            if record.number in IMPORT_INDEXES and record.wire_type == VARINT:
                if has_stale_indexes:
                    is_same = False
                    continue
                index = record.value
                if index < len(self.imports):
                    index = listed.index(imports.get(self.imports[index], self.imports[index]))
                tag = encode_tag(record.number, VARINT)
                parts.append((record.number, tag + encode_varint(index)))
            elif record.number not in (NAME, DEPENDENCY, OPTION_DEPENDENCY):
                parts.append((record.number, self.data[record.start : record.end]))
        if is_same:
            return self.data
        for_options = [each for each in dict.fromkeys(for_options) if each not in listed]
        for number, texts in (
            (NAME, [name]),
            (DEPENDENCY, listed),
            (OPTION_DEPENDENCY, for_options),
        ):
            encoded = (text.encode(errors="surrogateescape") for text in texts)
            parts += [(number, encode_record(number, text)) for text in encoded]
        return b"".join(part for _, part in sorted(parts, key=lambda part: part[0]))

    def _imports_after(self, imports: Mapping[str, str]) -> Iterator[str]:
        yield from (imports.get(each, each) for each in self.imports)
        yield from (new for old, new in imports.items() if old not in self.option_imports)


def serialized(data: bytes, origin: str, *, is_abridged: bool = False) -> Serialized:
    """Read just enough of a FileDescriptorProto to place it among other files."""
    texts: dict[int, list[str]] = {number: [] for number in _OUTLINE}
    try:
        for number, wire_type, _, _, start, end, _ in read_records(data):
            if number in texts and wire_type == LENGTH_DELIMITED:
                texts[number].append(data[start:end].decode(errors="surrogateescape"))
    except DecodeError as error:
        raise SchemaError(f"not a valid FileDescriptorProto: {error}", file=origin) from None
    names, packages, imports, option_imports = texts.values()
    name, package = "".join(names[-1:]), "".join(packages[-1:])
    return Serialized(data, origin, name, package, imports, option_imports, is_abridged=is_abridged)


def without_names(data: bytes) -> bytes:
    """Return a descriptor without its name and imports, which depend on where it was kept."""
    dropped = (NAME, DEPENDENCY, OPTION_DEPENDENCY, *IMPORT_INDEXES)
    return b"".join(data[r.start : r.end] for r in read_records(data) if r.number not in dropped)


@frozen(eq=False, slots=False)
class Source:
    """The text of a .proto file. If it has a `place`, `name` is relative to the root of that.

    Such a file may end up under another name, the one by which other files know it.
    """

    text: str | bytes
    origin: str
    name: str
    place: Place | None = None
    standing: Standing = Standing.NAMED

    @cached_property
    def parsed(self) -> "Parsed":
        if len(self.text) > MAX_SOURCE_SIZE:
            reason = f"a .proto file may have at most {MAX_SOURCE_SIZE >> 20} MiB"
            raise SchemaError(reason, file=printable(self.name))
        # Loading descriptors alone does not pay for importing the compiler.
        parsed: Parsed = import_module("dynproto.schema._compiler").parse(self.name, self.text)
        return parsed

    @property
    def data(self) -> bytes:
        text = self.text
        return text if isinstance(text, bytes) else text.encode(errors="replace")

    @property
    def package(self) -> str:
        return self.parsed.package

    @property
    def definitions(self) -> list[str]:
        return self.parsed.definitions

    @property
    def imports(self) -> list[str]:
        return [each.name for each in self.parsed.imports]

    @property
    def option_imports(self) -> list[str]:
        """None that can be left out: the compiler needs them like any other import."""
        return []


Found = Serialized | Source


def full_names(file: Found) -> list[str]:
    """Return the full names of what a file defines at its top level."""
    prefix = f"{file.package}." if file.package else ""
    return [prefix + name for name in file.definitions]


def last_part(name: str) -> str:
    return name.rpartition("/")[2]


def import_error(reason: str, importer: Found, imported: str, *, hint: str = "") -> SchemaError:
    """Return an error in a file, placed at an import if the file has source."""
    error = SchemaError(reason, file=printable(importer.name), hint=hint)
    for each in importer.parsed.imports if isinstance(importer, Source) else ():
        if each.name == imported:
            error.line, error.column, error.source_line = each.line, each.column, each.source_line
            break
    return error


@contextmanager
def blaming(origin: str) -> Iterator[None]:
    """Make a SchemaError that names no file name `origin`."""
    try:
        yield
    except SchemaError as error:
        error.file = error.file or origin
        raise
