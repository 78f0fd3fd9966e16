"""Reads a revision of the current repository from git's objects, so the work tree is untouched."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dynproto._support.errors import SchemaError
from dynproto.descriptor._fault import printable
from dynproto.schema._sources.by_content import MAX_DATA_SIZE
from dynproto.schema._sources.found_files import Found, blaming
from dynproto.schema._sources.omissions import Omissions
from dynproto.schema._sources.trees.searching import Search
from dynproto.schema._sources.trees.tree import Listed

_LINK, _SUBMODULE = b"120000", b"160000"
_CHUNK = 2**20


def from_revision(spec: str, omissions: Omissions) -> list[Found]:
    """Return what is found in REVISION[:PATH]. As in git, PATH starts at the repository's top."""
    origin = printable(f"git:{spec}")
    revision, _, inside = spec.partition(":")
    with blaming(origin):
        if not revision or revision.startswith("-") or not spec.isprintable():
            raise SchemaError("expected git:REVISION or git:REVISION:PATH")
        way_up = _git(None, "rev-parse", "--show-cdup").strip()
        top = (Path.cwd() / os.fsdecode(way_up)).resolve()
        tree = _Revision(top, revision)
        path = tree.locate(inside)
        search = Search(tree, omissions)
        with tree.reading():
            if tree.is_file(path):
                return search.one_file(path, origin)
            search.add_folder(path, tree.describe(path))
        return search.results(origin, "folder")


def _git(folder: Path | None, *arguments: str, failure: str = "") -> bytes:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
        )
    except FileNotFoundError:
        raise SchemaError("reading a revision needs git, which is not on the PATH") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise SchemaError(failure or f"git says: {printable(complaint)}")
    return done.stdout


class _Revision(Listed):
    """Its files have the paths that they would have if it were checked out."""

    def __init__(self, top: Path, revision: str) -> None:
        self._top = top
        self._revision = revision
        unknown = (
            f"the repository has no revision {revision!r}; a shallow clone may need to fetch it"
        )
        name = _git(top, "rev-parse", "--verify", "--quiet", revision, failure=unknown)
        self._id = name.strip().decode()
        self._objects: dict[Path, bytes] = {}
        for line in _git(top, "ls-tree", "-r", "-z", self._id, failure=unknown).split(b"\0")[:-1]:
            facts, _, inside = line.partition(b"\t")
            mode, _, identity = facts.split()
            if mode == _LINK and inside.endswith(b".proto") and b"\n" not in inside:
                self._objects[top / os.fsdecode(inside)] = b"%b:%b" % (self._id.encode(), inside)
            elif mode not in (_LINK, _SUBMODULE):
                self._objects[top / os.fsdecode(inside)] = identity
        super().__init__(path.as_posix() for path in self._objects)
        self._reader: subprocess.Popen[bytes] | None = None
        self._latest: tuple[Path | None, int, bytes] = (None, 0, b"")

    def locate(self, inside: str) -> Path:
        """Return the file or folder meant, trying the current folder if the top has none such."""
        is_relative = inside.partition("/")[0] in (".", "..")
        for start in [Path.cwd()] if is_relative else [self._top, Path.cwd()]:
            path = Path(os.path.normpath(start / inside))
            if path.is_relative_to(self._top) and (
                path == self._top or self.is_file(path) or self._below(path)
            ):
                return path
        raise SchemaError(f"the revision {self._revision!r} has no file or folder {inside!r}")

    def is_file(self, path: Path) -> bool:
        return path in self._objects

    def size(self, path: Path) -> int:
        return self._blob(path)[0]

    def read(self, path: Path, most: int) -> bytes:
        size, data = self._blob(path)
        if len(data) < min(most, size):
            reason = f"larger than {MAX_DATA_SIZE >> 20} MiB, the most that is read from git"
            raise SchemaError(reason, file=self.describe(path))
        return data[:most]

    def describe(self, path: Path) -> str:
        inside = "/".join(path.relative_to(self._top).parts)
        return printable(f"git:{self._revision}:{inside}")

    @contextmanager
    def reading(self) -> Iterator[subprocess.Popen[bytes]]:
        """Keep one git process for all the reads inside."""
        if self._reader is not None:
            yield self._reader
            return
        command, pipe = ["git", "cat-file", "--batch", "--follow-symlinks"], subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self._top, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as self._reader:
            try:
                yield self._reader
            finally:
                self._reader = None

    def _blob(self, path: Path) -> tuple[int, bytes]:
        """Return a file's size, and its content or, of a huge one, its beginning."""
        if self._latest[0] != path:
            with self.reading() as reader:
                self._latest = (path, *self._fetch(reader, path))
        return self._latest[1:]

    def _fetch(self, reader: subprocess.Popen[bytes], path: Path) -> tuple[int, bytes]:
        assert reader.stdin is not None
        assert reader.stdout is not None
        reader.stdin.write(self._objects[path] + b"\n")
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if not header or not header[-1].isdigit():
            if path.suffix != ".proto":
                return 0, b""
            raise SchemaError("git does not have its content", file=self.describe(path))
        size = int(header[-1])
        data = reader.stdout.read(size if size <= MAX_DATA_SIZE else _CHUNK)
        for unread in range(size + len(b"\n") - len(data), 0, -_CHUNK):
            reader.stdout.read(min(unread, _CHUNK))
        if header[1] != b"blob":
            raise SchemaError("it is a link to no file of the revision", file=self.describe(path))
        return size, data
