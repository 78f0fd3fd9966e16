"""Reads buf.yaml and buf.work.yaml, which say what a tree's roots are and what is left out."""

import os
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from dynproto._support.errors import SchemaError
from dynproto.descriptor._fault import printable
from dynproto.schema._sources.found_files import blaming
from dynproto.schema._sources.trees.tree import Tree

_WORKSPACE_FILES, _MODULE_FILES = ("buf.work.yaml", "buf.work"), ("buf.yaml", "buf.mod")
CONFIGURATIONS = (*_WORKSPACE_FILES, *_MODULE_FILES)
MAX_CONFIGURATION_SIZE = 2**18
_DEEPEST = 50
_VERSIONS = ("v1beta1", "v1", "v2")


class Module(NamedTuple):
    """Its files are named from `root`. With `includes`, only those below them count."""

    root: Path
    excludes: tuple[Path, ...] = ()
    includes: tuple[Path, ...] = ()

    def holds(self, folder: Path) -> bool:
        return any(map(folder.is_relative_to, self.includes or [self.root])) and not any(
            map(folder.is_relative_to, self.excludes)
        )


class Workspace(NamedTuple):
    """Modules that may import each other. Unless `is_whole`, one above may list this module."""

    modules: tuple[Module, ...]
    is_whole: bool = True

    @property
    def roots(self) -> tuple[Path, ...]:
        return tuple(module.root for module in self.modules)

    def reaches(self, folder: Path) -> bool:
        """Say whether any of its files can be below this folder."""
        starts = (each for module in self.modules for each in module.includes or [module.root])
        return self.module_of(folder) is not None or any(s.is_relative_to(folder) for s in starts)

    def module_of(self, folder: Path) -> Module | None:
        holders = (module for module in self.modules if module.holds(folder))
        return max(holders, key=lambda module: len(module.root.parts), default=None)


def workspace_in(tree: Tree, folder: Path) -> Workspace | None:
    """Return what the configuration in this very folder says, if it has one."""
    if work := _file_among(tree, folder, _WORKSPACE_FILES):
        with blaming(tree.describe(work)):
            members = _paths(folder, _settings(tree, work), "directories")
        return Workspace(tuple(module for each in members for module in _modules(tree, each)))
    if single := _file_among(tree, folder, _MODULE_FILES):
        modules = tuple(_modules(tree, folder))
        return Workspace(modules, is_whole=_settings(tree, single).get("version") == "v2")
    return None


def _file_among(tree: Tree, folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if tree.is_file(folder / name)), None)


def workspace_around(tree: Tree, folder: Path) -> Workspace | None:
    """Return the nearest workspace with files in this folder, looking upwards as buf does."""
    around = None
    for above in (folder, *folder.parents):
        try:
            workspace = workspace_in(tree, above)
        except (SchemaError, OSError):  # It is not what the user asked to load.
            workspace = None
        if workspace is not None and workspace.reaches(folder):
            around = workspace
        if (around and around.is_whole) or os.path.lexists(above / ".git"):
            break
    return around


def _modules(tree: Tree, folder: Path) -> Iterator[Module]:
    path = _file_among(tree, folder, _MODULE_FILES)
    with blaming(tree.describe(path or folder)):
        settings = _settings(tree, path) if path else {}
        if settings.get("version") != "v2":
            build = _mapping(settings.get("build"), "build")
            for root in _paths(folder, build, "roots") or [folder]:
                yield Module(root, _paths(folder, build, "excludes"))
            return
        for entry in _list(settings, "modules") or [{}]:
            module = _mapping(entry, "each of modules")
            root = _path(folder, module.get("path", "."), "path")
            yield Module(root, *(_paths(folder, module, key) for key in ("excludes", "includes")))


def _settings(tree: Tree, path: Path) -> dict[str, Any]:
    if tree.size(path) > MAX_CONFIGURATION_SIZE:
        raise SchemaError(f"it may have at most {MAX_CONFIGURATION_SIZE >> 10} KiB")
    text = tree.read(path, MAX_CONFIGURATION_SIZE)
    # PyYAML takes time by the square of the depth of brackets.
    steps = (1 if bracket in b"[{" else -1 for bracket in re.findall(rb"[][{}]", text))
    if max(accumulate(steps, lambda depth, step: max(0, depth + step)), default=0) > _DEEPEST:
        raise SchemaError("its YAML is nested too deeply")
    yaml = import_module("yaml")
    try:
        loaded = yaml.load(text, _loader())
    except RecursionError:
        raise SchemaError("its YAML is nested too deeply") from None
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        mark = getattr(error, "problem_mark", None)
        line, column = (mark.line + 1, mark.column + 1) if mark else (0, 0)
        reason = f"this is not valid YAML: {printable(problem)}"
        raise SchemaError(reason, line=line, column=column) from None
    settings = _mapping(loaded, "the file")
    if settings.get("version", "v1beta1") not in _VERSIONS:
        raise SchemaError(f"its version must be one of {', '.join(_VERSIONS)}")
    return settings


@cache
def _loader() -> Any:
    """It takes every scalar for a string, so a folder may be called 2024, but it merges keys."""
    yaml = import_module("yaml")

    def construct_mapping(loader: Any, node: Any, deep: bool = False) -> dict[str, Any]:
        own: dict[str, Any] = yaml.BaseLoader.construct_mapping(loader, node, deep)
        given = own.pop("<<", [])
        merged: dict[str, Any] = {}
        for each in reversed(given if isinstance(given, list) else [given]):
            merged |= _mapping(each, "what << merges")
        return merged | own

    return type("Loader", (yaml.BaseLoader,), {"construct_mapping": construct_mapping})


def _is_null(value: object) -> bool:
    return value in (None, "", "~", "null")


def _mapping(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict) and not _is_null(value):
        raise SchemaError(f"{what} must be a mapping")
    return value if isinstance(value, dict) else {}


def _list(settings: dict[str, Any], key: str) -> list[object]:
    value = settings.get(key)
    if not isinstance(value, list) and not _is_null(value):
        raise SchemaError(f"{key} must be a list")
    return value if isinstance(value, list) else []


def _paths(folder: Path, settings: dict[str, Any], key: str) -> tuple[Path, ...]:
    return tuple(_path(folder, each, key) for each in _list(settings, key))


def _path(folder: Path, value: object, key: str) -> Path:
    if not isinstance(value, str) or not value.isprintable():
        raise SchemaError(f"{key} takes paths")
    path = Path(os.path.normpath(folder / value.replace("\\", "/")))
    if not path.is_relative_to(folder):
        raise SchemaError(f"{key} has {value!r:.200}, which leads out of the folder")
    return path
