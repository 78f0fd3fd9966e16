"""Finds the serialized descriptors in any bytes, choosing the method by their content."""

from dynproto.schema._export.python_modules import check_format
from dynproto.schema._sources.descriptor_shape import split
from dynproto.schema._sources.embedded import java_classes, php
from dynproto.schema._sources.embedded.generated_code import read_listing
from dynproto.schema._sources.embedded.programs import scan

_SNIFFED = 8192


def extract(data: bytes | bytearray | memoryview | str) -> list[bytes]:
    """Return the serialized FileDescriptorProtos in `data`, once each, in the order found.

    `data` is generated code, a program, a Java class or a descriptor set. Nothing in it is run.
    SchemaError means that code holds a damaged descriptor, or that a limit was passed.
    """
    if isinstance(data, str):
        data = data.encode(errors="surrogateescape")
    elif not isinstance(data, bytes | bytearray | memoryview):
        raise TypeError(f"expected the content as bytes or str, got {type(data).__name__}")
    content = bytes(data)
    return list(dict.fromkeys(split(content) or [file for _, file in embedded_files(content)]))


def embedded_files(data: bytes) -> list[tuple[str, bytes]]:
    """Return the descriptors embedded in code or a program, each after its place in words."""
    if java_classes.is_class(data):
        return [(f"byte {offset}", file) for offset, file in java_classes.read_class(data)]
    if php.is_php(data):
        return [(f"line {line}", file) for line, file in php.read_metadata(data)]
    if is_text(data):
        check_format(data)
        if listed := read_listing(data):
            return [(f"line {line}", file) for line, file in listed]
    return [(f"byte {offset}", file) for offset, file in scan(data)]


def is_text(data: bytes) -> bool:
    return data.find(b"\0", 0, _SNIFFED) < 0
