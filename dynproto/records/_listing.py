"""The files that paths, folders, globs and URLs stand for."""

import errno
import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import Any, BinaryIO
from urllib.parse import unquote

from attrs import field, frozen

from dynproto._support.compressions import LINES_SUFFIXES, form_suffix
from dynproto._support.files import WEB, filesystem_of, is_url, open_remote, shown_url
from dynproto.records._errors import RecordError
from dynproto.records._reader import Reader

_WILDCARD = re.compile(r"[*?[]")
# Jobs leave `_SUCCESS`, `_temporary/` and `.part.crc` beside their output. `_a=1` is a partition.
_MARKER = re.compile(r"\.|_[^=]*$|.*_\$folder\$$")
_SEPARATOR = re.compile(f"[/{re.escape(os.sep)}]")
# Nothing, compressed, takes a header and perhaps the file's name.
_LARGEST_EMPTY = 128
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@frozen
class File:
    """One file, here or in an fsspec `filesystem`. `name` is to be shown, and `path` to be opened.

    `size` is None for what is not a plain file, such as a pipe.
    """

    name: str
    path: str = field(repr=False)
    size: int | None
    filesystem: Any = field(default=None, repr=False)

    def open(self, *, seeks: bool = False) -> BinaryIO:
        """Open it for reading. Unless it `seeks`, a web server need not know ranges."""
        if self.filesystem is None:
            return open(self.path, "rb")
        return open_remote(self.filesystem, self.path, seeks=seeks)

    @property
    def partition(self) -> dict[str, str | None]:
        """The keys and values of its folders that are named as in `date=2031-03-04`."""
        pairs = (each.partition("=") for each in _SEPARATOR.split(self.name)[:-1])
        return {
            unquote(key): None if value == _HIVE_NULL else unquote(value)
            for key, equals, value in pairs
            if key and equals
        }


_Source = str | bytes | os.PathLike[str] | File


def find_files(
    sources: _Source | Iterable[_Source], *, storage_options: Mapping[str, Any] | None = None
) -> list[File]:
    """Return the files, those of one source sorted by name. URLs need fsspec.

    A folder or a glob passes over markers, hidden files and what was found before. A file that a
    source names is always taken. A source that stands for no file raises FileNotFoundError.
    """
    found: list[File] = []
    seen: set[object] = set()
    for source in [sources] if isinstance(sources, str | bytes | os.PathLike | File) else sources:
        name, files = _listed(source, storage_options)
        for file in files:
            if file.name == name or (file.filesystem, file.path) not in seen:
                seen.add((file.filesystem, file.path))
                found.append(file)
    return found


def _listed(source: _Source, storage_options: Mapping[str, Any] | None) -> tuple[str, list[File]]:
    """Return a source's name, as it is shown, and its files."""
    if isinstance(source, File):
        return source.name, [source]
    # A path of fsspec's own has a URL for its text, and no name in the file system.
    text = os.fsdecode(source) if not hasattr(source, "protocol") else str(source)
    name = shown_url(text) if is_url(text) else text
    files = list(_remote(text, storage_options) if is_url(text) else _local(text))
    if not files:
        reason = "no data files" if os.path.isdir(text) else os.strerror(errno.ENOENT)
        raise FileNotFoundError(errno.ENOENT, reason, name)
    return name, sorted(files, key=lambda each: each.name)


def without_empty_shards(files: Sequence[File]) -> list[File]:
    """Leave out the empty files, if the largest other one is a stream.

    With no framing, each would be read as one empty message.
    """
    plain = sorted((it for it in files if it.size is not None), key=lambda it: it.size or 0)
    if len(plain) < 2 or (plain[0].size or 0) > _LARGEST_EMPTY:
        return list(files)
    largest = next(filterfalse(_is_empty, reversed(plain)), None)
    empty = set(filter(_is_empty, plain)) if largest and _is_stream(largest) else set()
    return [each for each in files if each not in empty]


def _is_stream(file: File) -> bool:
    with file.open() as stream, suppress(RecordError):
        framing = Reader(stream, name=file.name).format.framing
        return framing is not None or form_suffix(file.name) in LINES_SUFFIXES
    return False


def _is_empty(file: File) -> bool:
    if (file.size or 0) > _LARGEST_EMPTY:
        return False
    with file.open() as stream, suppress(RecordError):
        return not next(Reader(stream, "single", form="binary", max_record_size=1).payloads())
    return False


def _local(text: str) -> Iterator[File]:
    if os.path.lexists(text):
        names = [text]
    else:
        pattern = os.path.expanduser(text)
        names = [each for each in glob.glob(pattern, recursive=True) if _is_meant(each, pattern)]
    seen: set[str] = set()
    for name in names:
        if os.path.isdir(name):
            yield from _below(name, seen)
        else:
            size = os.stat(name).st_size
            yield File(name, os.path.abspath(name), size if os.path.isfile(name) else None)


def _below(folder: str, seen: set[str]) -> Iterator[File]:
    """Links are followed, but to no folder twice."""
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    absolute = os.path.abspath(folder)
    with os.scandir(folder) as listing:
        entries = [each for each in listing if not _MARKER.match(each.name)]
    for entry in sorted(entries, key=os.DirEntry.is_symlink):
        if entry.is_dir():
            yield from _below(entry.path, seen)
        else:
            size = entry.stat().st_size
            path = os.path.join(absolute, entry.name)
            yield File(entry.path, path, size if entry.is_file() else None)


def _is_meant(name: str, pattern: str) -> bool:
    """A marker counts only where the pattern spells out how it starts."""
    spelt = [_WILDCARD.split(each)[0] for each in _SEPARATOR.split(pattern)]
    markers = (each for each in _SEPARATOR.split(name) if _MARKER.match(each))
    starts = tuple(each for each in spelt if _MARKER.match(each))
    return all(each.startswith(starts) for each in markers)


def _remote(url: str, storage_options: Mapping[str, Any] | None) -> Iterator[File]:
    filesystem, pattern = filesystem_of(url, storage_options)
    if pattern.startswith(WEB):
        # A web server has no folders, and `?` starts a query.
        try:
            size = filesystem.info(pattern)["size"]
        except FileNotFoundError:
            return
        yield File(shown_url(pattern), pattern, size or 0, filesystem)
        return
    if _WILDCARD.search(pattern) and not filesystem.exists(pattern):
        matches = filesystem.glob(pattern, detail=True)
    else:
        matches = {pattern: {"type": "unknown"}}
    for match, facts in matches.items():
        below = {match: facts} if facts["type"] == "file" else filesystem.find(match, detail=True)
        for path, own in below.items():
            if not path.endswith("/") and _is_meant(path, pattern):
                size = own["size"] if "size" in own else filesystem.size(path)
                yield File(
                    shown_url(filesystem.unstrip_protocol(path)), path, size or 0, filesystem
                )
