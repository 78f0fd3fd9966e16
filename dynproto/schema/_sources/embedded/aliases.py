"""Joins up the files of one program that know each other by different names.

Older Go code registers a file under whatever path protoc was given, so that a program may hold
"kv.proto" and import it as "etcd/mvccpb/kv.proto", or hold a "descriptor.proto" of its own.
"""

from collections.abc import Container, Iterator

from dynproto.descriptor._builtin_files import BUILTIN_FILES
from dynproto.schema._sources.found_files import Serialized, serialized

_MOST_FOLDERS = 8


def join_aliases(files: list[Serialized]) -> list[Serialized]:
    """Return the files, with each import that would be missing pointed at the file it means."""
    standard = {file.name: name for file in files if (name := _standard_name(file))}
    known = {*(file.name for file in files), *BUILTIN_FILES}
    joined = []
    for file in files:
        new_names = {
            name: standard[name] for name in (file.name, *file.imports) if name in standard
        }
        taken = {file.name, *file.imports}
        for name in file.imports:
            meant = _known_ending(name, known)
            if meant is not None and meant not in taken:
                taken.add(meant)
                new_names[name] = standard.get(meant, meant)
        joined.append(_renamed(file, new_names) if new_names else file)
    return joined


def _standard_name(file: Serialized) -> str | None:
    """Return the usual name of one of protoc's own files, if it has another here."""
    name = f"{file.package.replace('.', '/')}/{file.name.rpartition('/')[2]}"
    return name if name in BUILTIN_FILES and name != file.name else None


def _known_ending(name: str, known: Container[str]) -> str | None:
    return None if name in known else next((e for e in _endings(name) if e in known), None)


def _endings(name: str) -> Iterator[str]:
    parts = name.rsplit("/", _MOST_FOLDERS)
    return ("/".join(parts[first:]) for first in range(1, len(parts)))


def _renamed(file: Serialized, new_names: dict[str, str]) -> Serialized:
    imports = {old: new for old, new in new_names.items() if old in file.imports}
    data = file.renamed(new_names.get(file.name, file.name), imports)
    return serialized(data, file.origin, is_abridged=file.is_abridged)
