"""`load`: one pool from any mix of sources."""

import errno
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from attrs import evolve

from dynproto._support.errors import SchemaError
from dynproto._support.grpc_channels import (
    Connection,
    Metadata,
    ServerOptions,
    is_address,
    is_channel,
)
from dynproto.descriptor import DescriptorPool
from dynproto.descriptor._fault import printable
from dynproto.schema._assembly.assembling import AllowUnresolved, Assembly, UnfitBundledFilesError
from dynproto.schema._assembly.catalogue import Catalogue
from dynproto.schema._assembly.on_demand import OnDemand
from dynproto.schema._sources.bundled import from_bundle, is_stand_in, supplied_definer
from dynproto.schema._sources.found_files import Found, Source, Standing
from dynproto.schema._sources.omissions import Omissions, SkipInvalid
from dynproto.schema._sources.used_types import prefixes

_PathLike = str | os.PathLike[str]


def load(
    *sources: object,
    include: _PathLike | Iterable[_PathLike] = (),
    allow_unresolved: AllowUnresolved = False,
    skip_invalid: SkipInvalid = False,
    types: str | Iterable[str] | None = None,
    timeout: float = 10.0,
    metadata: Metadata = (),
    ca_file: _PathLike | None = None,
    cert_file: _PathLike | None = None,
    key_file: _PathLike | None = None,
    authority: str | None = None,
) -> DescriptorPool:
    """Return a new pool with the files of all the sources, which may come in any order.

    A source is a path to a file, an archive or a folder; bytes; `package:NAME`,
    `git:REVISION[:PATH]` or `bundled:GROUP`; a server's address or a `grpc.Channel`; a mapping of
    file name to .proto text; or a module, class, descriptor or pool. Files and bytes are told
    apart by content, and nothing in them is run. `include` has the folders to search for imports.

    `allow_unresolved` makes placeholders of missing imports and undefined types; "imports" still
    refuses an undefined type in a file that lacks no import, and "compiled" also any in source.

    `skip_invalid` leaves out a file that fails, and what needs it, with a SchemaWarning; "found"
    does so only for the files in folders and archives. With `types`, only what those full or short
    names need is loaded now, and another file when one of its names is looked up.

    `timeout` is the seconds allowed to each server, and the options after it say how to connect.
    Bad content, a conflict or a missing import raises SchemaError, and an unreadable path OSError.
    """
    if not timeout > 0:
        raise ValueError(f"timeout must be a positive number of seconds, got {timeout}")
    if skip_invalid not in (False, True, "found"):
        raise ValueError(f"skip_invalid must be True, False or 'found', got {skip_invalid!r}")
    folders = [include] if isinstance(include, str | os.PathLike) else include
    includes = [_include_folder(folder) for folder in folders]
    omissions = Omissions(skip_invalid)
    server = ServerOptions(metadata, ca_file, cert_file, key_file, authority)
    gatherer = _Gatherer(omissions, server, timeout)
    found = [
        file
        for number, source in enumerate(sources, start=1)
        for file in gatherer.gather(source, number)
        if isinstance(file, Source) or not is_stand_in(file)
    ]
    catalogue = Catalogue(found, includes)
    ask = partial(_ask_later, gatherer.reflections, catalogue) if gatherer.reflections else None
    names = None if types is None else [types] if isinstance(types, str) else list(types)
    if not all(isinstance(name, str) for name in names or ()):
        raise TypeError("types must be names, as str")
    while True:
        try:
            return _assemble(catalogue, omissions.copy(), allow_unresolved, names, ask)
        except UnfitBundledFilesError as unfit:
            catalogue.withheld.update(unfit.names)


def _assemble(
    catalogue: Catalogue,
    omissions: Omissions,
    allow_unresolved: AllowUnresolved,
    types: list[str] | None,
    ask_server: Callable[[str], list[Found]] | None,
) -> DescriptorPool:
    assembly = Assembly(catalogue, omissions, allow_unresolved)
    if types is not None:
        OnDemand(assembly, catalogue.given, omissions).start(types)
    else:
        assembly.add(catalogue.given)
        if ask_server is not None:
            OnDemand(assembly, [], omissions, ask_server).start([])
    assembly.may_restart = False
    if omissions.errors and not assembly.has_given_files():
        raise omissions.errors[0]
    omissions.warn(stacklevel=3)
    return assembly.pool


