"""The bundled schemas, which are read only when they are asked for."""

import zlib
from functools import cache
from pathlib import Path

from attrs import evolve

from dynproto._support.errors import SchemaError
from dynproto._support.suggestions import did_you_mean
from dynproto.descriptor._builtin_files import BUILTIN_FILES
from dynproto.descriptor._fault import printable
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FileOptions
from dynproto.schema._sources.descriptor_shape import OPTIONS, is_placeholder, payload
from dynproto.schema._sources.found_files import Found, Serialized, Standing, full_names, serialized
from dynproto.wire import VARINT, encode_record, encode_tag, read_records
from embedded_descriptors import FILES, bundled

_PREFIX = "bundled:"
_ALL = "all"
_LITE_RUNTIME = 3
_OPTIMIZE_FOR_SPEED = encode_record(OPTIONS, encode_tag(9, VARINT) + b"\x01")


def from_bundle(group: str) -> list[Found]:
    """Return one group's files. "all" has every group, and what none replaces of the baseline."""
    if group in bundled.GROUPS:
        return [*_group(group)]
    if group != _ALL:
        groups = [*bundled.GROUPS, _ALL]
        hint = did_you_mean(group, groups).removeprefix("; ") or f"there are {', '.join(groups)}"
        raise SchemaError("no such group is bundled", hint=hint, file=printable(_PREFIX + group))
    current = [file for name in bundled.GROUPS for file in _group(name)]
    replaced = {*bundled.OTHER_NAMES, *(file.name for file in current)}
    kept = (data for name, data in FILES.items() if name not in replaced)
    return [*(serialized(data, _PREFIX + _ALL) for data in kept), *current]


def is_bundled(file: Serialized) -> bool:
    return file.standing is Standing.SUPPLIED or file.origin.startswith(_PREFIX)


def supplied_file(name: str) -> Serialized | None:
    """Return our file for an import that the user's sources lack."""
    name = bundled.OTHER_NAMES.get(name, name)
    return _supplied(name) if name in BUILTIN_FILES or name in _by_name() else None


def supplied_definer(full_name: str) -> Serialized | None:
    """Return our file that defines this at its top level."""
    name = _definers().get(full_name)
    return None if name is None else _supplied(name)


def is_stand_in(file: Serialized) -> bool:
    """Say whether a file is better left out, so that its importers get the real one.

    Go's servers send an empty file for an import that they lack. Node's merge the well-known types
    into one file and respell their fields, so that JSON would not know them.
    """
    if file.name == "google_protobuf.proto":
        return all(name in _definers() for name in full_names(file))
    return is_placeholder(file.data)


@cache
def _supplied(name: str) -> Serialized:
    data = BUILTIN_FILES.get(name)
    file = _by_name()[name] if data is None else serialized(data, "the files that ship with protoc")
    if read(FileOptions, _options(file.data)).optimize_for == _LITE_RUNTIME:
        # Otherwise only another file for the lite runtime could import it.
        file = evolve(file, data=file.data + _OPTIMIZE_FOR_SPEED)
    return evolve(file, standing=Standing.SUPPLIED)


def _options(data: bytes) -> bytes:
    return b"".join(payload(data, each) for each in read_records(data) if each.number == OPTIONS)


@cache
def _group(name: str) -> tuple[Serialized, ...]:
    data = zlib.decompress(Path(bundled.__file__).with_name(f"{name}.zlib").read_bytes())
    return tuple(serialized(payload(data, file), _PREFIX + name) for file in read_records(data))


@cache
def _by_name() -> dict[str, Serialized]:
    return {file.name: file for name in bundled.GROUPS for file in _group(name)}


@cache
def _definers() -> dict[str, str]:
    files = map(_supplied, (*BUILTIN_FILES, *_by_name()))
    return {symbol: file.name for file in files for symbol in full_names(file)}
