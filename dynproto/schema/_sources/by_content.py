"""Turns bytes, a file or a folder into found files, telling the kinds apart by content."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path

from dynproto._support.errors import DecodeError, SchemaError
from dynproto.descriptor._fault import printable
from dynproto.schema._assembly.aliases import join_aliases
from dynproto.schema._sources import gzipped
from dynproto.schema._sources.descriptor_shape import begins_like_descriptors, split
from dynproto.schema._sources.extracting import embedded_files, is_text
from dynproto.schema._sources.found_files import Found, Serialized, Source, blaming, serialized
from dynproto.schema._sources.generated_code import is_generated
from dynproto.schema._sources.programs import is_program
from dynproto.wire import read_records

MAX_PROGRAM_SIZE = 2**31
# The limit for what is not a program, and for a pipe or device, whose size is unknown.
MAX_DATA_SIZE = 256 * 2**20

_HEAD = 8192
_SKIPPED = rb"(?:\s|//[^\n]*+|/\*(?s:.*?)\*/|;)*+"
# Java and Go also begin with "package" and "import", but not with these.
_PROTO_START = re.compile(
    rb"""(?:\xef\xbb\xbf)? %b (?:package \s [\w.\s]++ ; %b)?
         (?: (?:syntax|edition) \s*+ = \s*+ ["']
           | import \s*+ (?:public|weak|option)? \s*+ ["'] [^"'\n]*+ ["'] \s*+ ;
           | option [\s(] [\w.()\s]++ =
           | (?:message|enum|service|extend) \s [\w.\s]++ \{ )"""
    % (_SKIPPED, _SKIPPED),
    re.VERBOSE,
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_ARCHIVES = (gzipped.MAGIC, b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_LITE = "builds for the lite runtime (optimize_for = LITE_RUNTIME) embed none"


def looks_like_proto(data: bytes) -> bool:
    return _PROTO_START.match(data) is not None


def from_bytes(data: bytes, origin: str, name: str, path: Path | None = None) -> list[Found]:
    """Return what `data` holds, which must be something. `name` is for .proto source."""
    with blaming(origin):
        if whole := _whole_descriptors(data, origin):
            return [*whole]
        is_named_proto = path is not None and path.suffix == ".proto"
        is_proto = looks_like_proto(data)
        if not is_proto and (embedded := _embedded(data, origin)):
            return [*embedded]
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise SchemaError("this is UTF-16 text; save it as UTF-8")
        if is_proto or is_named_proto:
            return [Source(data, origin, name, path, path and path.parent)]
        raise SchemaError(_why_nothing(data))


def from_file(path: Path) -> list[Found]:
    return from_bytes(_read(path), printable(str(path)), path.name, _anchored(path))


def from_folder(folder: Path) -> list[Found]:
    """Return all that is found below `folder`. Files of other kinds are passed over."""
    root = folder.resolve()
    found: list[Found] = []
    for path in _files_below(folder):
        origin = printable(str(path))
        with blaming(origin):
            if path.suffix != ".proto":
                found += _from_any_file(path, origin)
                continue
            name = path.relative_to(folder).as_posix()
            for each in from_bytes(_read(path), origin, name, path):
                if isinstance(each, Source):
                    each = Source(each.text, origin, name, root / name, root)
                found.append(each)
    if not found:
        reason = "the folder has no .proto files, descriptors, or code or programs that embed any"
        raise SchemaError(reason, file=printable(str(folder)))
    return found


def _files_below(folder: Path) -> Iterator[Path]:
    """Yield regular files in a fixed order, leaving out hidden ones and linked folders."""
    waiting = [folder]
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            visible = sorted((e for e in entries if e.name[0] != "."), key=lambda e: e.name)
        yield from (Path(entry.path) for entry in visible if os.path.isfile(entry.path))
        waiting += [Path(e.path) for e in reversed(visible) if e.is_dir(follow_symlinks=False)]


def _from_any_file(path: Path, origin: str) -> list[Serialized]:
    with path.open("rb") as stream:
        head = stream.read(_HEAD)
    if is_program(head) or gzipped.holds_descriptors(head, 0):
        return _embedded(_read(path), origin)
    if path.stat().st_size > MAX_DATA_SIZE or not (is_text(head) or head.startswith(b"\n")):
        return []
    data = _read(path)
    whole = _whole_descriptors(data, origin)
    return whole or (_embedded(data, origin) if is_text(data) and is_generated(data) else [])


def _read(path: Path) -> bytes:
    with path.open("rb") as stream:
        head = stream.peek(_HEAD)
        limit = MAX_PROGRAM_SIZE if is_program(head) else MAX_DATA_SIZE
        size = os.fstat(stream.fileno()).st_size
        data = b"" if size > limit else stream.read(size or limit + 1)
    if max(size, len(data)) > limit:
        reason = f"larger than {limit >> 20} MiB, the most that is read of such a file"
        raise SchemaError(reason, file=printable(str(path)))
    return data


def _anchored(path: Path) -> Path:
    """Return an absolute path that keeps the file's own name, even if that is a link."""
    return path.parent.resolve() / path.name


def _whole_descriptors(data: bytes, origin: str) -> list[Serialized]:
    """Return the files of a descriptor set or of one descriptor. A damaged one is an error."""
    if files := split(data):
        return [serialized(file, origin) for file in files]
    # Scanning would find the files before the damage, and so hide the loss of the rest.
    if begins_like_descriptors(data) and _CONTROL.search(data, 0, _HEAD):
        raise SchemaError(f"this descriptor or descriptor set is damaged: {_damage(data)}")
    return []


def _damage(data: bytes) -> str:
    if data.endswith(b"\n") and (split(data[:-1]) or split(data[:-2])):
        return "a line ending was added after its last byte"
    try:
        for _ in read_records(data):
            pass
    except DecodeError as error:
        return str(error)
    return "one of its files is malformed, or files were joined without a set around them"


def _embedded(data: bytes, origin: str) -> list[Serialized]:
    first_places = {file: place for place, file in reversed(embedded_files(data))}
    files = [serialized(f, f"{origin} ({place})") for f, place in reversed(first_places.items())]
    return join_aliases(files)


def _why_nothing(data: bytes) -> str:
    if not data:
        return "it is empty"
    if is_program(data):
        return f"found no descriptors in this program; {_LITE}, and packed programs hide them"
    if data.startswith(_ARCHIVES):
        return "found no descriptors in this compressed file; unpack it first"
    return (
        "found no schema: this is not .proto source or a descriptor set, and it embeds no "
        f"descriptors; {_LITE}"
    )
