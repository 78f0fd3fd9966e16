"""What a folder, an archive and a revision have in common, and the disk as one of them."""

import os
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from attrs import frozen

from dynproto.descriptor._fault import printable


class Tree(ABC):
    """Files under absolute paths, which need not be those of anything on the disk."""

    @abstractmethod
    def files_below(self, folder: Path) -> Iterator[str]:
        """Yield relative names in a fixed order, leaving out what is hidden."""

    @abstractmethod
    def sources_below(self, folder: Path, enters: Callable[[Path], bool]) -> Iterator[str]:
        """Yield the names of .proto files as buf finds them: in hidden and linked folders too."""

    @abstractmethod
    def is_file(self, path: Path) -> bool: ...

    @abstractmethod
    def size(self, path: Path) -> int: ...

    @abstractmethod
    def read(self, path: Path, most: int) -> bytes:
        """Return the file's first `most` bytes."""

    def describe(self, path: Path) -> str:
        """Say where a file is, in words fit for a terminal."""
        return printable(str(path))


@frozen
class Place:
    """Where a file lies. Its imports may be anywhere below `root`, or in `import_roots`."""

    tree: Tree
    path: Path
    root: Path
    import_roots: tuple[Path, ...] = ()


def is_hidden(name: str) -> bool:
    return name.startswith(".") or "/." in name


class Listed(Tree):
    """A tree whose paths are all known at the start."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(paths)

    def files_below(self, folder: Path) -> Iterator[str]:
        return (name for name in self._below(folder) if not is_hidden(name))

    def sources_below(self, folder: Path, enters: Callable[[Path], bool]) -> Iterator[str]:
        return (name for name in self._below(folder) if name.endswith(".proto"))

    def _below(self, folder: Path) -> list[str]:
        stem = folder.as_posix().rstrip("/")
        # "0" is the character after "/".
        start, stop = (bisect_left(self._paths, stem + after) for after in "/0")
        return [path[len(stem) + 1 :] for path in self._paths[start:stop]]


class _Disk(Tree):
    def files_below(self, folder: Path) -> Iterator[str]:
        """Linked folders are left out too."""
        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            with os.scandir(os.path.join(folder, prefix)) as entries:
                visible = sorted((e for e in entries if e.name[0] != "."), key=lambda e: e.name)
            yield from (prefix + entry.name for entry in visible if os.path.isfile(entry.path))
            folders = (entry for entry in visible if entry.is_dir(follow_symlinks=False))
            waiting += [f"{prefix}{entry.name}/" for entry in folders][::-1]

    def sources_below(self, folder: Path, enters: Callable[[Path], bool]) -> Iterator[str]:
        seen = set()
        for parent, folders, files in os.walk(folder, followlinks=True):
            if (real := os.path.realpath(parent)) in seen:  # Links can make a circle.
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(n for n in folders if n != ".git" and enters(Path(parent, n)))
            sources = (Path(parent, name) for name in sorted(files) if name.endswith(".proto"))
            yield from (each.relative_to(folder).as_posix() for each in sources if each.is_file())

    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path)

    def size(self, path: Path) -> int:
        return os.stat(path).st_size

    def read(self, path: Path, most: int) -> bytes:
        with open(path, "rb") as stream:
            # Asking for the limit itself would allocate that much. A pipe has no size.
            return stream.read(min(most, os.fstat(stream.fileno()).st_size or most))


DISK = _Disk()
