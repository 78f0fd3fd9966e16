"""Writes a file descriptor as .proto source."""

from typing import Any

from dynproto._support.errors import DecodeError, SchemaError
from dynproto.descriptor import FileDescriptor
from dynproto.descriptor._fault import printable
from dynproto.schema._load import load
from dynproto.schema._printer.file import print_file


def to_source(file: Any) -> str:
    """Return .proto source that compiles to `file`, a FileDescriptor of dynproto's or Google's.

    An option whose definition is not imported is shown in a comment. SchemaError means that the
    descriptor has something that the language cannot say.
    """
    if not isinstance(file, FileDescriptor):
        if not isinstance(getattr(file, "serialized_pb", None), bytes):
            raise TypeError(f"expected a FileDescriptor, got {type(file).__name__}")
        file = load(file).FindFileByName(file.name)
    try:
        return print_file(file._uncontested)
    except DecodeError as error:
        raise SchemaError(
            f"its options are malformed: {error}", file=printable(file.name)
        ) from None
    except SchemaError as error:
        error.file = printable(file.name)
        raise
