"""Reads the descriptor in a compiled Java class, from the strings of its constant pool."""

import re
from collections.abc import Iterator

from dynproto._support.errors import SchemaError
from dynproto.schema._sources.descriptor_shape import (
    declared_name,
    has_usual_name,
    is_file,
    measure,
)

# A universal Mach-O file has the same magic, and then a smaller number.
_START = re.compile(rb"\xca\xfe\xba\xbe(?:\x00[\x00-\x03]|\xff\xff)\x00[\x2d-\xff]")
_POOL_START = 10
_UTF8, _LONG, _DOUBLE = 1, 5, 6
# The size of each other kind of constant, after its tag (JVM specification, section 4.4).
_SIZES = {
    **dict.fromkeys((7, 8, 16, 19, 20), 2),
    15: 3,
    **dict.fromkeys((3, 4, 9, 10, 11, 12, 17, 18), 4),
    **dict.fromkeys((_LONG, _DOUBLE), 8),
}
# protoc starts a new string after this many bytes, since a constant has at most 65,535.
_PART_SIZE = 16_000
_MARKER = b"internalBuildGeneratedFileFrom"


def is_class(head: bytes) -> bool:
    return _START.match(head) is not None


def read_class(data: bytes) -> list[tuple[int, bytes]]:
    """Return each descriptor after its offset. A damaged class or descriptor is a SchemaError."""
    strings = list(_strings(data))
    is_generated = _MARKER in data
    found, index = [], 0
    while index < len(strings):
        offset, text = strings[index]
        index += 1
        parts = [_bytes_of(text)] if text.startswith(b"\n") else [b""]
        if not (has_usual_name(parts[0]) or (is_generated and declared_name(parts[0]))):
            continue
        while len(parts[-1]) == _PART_SIZE and index < len(strings):
            parts.append(_bytes_of(strings[index][1]))
            index += 1
        # The last part may have been a full one by chance.
        wholes = (b"".join(parts), b"".join(parts[:-1]))
        if whole := next((each for each in wholes if _is_whole(each, is_generated)), None):
            found.append((offset, whole))
        elif is_generated and has_usual_name(parts[0]):
            raise SchemaError(
                f"the descriptor that starts at byte {offset} is cut short or damaged"
            )
    return found


def _is_whole(data: bytes, is_generated: bool) -> bool:
    extent = measure(data, 0)
    return extent.end == len(data) and is_file(data) and (is_generated or extent.is_descriptor)


def _strings(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each text in the constant pool, after its offset."""
    slots = int.from_bytes(data[_POOL_START - 2 : _POOL_START]) - 1
    position = _POOL_START
    while slots > 0 and position < len(data):
        tag, start = data[position], position + 3
        if tag == _UTF8:
            position = start + int.from_bytes(data[position + 1 : start])
            yield start, data[start:position]
        elif tag in _SIZES:
            position += 1 + _SIZES[tag]
        else:
            raise SchemaError(f"this class file is damaged at byte {position}")
        slots -= 2 if tag in (_LONG, _DOUBLE) else 1
    if position >= len(data):
        raise SchemaError("this class file is cut short")


def _bytes_of(text: bytes) -> bytes:
    """Undo Java's modified UTF-8, in which each byte of a descriptor is one character."""
    try:
        return text.replace(b"\xc0\x80", b"\0").decode().encode("latin-1")
    except UnicodeError:
        return b""
