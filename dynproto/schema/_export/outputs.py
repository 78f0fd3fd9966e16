"""The forms in which a pool is shown or saved."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from dynproto._support.errors import SchemaError
from dynproto._support.files import is_url, replacing
from dynproto.descriptor import Descriptor, DescriptorPool, FileDescriptor, MethodDescriptor
from dynproto.descriptor._fault import printable
from dynproto.schema._export.python_modules import module_names, module_text
from dynproto.schema._export.typed_package import HEADER, typed_files
from dynproto.schema._printer import to_source
from dynproto.schema._sources.import_names import stays_inside
from dynproto.wire import encode_record


def describe(pool: DescriptorPool) -> str:
    """Return each file's name, and below it what the file defines."""
    lines = []
    for file in pool.files:
        lines.append(printable(file.name))
        lines += [f"  {line}" for line in _definitions(file)]
        for service in file.services_by_name.values():
            lines.append(f"  service {service.full_name}")
            lines += [f"    {_signature(method)}" for method in service.methods]
    return "".join(f"{line}\n" for line in lines)


def _definitions(scope: FileDescriptor | Descriptor) -> Iterator[str]:
    for message in (
        scope._message_types if isinstance(scope, FileDescriptor) else scope.nested_types
    ):
        if not message.is_map_entry:
            yield f"message {message.full_name}"
            yield from _definitions(message)
    for enum in scope.enum_types_by_name.values():
        yield f"enum {enum.full_name}"
    for extension in scope.extensions_by_name.values():
        extendee = printable(extension.containing_type.full_name)
        yield f"extension {extension.full_name} of {extendee}"


def _signature(method: MethodDescriptor) -> str:
    request = "stream " * method.client_streaming + printable(method.input_type.full_name)
    reply = "stream " * method.server_streaming + printable(method.output_type.full_name)
    return f"rpc {method.name}({request}) returns ({reply})"


def to_descriptor_set(pool: DescriptorPool) -> bytes:
    """Return a serialized FileDescriptorSet of the pool's files, each after its imports."""
    return b"".join(encode_record(1, file.serialized_pb) for file in pool.files)


def _proto_files(pool: DescriptorPool) -> dict[str, str]:
    return {file.name: to_source(file) for file in pool.files}


def _python_files(pool: DescriptorPool) -> dict[str, str]:
    modules = module_names(file.name for file in pool.files)
    return {f"{modules[f.name]}.py": module_text(f.name, f.serialized_pb) for f in pool.files}


_FORMS = {"proto": _proto_files, "python": _python_files, "typed": typed_files}


def export(
    pool: DescriptorPool, form: str, folder: str | os.PathLike[str] | None = None
) -> dict[str, str]:
    """Return the texts of a pool's files by relative path, and write them if `folder` is given.

    The form is "proto" for source, "python" for data modules, or "typed" for a package with stubs.
    On SchemaError nothing was written.
    """
    if form not in _FORMS:
        raise ValueError(f"form must be 'proto', 'python' or 'typed', not {form!r}")
    files = _FORMS[form](pool)
    if folder is not None:
        if not os.fspath(folder):
            raise ValueError("the folder's path is empty")
        if is_url(os.fspath(folder)):
            raise SchemaError(
                "a folder of schema files is written only on this machine, not to a URL"
            )
        _write_below(Path(folder), _sparing_code(Path(folder), files) if form == "typed" else files)
    return files


def _sparing_code(folder: Path, files: Mapping[str, str]) -> dict[str, str]:
    """Leave out the `__init__.py` files that a project has, and refuse to replace its others."""
    wanted = dict(files)
    for name in files:
        if not (folder / name).is_file():
            continue
        if name.rpartition("/")[2] in ("__init__.py", "py.typed"):
            del wanted[name]
        elif HEADER.strip().encode() not in (folder / name).read_bytes():
            reason = "this file was not written by dynproto, so it is kept; nothing was written"
            raise SchemaError(reason, file=printable(str(folder / name)))
    return wanted


def _write_below(folder: Path, files: Mapping[str, str]) -> None:
    """Write texts under their names. If any name would lead out of `folder`, none is written."""
    for name in files:
        _check_place(folder, name, files)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as stream:
            stream.write(text.encode())


def _check_place(folder: Path, name: str, files: Mapping[str, str]) -> None:
    def refusal(reason: str) -> SchemaError:
        return SchemaError(f"{reason}; nothing was written", file=printable(name))

    if not stays_inside(name) or not name.isprintable():
        raise refusal("this name is not a plain relative path, and could lead outside the folder")
    parts = name.split("/")
    # A schema could otherwise plant .git/config or .bashrc.
    if any(part.startswith(".") for part in parts):
        raise refusal("this name is that of a hidden file or folder")
    for count in range(1, len(parts) + 1):
        place = "/".join(parts[:count])
        path, is_last = folder / place, count == len(parts)
        if os.path.islink(path):
            raise refusal(f"{printable(str(path))} is a link, which could lead outside the folder")
        is_file = os.path.isfile(path) or place in files
        if os.path.isdir(path) if is_last else is_file:
            raise refusal(f"{printable(str(path))} would have to be both a file and a folder")
