"""Reads buf.yaml and buf.work.yaml, which say what a tree's roots are and what is left out."""

import os
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from dynproto._support.errors import SchemaError
from dynproto.descriptor._fault import printable
from dynproto.schema._sources.found_files import blaming
from dynproto.schema._sources.trees.tree import Tree

CONFIGURATIONS = ("buf.work.yaml", "buf.yaml")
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
    """Modules that may import each other."""

    modules: tuple[Module, ...]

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
    work, single = (folder / name for name in CONFIGURATIONS)
    if tree.is_file(work):
        with blaming(tree.describe(work)):
            members = _paths(folder, _settings(tree, work), "directories")
        return Workspace(tuple(module for each in members for module in _modules(tree, each)))
    return Workspace(tuple(_modules(tree, folder))) if tree.is_file(single) else None


def workspace_around(tree: Tree, folder: Path) -> Workspace | None:
    """Return the widest workspace with files in this folder, looking upwards as buf does."""
    around = None
    for above in (folder, *folder.parents):
        try:
            workspace = workspace_in(tree, above)
        except (SchemaError, OSError):  # It is not what the user asked to load.
            workspace = None
        if workspace is not None and workspace.reaches(folder):
            around = workspace
        if os.path.lexists(above / ".git"):
            break
    return around


def _modules(tree: Tree, folder: Path) -> Iterator[Module]:
    path = folder / "buf.yaml"
    with blaming(tree.describe(path)):
        settings = _settings(tree, path) if tree.is_file(path) else {}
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
        # This loader makes nothing but strings, lists and dicts, so a folder may be called 2024.
        loaded = yaml.load(text, yaml.BaseLoader)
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
