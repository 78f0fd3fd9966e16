"""What a folder, an archive and a revision have in common, and the disk as one of them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from dynproto.descriptor._fault import printable


class Tree(ABC):
    """Files under absolute paths, which need not be those of anything on the disk."""

    @abstractmethod
    def files_below(self, folder: Path) -> Iterator[str]:
        """Yield relative names in a fixed order, leaving out what is hidden."""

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

    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path)

    def size(self, path: Path) -> int:
        return os.stat(path).st_size

    def read(self, path: Path, most: int) -> bytes:
        with open(path, "rb") as stream:
            # Asking for the limit itself would allocate that much. A pipe has no size.
            return stream.read(min(most, os.fstat(stream.fileno()).st_size or most))


DISK = _Disk()