def _ask_later(reflections: list[Any], catalogue: Catalogue, full_name: str) -> list[Found]:
    """Find the type of an Any, which no service need import, on the server or among our own."""
    files = [file for each in reflections for file in each.files_for(full_name)]
    files = [file for file in files if not is_stand_in(file)]
    catalogue.extend(files)
    ours = filter(None, map(supplied_definer, prefixes(full_name)))
    return files or [evolve(file, standing=Standing.LEFTOVER) for file in ours]


def _include_folder(folder: _PathLike) -> Path:
    if not os.path.isdir(os.fspath(folder)):
        raise NotADirectoryError(errno.ENOTDIR, "an include must be a folder", os.fspath(folder))
    return Path(folder).resolve()


def _reader(name: str) -> Any:
    """A command that reads one bundled type must not wait for the readers of everything else."""
    return import_module(f"dynproto.schema._sources.{name}")


class _Gatherer:
    def __init__(self, omissions: Omissions, server: ServerOptions, timeout: float) -> None:
        self._omissions = omissions
        self._server = server
        self._timeout = timeout
        # Those of `rpc.Client`, whose connections stay open.
        self.reflections: list[Any] = []

    def gather(self, source: object, number: int) -> list[Found]:
        place = f"argument {number}"
        found: list[Found]
        if isinstance(source, str) and not os.path.lexists(source):
            found = self._from_name(source)
        elif isinstance(source, str | os.PathLike):
            found = _reader("trees.paths").from_path(os.fsdecode(source), self._omissions)
        elif isinstance(source, bytes | bytearray | memoryview):
            data, name = bytes(source), f"source{number}.proto"
            found = _reader("trees.paths").from_data(data, place, name, self._omissions)
        elif isinstance(source, Mapping):
            found = [f for name, text in source.items() for f in _from_entry(name, text, place)]
        elif isinstance(source, Connection):
            self.reflections.append(_reader("servers.reflection").Reflection(source, self._timeout))
            found = self.reflections[-1].all_files()
        elif is_channel(source):
            found = _reader("servers.reflection").from_server(source, self._server, self._timeout)
        else:
            found = _reader("live_objects").from_object(source, place)
        return found

    def _from_name(self, text: str) -> list[Found]:
        """Read a str that is not the path of anything."""
        scheme, colon, rest = text.partition(":")
        found: list[Found]
        if colon and scheme == "bundled":
            found = from_bundle(rest)
        elif colon and scheme == "package":
            found = _reader("trees.packages").from_package(rest, self._omissions)
        elif colon and scheme == "git" and not rest.startswith("//"):
            found = _reader("trees.git").from_revision(rest, self._omissions)
        elif is_address(text):
            found = _reader("servers.reflection").from_server(text, self._server, self._timeout)
        elif "\n" in text or _reader("by_content").looks_like_proto(text.encode(errors="replace")):
            hint = 'pass .proto text as {"name.proto": text}'
            raise SchemaError("a str is a path or a URL", hint=hint)
        elif rest.startswith("//"):
            hint = "only grpc:// and grpcs:// are known"
            raise SchemaError(f"cannot load from {printable(scheme)}://", hint=hint)
        else:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), text)
        return found


def _from_entry(name: object, text: object, place: str) -> list[Found]:
    if not isinstance(name, str | os.PathLike) or not isinstance(text, str | bytes):
        found = f"{type(name).__name__} to {type(text).__name__}"
        raise TypeError(f"a mapping must go from file name to .proto text, got {found}")
    file_name = name if isinstance(name, str) else Path(name).as_posix()
    file: Found | None = _reader("by_content").descriptor_called(file_name, text, place)
    return [file or Source(text, place, file_name)]
