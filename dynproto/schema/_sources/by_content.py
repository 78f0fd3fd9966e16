"""Turns the bytes of one file into found files, telling the kinds apart by content."""

import codecs
import os
import re

from attrs import evolve

from dynproto._support.errors import DecodeError, SchemaError
from dynproto.schema._sources import written_descriptors
from dynproto.schema._sources.descriptor_shape import (
    begins_like_descriptors,
    name_if_unnamed,
    split,
)
from dynproto.schema._sources.embedded import gzipped
from dynproto.schema._sources.embedded.aliases import join_aliases
from dynproto.schema._sources.embedded.generated_code import is_generated
from dynproto.schema._sources.embedded.java_classes import is_class
from dynproto.schema._sources.embedded.php import is_php
from dynproto.schema._sources.embedded.programs import is_program
from dynproto.schema._sources.extracting import embedded_files, is_text
from dynproto.schema._sources.found_files import (
    Found,
    Serialized,
    Source,
    Standing,
    blaming,
    serialized,
)
from dynproto.schema._sources.nothing_found import why_nothing
from dynproto.schema._sources.trees.tree import Place
from dynproto.wire import CONTROL_BYTE, read_records

MAX_PROGRAM_SIZE = 2**31
# The limit for what is not a program, and for a pipe or device, whose size is unknown.
MAX_DATA_SIZE = 256 * 2**20
# Enough of a file to tell its kind by.
HEAD = 8192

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


def looks_like_proto(data: bytes) -> bool:
    return _PROTO_START.match(data) is not None


def is_archive(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def size_limit(head: bytes) -> int:
    return MAX_PROGRAM_SIZE if is_program(head) else MAX_DATA_SIZE


def expect_size(size: int, head: bytes, origin: str) -> None:
    if size > size_limit(head):
        reason = f"larger than {size_limit(head) >> 20} MiB, the most that is read of such a file"
        raise SchemaError(reason, file=origin)


def from_bytes(
    data: bytes,
    origin: str,
    name: str,
    place: Place | None = None,
    standing: Standing = Standing.NAMED,
) -> list[Found]:
    """Return what `data` holds, which must be something. `name` is for a file that has none."""
    is_proto = looks_like_proto(data)
    if is_proto and not data.startswith(b"\n"):
        # No descriptor begins so, and a big tree has thousands of these.
        return [Source(data, origin, name, place, standing)]
    with blaming(origin):
        # A descriptor with no name of its own is called after the file that holds it.
        files = _whole_descriptors(data, origin, proto_name := _as_proto_name(name))
        if not files and not is_proto:
            files = _written(data, origin, proto_name) or embedded(data, origin)
        if files:
            return [evolve(file, place=place, standing=standing) for file in files]
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            hint = "save text as UTF-8, and write binary with -o, since PowerShell's > damages it"
            raise SchemaError("this is UTF-16 text", hint=hint)
        if is_proto or (place is not None and place.path.suffix == ".proto"):
            return [Source(data, origin, name, place, standing)]
        raise why_nothing(data)


def descriptor_called(name: str, content: str | bytes, origin: str) -> Serialized | None:
    """Return the one descriptor that a mapping holds in place of text, under the mapping's name."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if spelt := written_descriptors.from_base64(data):
        data = spelt
    elif isinstance(content, str) or looks_like_proto(data) or not CONTROL_BYTE.search(data):
        return None
    data = name_if_unnamed(data, name)
    if split(data) != [data]:
        return None
    return serialized(serialized(data, origin).renamed(name, {}), origin)


def is_worth_reading(head: bytes) -> bool:
    """Say whether a file that was not asked for by name might hold descriptors."""
    return is_text(head) or head.startswith(b"\n") or is_php(head) or _is_compiled(head)


def from_unnamed_file(data: bytes, origin: str) -> list[Serialized]:
    """Return the descriptors of a file that was only come across, if it plainly has any."""
    if _is_compiled(data[:HEAD]):
        return embedded(data, origin)
    if whole := _whole_descriptors(data, origin, ""):
        return whole
    if written_descriptors.is_json_set(data):
        return _written(data, origin, "")
    return embedded(data, origin) if (is_text(data) or is_php(data)) and is_generated(data) else []


def embedded(data: bytes, origin: str) -> list[Serialized]:
    places = {file: place for place, file in reversed(embedded_files(data))}
    files = [
        serialized(file, f"{origin} ({place})", is_abridged=is_php(data))
        for file, place in reversed(places.items())
    ]
    return join_aliases(files)


def _as_proto_name(name: str) -> str:
    return name and f"{os.path.splitext(name)[0]}.proto"


def _is_compiled(head: bytes) -> bool:
    return is_program(head) or is_class(head) or gzipped.holds_descriptors(head, 0)


def _written(data: bytes, origin: str, name: str) -> list[Serialized]:
    binary = written_descriptors.to_binary(data)
    return [] if binary is None else _whole_descriptors(binary, origin, name)


def _whole_descriptors(data: bytes, origin: str, name: str) -> list[Serialized]:
    """Return the files of a descriptor set or of one descriptor. A damaged one is an error."""
    if files := split(name_if_unnamed(data, name) if name else data):
        return [serialized(file, origin) for file in files]
    # Scanning would find the files before the damage, and so hide the loss of the rest.
    if begins_like_descriptors(data) and CONTROL_BYTE.search(data, 0, HEAD):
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
