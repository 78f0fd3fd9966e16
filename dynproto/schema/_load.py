"""`load`: one pool from any mix of sources."""

import errno
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from dynproto._support.errors import SchemaError
from dynproto.descriptor import DescriptorPool
from dynproto.descriptor._fault import printable
from dynproto.schema._assembly.assembling import assemble
from dynproto.schema._sources.by_content import from_bytes, from_file, from_folder, looks_like_proto
from dynproto.schema._sources.found_files import Found, Source
from dynproto.schema._sources.grpc_reflection import from_server, is_address
from dynproto.schema._sources.import_names import name_files
from dynproto.schema._sources.live_objects import from_object

_PathLike = str | os.PathLike[str]


def load(
    *sources: object,
    include: _PathLike | Iterable[_PathLike] = (),
    allow_unresolved: bool = False,
    timeout: float = 10.0,
) -> DescriptorPool:
    """Return a new pool with the files of all the sources, which may come in any order.

    A source is a path to a file or a folder, bytes, a `grpc://` or `grpcs://` address, a mapping
    of file name to .proto text, or a module, class, descriptor or pool. Files and bytes are told
    apart by content, and nothing in them is run. `include` has the folders to search for imports,
    and `timeout` is the seconds allowed to each server.

    Bad content, a conflict or a missing import raises SchemaError, and an unreadable path OSError.
    """
    if not timeout > 0:
        raise ValueError(f"timeout must be a positive number of seconds, got {timeout}")
    folders = [include] if isinstance(include, str | os.PathLike) else include
    includes = [_include_folder(folder) for folder in folders]
    found = [
        file
        for number, source in enumerate(sources, start=1)
        for file in _gather(source, number, timeout)
    ]
    return assemble(name_files(found, includes), allow_unresolved)


def _include_folder(folder: _PathLike) -> Path:
    if not os.path.isdir(os.fspath(folder)):
        raise NotADirectoryError(errno.ENOTDIR, "an include must be a folder", os.fspath(folder))
    return Path(folder).resolve()


def _gather(source: object, number: int, timeout: float) -> list[Found]:
    place = f"argument {number}"
    if isinstance(source, str) and is_address(source):
        return from_server(source, timeout)
    if isinstance(source, str | os.PathLike):
        return _from_path(os.fsdecode(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return from_bytes(bytes(source), place, f"source{number}.proto")
    if isinstance(source, Mapping):
        return [_from_text(name, text, place) for name, text in source.items()]
    return from_object(source, place)


def _from_path(path: str) -> list[Found]:
    if os.path.isdir(path):
        return from_folder(Path(path))
    if not os.path.exists(path):
        if "\n" in path or looks_like_proto(path.encode(errors="replace")):
            raise SchemaError('a str is a path or a URL; pass .proto text as {"name.proto": text}')
        if "://" in path:
            scheme = printable(path.partition("://")[0])
            raise SchemaError(f"cannot load from {scheme}://; only grpc:// and grpcs:// are known")
        # Path("") would be the current folder.
        os.stat(path)
    return from_file(Path(path))


def _from_text(name: object, text: object, place: str) -> Source:
    if not isinstance(name, str | os.PathLike) or not isinstance(text, str | bytes):
        found = f"{type(name).__name__} to {type(text).__name__}"
        raise TypeError(f"a mapping must go from file name to .proto text, got {found}")
    return Source(text, place, name if isinstance(name, str) else Path(name).as_posix())
