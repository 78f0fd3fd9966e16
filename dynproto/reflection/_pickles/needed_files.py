"""Which files of its pool a pickle must carry."""

from collections.abc import Iterable, Iterator
from typing import Any

from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.descriptor import Descriptor, FieldDescriptor, FileDescriptor
from dynproto.reflection._core.layout import layout_of
from dynproto.reflection.well_known._any_payloads import is_any, payload_type, unpack_any

# Files of one pool, or None for all of them.
Selection = frozenset[FileDescriptor] | None


class Needs:
    """What a message type needs, while its pool has `pool_size` files.

    `files` declare every type and extension that can occur in it, and include their imports.
    `routes` has, for each of those types in which an Any can occur, the fields that lead there.
    """

    def __init__(self, root: Descriptor) -> None:
        self.pool_size = len(root.file.pool._tables.files)
        holders = _holders_below(root)
        extensions = [each for held in holders for each in root.file.pool.FindAllExtensions(held)]
        self.files = _with_imports(each.file for each in (root, *extensions))
        self.anys = {held for held in holders if is_any(held)}
        self.routes: dict[Descriptor, list[FieldDescriptor]] = {held: [] for held in self.anys}
        waiting = list(self.anys)
        while waiting:
            for field in holders[waiting.pop()]:
                if field.containing_type not in self.routes:
                    waiting.append(field.containing_type)
                self.routes.setdefault(field.containing_type, []).append(field)


def needs_of(descriptor: Descriptor) -> Needs:
    tables = layout_of(descriptor).format_tables
    needs: Needs | None = tables.get("pickle")
    if needs is None or needs.pool_size != len(descriptor.file.pool._tables.files):
        needs = tables["pickle"] = Needs(descriptor)
    return needs


def files_for_type(descriptor: Descriptor) -> Selection:
    """Return the files that any message of a type could need."""
    needs = needs_of(descriptor)
    return None if needs.anys else needs.files


def files_for_message(message: Any) -> Selection:
    """Return the files of a message's type and of what its Any fields hold."""
    pool = message.DESCRIPTOR.file.pool
    files = needs_of(message.DESCRIPTOR).files
    layer = [message]
    # Each layer of Any inside Any is parsed anew, so following them all would take quadratic time.
    for _ in range(DEFAULT_DEPTH):
        anys = [found for outer in layer for found in _anys_in(outer)]
        layer = []
        for holder in anys:
            held = payload_type(holder)
            if held is None or held.file.pool is not pool:
                continue
            needs = needs_of(held)
            if not needs.files <= files:
                files |= needs.files
            if needs.anys and (payload := unpack_any(holder)) is not None:
                layer.append(payload)
        if not layer:
            return files
    return None


def _with_imports(files: Iterable[FileDescriptor]) -> frozenset[FileDescriptor]:
    found = set(files)
    waiting = list(found)
    while waiting:
        file = waiting.pop()
        for name in file._needed_files:
            imported = file.pool._tables.files.get(name)
            if imported is not None and imported not in found:
                found.add(imported)
                waiting.append(imported)
    return frozenset(found)


def _holders_below(root: Descriptor) -> dict[Descriptor, list[FieldDescriptor]]:
    """Return the message types that can occur in `root`, each with the fields that hold it."""
    holders: dict[Descriptor, list[FieldDescriptor]] = {root: []}
    waiting = [root]
    while waiting:
        descriptor = waiting.pop()
        for field in (*descriptor.fields, *root.file.pool.FindAllExtensions(descriptor)):
            if field.message_type is not None:
                if field.message_type not in holders:
                    waiting.append(field.message_type)
                holders.setdefault(field.message_type, []).append(field)
    return holders


def _anys_in(root: Any) -> Iterator[Any]:
    needs = needs_of(root.DESCRIPTOR)
    waiting = [root] if needs.anys else []
    while waiting:
        message = waiting.pop()
        if message.DESCRIPTOR in needs.anys:
            yield message
        for field in needs.routes[message.DESCRIPTOR]:
            if field.is_map:
                waiting += message.GetField(field).values()
            elif field.is_repeated:
                waiting += message.GetField(field)
            elif message.HasField(field):
                waiting.append(message.GetField(field))
