"""Finds the schema files of an installed Python package, which is not imported."""

import importlib.metadata
import importlib.util
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from dynproto._support.errors import SchemaError
from dynproto.descriptor._builtin_files import BUILTIN_FILES
from dynproto.descriptor._fault import printable
from dynproto.schema._sources.found_files import Found, Serialized, Standing
from dynproto.schema._sources.import_names import stays_inside
from dynproto.schema._sources.omissions import Omissions
from dynproto.schema._sources.trees.searching import Search, prefer_generated_code
from dynproto.schema._sources.trees.tree import DISK, is_hidden


def from_package(name: str, omissions: Omissions) -> list[Found]:
    """`name` is that of a package or module as it is imported, or else as it is installed."""
    origin = printable(f"package:{name}")
    search = Search(DISK, omissions)
    homes = dict(_by_import_name(name)) or dict(_by_distribution(name))
    if not homes:
        raise SchemaError("no such package is installed for this Python", file=origin)
    for root, names in homes.items():
        search.add_files(root, names, printable(str(root)), programs_last=True)
    found = prefer_generated_code(search.results(origin, "package"))
    return [*found, *_imported_modules(found, list(homes), omissions)]


def _by_import_name(name: str) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder that the package is imported from, with the names of its files there."""
    top, *below = parts = name.split(".")
    if not all(part.isidentifier() for part in parts):
        return
    # Asking for a dotted name would import its parents.
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:
        return
    if spec is None:
        return
    places = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
    for place in (Path(each).resolve() for each in places):
        path = place.joinpath(*below)
        inside = "/".join([place.name, *below])
        if path.is_dir():
            yield place.parent, [f"{inside}/{each}" for each in DISK.files_below(path)]
        elif path.with_suffix(".py").is_file():
            yield place.parent, [inside.removesuffix(".py") + ".py"]


def _by_distribution(name: str) -> Iterator[tuple[Path, list[str]]]:
    try:
        distribution = importlib.metadata.distribution(name)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return
    root = Path(str(distribution.locate_file(""))).resolve()
    names = sorted(file.as_posix() for file in distribution.files or ())
    yield root, [name for name in names if not is_hidden(name) and (root / name).is_file()]


def _imported_modules(found: list[Found], roots: list[Path], omissions: Omissions) -> list[Found]:
    """Return what generated code imports from other packages, wherever Python would find it."""
    waiting = [file for file in found if isinstance(file, Serialized)]
    seen, spare = {*BUILTIN_FILES, *(file.name for file in waiting)}, []
    for file in waiting:
        for name in (name for name in file.imports if name not in seen and stays_inside(name)):
            seen.add(name)
            module = name.removesuffix(".proto").replace("-", "_") + "_pb2.py"
            for root in (root for root in roots if (root / module).is_file()):
                search = Search(DISK, omissions)
                search.add_files(root, [module], printable(str(root)))
                new = [each for each in search.found if isinstance(each, Serialized)]
                waiting += new
                spare += new
    return [evolve(file, standing=Standing.SPARE) for file in spare]
