"""Searches a tree for schema files of every kind, and passes over the rest."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import evolve

from dynproto._support.errors import SchemaError
from dynproto.descriptor._fault import printable
from dynproto.schema._sources import by_content
from dynproto.schema._sources.embedded.programs import is_program
from dynproto.schema._sources.found_files import Found, Serialized, Source, Standing, blaming
from dynproto.schema._sources.omissions import Omissions
from dynproto.schema._sources.trees import buf
from dynproto.schema._sources.trees.tree import Place, Tree

_ARCHIVE_SUFFIXES = (".whl", ".jar", ".zip", ".aar")


def file_of(tree: Tree, path: Path, data: bytes, origin: str) -> list[Found]:
    """Return what a file that was named by itself holds."""
    workspace = buf.workspace_around(tree, path.parent) if path.suffix == ".proto" else None
    module = workspace.module_of(path.parent) if workspace else None
    root = module.root if module else path.parent
    place = Place(tree, path, root, workspace.roots if workspace else ())
    return by_content.from_bytes(data, origin, path.relative_to(root).as_posix(), place)


def prefer_generated_code(found: list[Found]) -> list[Found]:
    """A Python package runs on its generated code. Source beside that may be any leftover."""
    if not any(isinstance(file, Serialized) for file in found):
        return found
    return [evolve(f, standing=Standing.LEFTOVER) if isinstance(f, Source) else f for f in found]


class Search:
    def __init__(self, tree: Tree, omissions: Omissions) -> None:
        self.found: list[Found] = []
        self._tree = tree
        self._omissions = omissions
        self._programs: list[tuple[Place, str]] = []
        self._archive = ""
        self._failures_before = len(omissions.errors)

    def one_file(self, path: Path, origin: str) -> list[Found]:
        return file_of(self._tree, path, self._read(path, origin), origin)

    def add_folder(self, folder: Path, shown: str, *, programs_last: bool = False) -> None:
        """With `programs_last`, programs are scanned only if nothing else is found."""
        names = list(self._tree.files_below(folder))
        layout = _Layout(self._tree, folder, names, self._omissions)
        names = list(dict.fromkeys([*names, *layout.sources()]))
        self._add(folder, names, shown, layout, programs_last)

    def add_files(
        self, root: Path, names: Iterable[str], shown: str, *, programs_last: bool = False
    ) -> None:
        self._add(root, names, shown, None, programs_last)

    def results(self, origin: str, kind: str) -> list[Found]:
        if not self.found:
            for place, where in self._programs:
                with self._omissions.of(Standing.FOUND, where):
                    self._keep(by_content.embedded(self._read(place.path, where), where), place)
        if all(file.standing is Standing.SPARE for file in self.found):
            # A workspace with no source says nothing about the rest.
            self.found = [evolve(file, standing=Standing.FOUND) for file in self.found]
        if self.found or len(self._omissions.errors) > self._failures_before:
            return self.found
        raise SchemaError(
            f"the {kind} has no .proto files, descriptors, or code or programs that embed any",
            hint=self._archive and f"an archive in it, as {self._archive} is, must be given itself",
            file=origin,
        )

    def _add(
        self,
        root: Path,
        names: Iterable[str],
        shown: str,
        layout: "_Layout | None",
        programs_last: bool,
    ) -> None:
        prefix = "" if shown == "." else shown if shown.endswith((":", "/")) else f"{shown}/"
        for name in names:
            origin, path = prefix + printable(name), root / name
            workspace, module = layout.at(name.rpartition("/")[0]) if layout else (None, None)
            if not name.endswith(".proto"):
                standing = Standing.SPARE if workspace else Standing.FOUND
                with self._omissions.of(standing, origin):
                    place = Place(self._tree, path, root)
                    self._keep(self._from_other_file(place, origin, programs_last), place, standing)
            elif module or not workspace:
                place = Place(self._tree, path, root)
                if module and workspace:
                    place = Place(self._tree, path, module.root, workspace.roots)
                    name = path.relative_to(module.root).as_posix()
                with self._omissions.of(Standing.FOUND, origin):
                    data = self._read(path, origin)
                    self.found += by_content.from_bytes(data, origin, name, place, Standing.FOUND)

    def _keep(
        self, files: list[Serialized], place: Place, standing: Standing = Standing.FOUND
    ) -> None:
        self.found += [evolve(file, place=place, standing=standing) for file in files]

    def _from_other_file(self, place: Place, origin: str, programs_last: bool) -> list[Serialized]:
        head = self._tree.read(place.path, by_content.HEAD)
        if origin.endswith(_ARCHIVE_SUFFIXES):
            self._archive = self._archive or origin
        if programs_last and is_program(head):
            self._programs.append((place, origin))
            return []
        if not by_content.is_worth_reading(head):
            return []
        data = head
        if len(head) == by_content.HEAD:
            if not is_program(head) and self._tree.size(place.path) > by_content.MAX_DATA_SIZE:
                return []
            data = self._read(place.path, origin)
        with blaming(origin):
            return by_content.from_unnamed_file(data, origin)

    def _read(self, path: Path, origin: str) -> bytes:
        size = self._tree.size(path)
        if size > by_content.MAX_DATA_SIZE:
            by_content.expect_size(size, self._tree.read(path, by_content.HEAD), origin)
        return self._tree.read(path, size)


class _Layout:
    """The workspace and module that each folder below `root` is in. The outermost one rules."""

    def __init__(self, tree: Tree, root: Path, names: list[str], omissions: Omissions) -> None:
        self._tree, self._root, self._omissions = tree, root, omissions
        self._workspaces: dict[Path, buf.Workspace] = {}
        self._known: dict[str, tuple[buf.Workspace | None, buf.Module | None]] = {}
        configured = {
            (root / n).parent for n in names if n.rpartition("/")[2] in buf.CONFIGURATIONS
        }
        around = buf.workspace_around(tree, root)
        for folder in sorted(configured):
            if self._ruling(folder) is None:
                with omissions.of(Standing.FOUND, tree.describe(folder / "buf.yaml")):
                    if workspace := buf.workspace_in(tree, folder):
                        self._workspaces[folder] = workspace
        if around is not None:
            self._workspaces[root] = around

    def sources(self) -> Iterator[str]:
        """Yield the files of the modules below the root, even where a search would not look."""
        for folder, workspace in self._workspaces.items():
            if self._ruling(folder) is not workspace:
                continue
            for start in (each for each in workspace.roots if each.is_relative_to(self._root)):
                names = list(self._tree.sources_below(start, workspace.reaches))
                yield from ((start / name).relative_to(self._root).as_posix() for name in names)
                if not names and start != folder:
                    where = self._tree.describe(start)
                    error = SchemaError("this module of buf's has no .proto files", file=where)
                    self._omissions.add(Standing.FOUND, where, error)

    def _ruling(self, folder: Path) -> buf.Workspace | None:
        above = (each for each in reversed((folder, *folder.parents)) if each in self._workspaces)
        return next((self._workspaces[each] for each in above), None)

    def at(self, inside: str) -> tuple[buf.Workspace | None, buf.Module | None]:
        if self._workspaces and inside not in self._known:
            folder = self._root / inside
            workspace = self._ruling(folder)
            self._known[inside] = workspace, workspace.module_of(folder) if workspace else None
        return self._known.get(inside, (None, None))
