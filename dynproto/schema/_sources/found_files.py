"""The files that `load` has found and not yet put in a pool."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from attrs import frozen

from dynproto._support.errors import DecodeError, SchemaError
from dynproto.descriptor._fault import printable
from dynproto.schema import _compiler
from dynproto.schema._sources import descriptor_shape
from dynproto.wire import LENGTH_DELIMITED, read_records

MAX_SOURCE_SIZE = 16 * 2**20

_OUTLINE = (
    descriptor_shape.NAME,
    descriptor_shape.PACKAGE,
    descriptor_shape.DEPENDENCY,
    descriptor_shape.OPTION_DEPENDENCY,
)


@frozen(eq=False)
class Serialized:
    """A FileDescriptorProto. `origin` says where it was found, in words fit for a terminal."""

    data: bytes
    origin: str
    name: str
    package: str
    imports: list[str]
    option_imports: list[str]

    @property
    def definitions(self) -> list[str]:
        """The names of the top-level messages, enums, services and extensions."""
        starts = (
            r.payload_start
            for r in read_records(self.data)
            if r.number in descriptor_shape.DEFINITIONS
        )
        return [
            descriptor_shape.declared_name(self.data, at).decode(errors="replace") for at in starts
        ]

    @property
    def size_of_source_info(self) -> int:
        records = read_records(self.data)
        return sum(r.end - r.start for r in records if r.number == descriptor_shape.SOURCE_INFO)


def serialized(data: bytes, origin: str) -> Serialized:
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
    return Serialized(data, origin, name, package, imports, option_imports)


@frozen(eq=False, slots=False)
class Source:
    """The text of a .proto file. On disk it has a `path`, and `name` is relative to `root`.

    Such a file may end up under another name, the one by which other files know it.
    """

    text: str | bytes
    origin: str
    name: str
    path: Path | None = None
    root: Path | None = None

    @cached_property
    def parsed(self) -> _compiler.Parsed:
        if len(self.text) > MAX_SOURCE_SIZE:
            reason = f"a .proto file may have at most {MAX_SOURCE_SIZE >> 20} MiB"
            raise SchemaError(reason, file=printable(self.name))
        return _compiler.parse(self.name, self.text)

    @property
    def imports(self) -> list[str]:
        return [each.name for each in self.parsed.imports]

    @property
    def option_imports(self) -> list[str]:
        """None that can be left out: the compiler needs them like any other import."""
        return []


Found = Serialized | Source


def source_on_disk(path: Path, root: Path) -> Source:
    with path.open("rb") as stream:
        text = stream.read(MAX_SOURCE_SIZE + 1)
    return Source(text, printable(str(path)), path.relative_to(root).as_posix(), path, root)


def import_error(reason: str, name: str, importer: Found, imported: str) -> SchemaError:
    """Return an error in the file called `name`, placed at an import if the file has source."""
    for each in importer.parsed.imports if isinstance(importer, Source) else ():
        if each.name == imported:
            return SchemaError(
                reason,
                file=printable(name),
                line=each.line,
                column=each.column,
                source_line=each.source_line,
            )
    return SchemaError(reason, file=printable(name))


@contextmanager
def blaming(origin: str) -> Iterator[None]:
    """Make a SchemaError that names no file name `origin`."""
    try:
        yield
    except SchemaError as error:
        error.file = error.file or origin
        raise
