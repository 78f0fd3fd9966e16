"""Reads wheels, jars and zip files in place."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dynproto._support.errors import SchemaError
from dynproto.descriptor._fault import printable
from dynproto.schema._sources.found_files import Found
from dynproto.schema._sources.import_names import stays_inside
from dynproto.schema._sources.omissions import Omissions
from dynproto.schema._sources.trees.searching import Search, prefer_generated_code
from dynproto.schema._sources.trees.tree import Listed

MAX_ENTRIES = 500_000
# Real archives shrink to between a half and a twentieth of their size.
MAX_RATIO = 100
_ALWAYS_ALLOWED = 16 * 2**20
# The other methods have no bound on what one read gives.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED = 0x41
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)


def from_archive(stream: BinaryIO, origin: str, omissions: Omissions) -> list[Found]:
    """Return all that is found in a zip file, as if it were a folder."""
    size = stream.seek(0, 2)
    with _refusing_damage(origin):
        archive = zipfile.ZipFile(stream)
    with archive:
        tree = _Archive(archive, size, origin)
        search = Search(tree, omissions)
        search.add_folder(tree.root, origin, programs_last=True)
        found = search.results(origin, "archive")
    is_wheel = any(name.endswith(".dist-info/WHEEL") for name in archive.namelist())
    return prefer_generated_code(found) if is_wheel else found


@contextmanager
def _refusing_damage(origin: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        reason = f"the archive is damaged: {printable(str(error)) or 'it is cut short'}"
        raise SchemaError(reason, file=origin) from None


class _Archive(Listed):
    def __init__(self, archive: zipfile.ZipFile, size: int, origin: str) -> None:
        if len(archive.infolist()) > MAX_ENTRIES:
            raise SchemaError(f"an archive may have at most {MAX_ENTRIES:,} entries", file=origin)
        self.root = Path("/")
        self._archive = archive
        self._origin = origin
        self._allowance = _ALWAYS_ALLOWED + MAX_RATIO * size
        # Windows PowerShell writes backslashes, and some tools a leading "./".
        named = ((e.filename.replace("\\", "/").removeprefix("./"), e) for e in archive.infolist())
        self._entries = {name: entry for name, entry in named if stays_inside(name)}
        super().__init__(f"/{name}" for name in self._entries)

    def is_file(self, path: Path) -> bool:
        """Only while it is searched: by then, every file that can be imported is found."""
        return self._archive.fp is not None and path.as_posix()[1:] in self._entries

    def size(self, path: Path) -> int:
        return self._entries[path.as_posix()[1:]].file_size

    def read(self, path: Path, most: int) -> bytes:
        entry, origin = self._entries[path.as_posix()[1:]], self.describe(path)
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _METHODS:
            how = "encrypted" if entry.flag_bits & _ENCRYPTED else "not compressed by deflate"
            raise SchemaError(f"it is {how}", hint="unpack the archive first", file=origin)
        wanted = min(most, entry.file_size)
        if wanted > self._allowance:
            reason = f"an archive may expand to at most {MAX_RATIO} times its size"
            raise SchemaError(reason, hint="unpack it first", file=origin)
        self._allowance -= wanted
        with _refusing_damage(origin), self._archive.open(entry) as member:
            return member.read(wanted)

    def describe(self, path: Path) -> str:
        return self._origin + printable(path.as_posix())
