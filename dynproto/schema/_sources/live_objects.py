"""Finds the files behind live objects: modules, classes, descriptors and pools."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from dynproto.descriptor import DescriptorPool
from dynproto.descriptor._fault import printable
from dynproto.schema._export.python_modules import expect_format
from dynproto.schema._sources.by_content import from_bytes
from dynproto.schema._sources.found_files import Found, Serialized, blaming, serialized

_DESCRIPTOR_MESSAGES = ("google.protobuf.FileDescriptorSet", "google.protobuf.FileDescriptorProto")
# Google's descriptors of oneofs, enum values and methods know their file only through these.
_WAYS_TO_FILE = ("file", "containing_type", "containing_service", "type")


def from_object(source: Any, place: str) -> list[Found]:
    """Return the file that defines `source`, with its imports. `place` names the argument."""
    origin = f"module {printable(source.__name__)}" if isinstance(source, ModuleType) else place
    if isinstance(source, DescriptorPool):
        return [*_with_imports(source.files, origin)]
    if isinstance(source, ModuleType) and (data := _data_of_module(source, origin)):
        return [serialized(each, origin) for each in data]
    descriptor = getattr(source, "DESCRIPTOR", source)
    is_message = descriptor is not source and not isinstance(source, type | ModuleType)
    if is_message and getattr(descriptor, "full_name", "") in _DESCRIPTOR_MESSAGES:
        return from_bytes(source.SerializeToString(), origin, "")
    file = file_of(descriptor)
    if file is None:
        hint = "; pass each item as an argument" if isinstance(source, list | tuple | set) else ""
        what = origin if isinstance(source, ModuleType) else f"a {type(source).__name__}"
        raise TypeError(
            f"cannot load a schema from {what}: expected a path, a URL, bytes, a mapping of file "
            f"name to text, a _pb2 module, a message class, a descriptor or a pool{hint}"
        )
    return [*_with_imports([file], origin)]


def file_of(descriptor: Any) -> Any:
    """Return the file of one of Google's descriptors or ours, or None for anything else."""
    for _ in _WAYS_TO_FILE:
        if isinstance(getattr(descriptor, "serialized_pb", None), bytes):
            return descriptor
        parents = (getattr(descriptor, way, None) for way in _WAYS_TO_FILE)
        descriptor = next((parent for parent in parents if parent is not None), None)
    return None


def _data_of_module(module: ModuleType, origin: str) -> list[bytes]:
    """Return the descriptors of a data module, or of those that a package has imported."""
    members = vars(module).values() if hasattr(module, "__path__") else [module]
    data = []
    for member in members:
        if isinstance(member, ModuleType) and "DYNPROTO_FORMAT" in vars(member):
            with blaming(origin):
                expect_format(member.DYNPROTO_FORMAT)
            data.append(member.SERIALIZED)
    return data


def _with_imports(files: Iterable[Any], origin: str) -> Iterator[Serialized]:
    waiting = list(files)[::-1]
    seen = {file.name for file in waiting}
    while waiting:
        file = waiting.pop()
        found = serialized(file.serialized_pb, origin)
        yield found
        for name in (*found.imports, *found.option_imports):
            if name not in seen:
                seen.add(name)
                # A pool need not have an option import, nor any import if it allows unresolved.
                with suppress(KeyError):
                    waiting.append(file.pool.FindFileByName(name))
