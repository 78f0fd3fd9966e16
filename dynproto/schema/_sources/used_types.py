"""Works out what a descriptor refers to, for the generators and servers that drop its imports."""

from collections.abc import Iterator

from dynproto._support.errors import DecodeError
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FileRecord, MessageRecord
from dynproto.schema._sources.found_files import Serialized

# Longer names are left to the linker to refuse.
_MOST_PARTS = 100


def outside_references(file: Serialized) -> Iterator[list[str]]:
    """Yield, for each type that the file uses and lacks, the full names it may have, best first."""
    try:
        record = read(FileRecord, file.data)
    except DecodeError:  # The pool will say what is wrong.
        return
    own: set[str] = set()
    uses = {
        (record.package, name): None
        for service in record.service
        for method in service.method
        for name in (method.input_type, method.output_type)
    }
    waiting: list[tuple[str, FileRecord | MessageRecord]] = [(record.package, record)]
    for scope, holder in waiting:
        messages = holder.message_type if isinstance(holder, FileRecord) else holder.nested_type
        own.update(_joined(scope, each.name) for each in (*messages, *holder.enum_type))
        waiting += [(_joined(scope, message.name), message) for message in messages]
        for field in (*getattr(holder, "field", ()), *holder.extension):
            for name in filter(None, (field.type_name, field.extendee)):
                uses["" if name.startswith(".") else scope, name] = None
    for scope, name in uses:
        if scope.count(".") + name.count(".") < _MOST_PARTS:
            scopes = [""] if name.startswith(".") else [*prefixes(scope), ""]
            meanings = [_joined(each, name.removeprefix(".")) for each in scopes]
            if own.isdisjoint(meanings):
                yield meanings


def prefixes(full_name: str) -> Iterator[str]:
    """Yield a name, then each scope around it."""
    while full_name:
        yield full_name
        full_name = full_name.rpartition(".")[0]


def _joined(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name
