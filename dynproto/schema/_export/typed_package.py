"""The package that `dynproto schema --to typed` writes. It is a stored format."""

from collections.abc import Iterable, Sequence

from dynproto.descriptor import DescriptorPool
from dynproto.schema._export.python_names import LONGEST_MODULE_NAME, bytes_literals, free_name
from dynproto.schema._export.stubs import Module, stub_text
from dynproto.typed import FORMAT

HEADER = "# Written by `dynproto schema --to typed`. Do not edit.\n"


def typed_files(pool: DescriptorPool) -> dict[str, str]:
    paths = _module_paths([file.name for file in pool.files])
    modules = {file: Module(file, paths[file.name]) for file in pool.files}
    files = {"__init__.py": HEADER, "py.typed": ""}
    for module in modules.values():
        # `google` is a namespace that other libraries share, so it must not become a package.
        for count in range(1, len(module.path) if module.path[0] != "google" else 0):
            files["/".join([*module.path[:count], "__init__.py"])] = HEADER
        imports = [paths[name] for name in module.file._needed_files if name in paths]
        files["/".join(module.path) + ".py"] = HEADER + _module_text(module, imports)
        files["/".join(module.path) + ".pyi"] = HEADER + stub_text(module, modules)
    return files


def _module_text(module: Module, imports: Iterable[Sequence[str]]) -> str:
    runtime = free_name("_typed", module.names.values())
    imported = [f'        "{".".join(path)}",' for path in imports]
    lines = [
        f"import dynproto.typed as {runtime}",
        "",
        f"DESCRIPTOR = {runtime}.add_file(",
        f"    {FORMAT},",
        "    __name__,",
        "    __file__,",
        f'    name="{".".join(module.path)}",',
        *(["    imports=[", *imported, "    ],"] if imported else ["    imports=[],"]),
        "    serialized=(",
        *(f"        {line}" for line in bytes_literals(module.file.serialized_pb, 8)),
        "    ),",
        ")",
        *(
            f'{name} = {runtime}.definition(DESCRIPTOR, "{symbol.name}")'
            for symbol, name in module.names.items()
        ),
    ]
    return "".join(f"{line}\n" for line in lines)


class _Folder:
    """The names of one folder's packages and modules, which differ in any letter case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._folders: dict[str, tuple[str, _Folder]] = {}

    def __contains__(self, name: object) -> bool:
        return str(name).lower() in self._taken

    def claim(self, wanted: str) -> str:
        name = free_name(wanted[:LONGEST_MODULE_NAME], self)
        self._taken.add(name.lower())
        return name

    def enter(self, folders: Sequence[str]) -> "tuple[list[str], _Folder]":
        path, place = [], self
        for folder in folders:
            if folder not in place._folders:
                place._folders[folder] = place.claim(folder), _Folder()
            name, place = place._folders[folder]
            path.append(name)
        return path, place


def _module_paths(file_names: list[str]) -> dict[str, tuple[str, ...]]:
    """Give each file a module. Folders choose before files, and plain names before others."""
    root = _Folder()
    ordered = sorted(file_names, key=lambda name: (not _is_plain(name), name))
    places = {name: root.enter(name.split("/")[:-1]) for name in ordered}
    return {
        name: (*path, folder.claim(name.rpartition("/")[2].removesuffix(".proto")))
        for name, (path, folder) in places.items()
    }


def _is_plain(file_name: str) -> bool:
    return all(part.isidentifier() for part in file_name.removesuffix(".proto").split("/"))
