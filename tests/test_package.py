"""The shape of the package: what imports what, what loads when, and what is public."""

import ast
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from inspect import isfunction
from pathlib import Path
from typing import get_args, get_origin, get_type_hints

import pytest

import dynproto
from dynproto._engine import STANDS_FOR

ROOT = Path(dynproto.__file__).parent
LAYERS = [
    {"_support"},
    {"wire"},
    {"descriptor"},
    {"reflection"},
    {"json_format", "text_format", "typed"},
    {"schema", "yaml_format"},
    {"records"},
    {"raw"},
    {"tools"},
    {"dropin", "kafka", "rpc"},
    {"arrow"},
    {"fuzz"},
    {"cli"},
]
RANKS = {name: rank for rank, names in enumerate(LAYERS) for name in names}
OUTER = sorted(name for name in RANKS if RANKS[name] >= RANKS["records"])
PUBLIC = [*dynproto.__all__, "arrow", "kafka"]
MOST_MODULES = 14
ARCHITECTURE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")


def imports_of(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def other_packages_imports(package):
    """Return the dotted names below `dynproto` that a package imports from outside itself."""
    names = {n.removeprefix("dynproto.") for n in imports_of(ROOT / package) if "dynproto." in n}
    return {name for name in names if name.partition(".")[0] != package}


def home_of(name):
    """Return the package that a name is from, even if `dynproto` itself offers it."""
    first = name.partition(".")[0]
    if first in RANKS or first not in dynproto.__all__:
        return first
    return {"load": "schema", "read_delimited": "records", "write_delimited": "records"}.get(first)


def is_public(name):
    package, _, rest = name.partition(".")
    if package in ("wire", "_support"):
        return True
    return package in PUBLIC and (not rest or rest in getattr(dynproto, package).__all__)


def seams_of(package):
    """The manual lists them, in a table with a row for each package."""
    section = ARCHITECTURE.partition("### Seams")[2].partition("\n#")[0]
    row = re.search(rf"(?m)^\| `{package}/` \|(.*)", section)
    return re.findall(r"`([\w.]+)`", row[1]) if row else []


def test_every_package_has_a_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == {*RANKS, "_native"}


@pytest.mark.parametrize("extension", sorted(STANDS_FOR))
def test_the_modules_of_an_extension_give_no_name_two_meanings(extension):
    """They share one namespace there, in which the later would silently win."""
    source = (ROOT / "_native" / f"{extension}.pyx").read_text(encoding="utf-8")
    meanings = defaultdict(set)
    for included in re.findall(r'include "(.*\.py)"', source):
        for node in ast.parse((ROOT / included).read_text(encoding="utf-8")).body:
            for name, meaning in names_bound_by(node):
                meanings[name].add(meaning)
    assert {name: each for name, each in meanings.items() if len(each) > 1} == {}


def names_bound_by(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name, ast.unparse(node)
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        for target in getattr(node, "targets", None) or [node.target]:
            for name in ast.walk(target):
                if isinstance(name, ast.Name):
                    yield name.id, ast.unparse(node)


@pytest.mark.parametrize("package", sorted(RANKS))
def test_imports_point_one_way(package):
    names = other_packages_imports(package)
    assert {name for name in names if RANKS.get(home_of(name), -1) >= RANKS[package]} == set()


@pytest.mark.parametrize("package", OUTER)
def test_outer_packages_import_only_public_names_and_their_seams(package):
    private = {f"{name}." for name in other_packages_imports(package) if not is_public(name)}
    seams = [f"{seam}." for seam in seams_of(package)]
    assert {name for name in private if not name.startswith(tuple(seams))} == set()
    assert [seam for seam in seams if not any(name.startswith(seam) for name in private)] == []


def test_no_folder_is_crowded():
    sources = [path for path in ROOT.rglob("*.p*") if path.suffix in (".py", ".pyx", ".pxi")]
    modules = {(path.parent, path.stem) for path in sources if not path.stem.startswith("__")}
    counts = Counter(folder for folder, _ in modules)
    assert {folder: count for folder, count in counts.items() if count > MOST_MODULES} == {}


def test_nothing_changes_the_recursion_limit():
    sources = [path for path in ROOT.rglob("*.p*") if path.suffix in (".py", ".pyx", ".pxi")]
    assert [path for path in sources if "setrecursionlimit" in path.read_text("utf-8")] == []


def test_the_embedded_descriptors_are_only_data():
    imported = {name.partition(".")[0] for name in imports_of(ROOT.parent / "embedded_descriptors")}
    assert imported == {"embedded_descriptors"}


def run(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_importing_loads_only_the_core():
    loaded = set(
        run("from dynproto import DynamicMessage; import sys; print(*sys.modules)").stdout.split()
    )
    assert "dynproto.reflection" in loaded
    later = {f"dynproto.{name}" for names in LAYERS[RANKS["json_format"] :] for name in names}
    assert not loaded & {*later, "click", "rich", "numpy", "hypothesis", "google.protobuf"}


def test_the_mutator_needs_no_hypothesis():
    code = "import sys; from dynproto.fuzz import Mutator; print('hypothesis' in sys.modules)"
    assert run(code).stdout == "False\n"


def test_every_name_in_all_imports_without_the_extras():
    extras = ["atheris", "confluent_kafka", "google", "grpc", "hypothesis", "mcap", "pyarrow"]
    code = f"import sys; sys.modules.update(dict.fromkeys({extras})); from dynproto import *"
    assert run(code).stderr == ""


def test_the_engine_can_be_forced():
    assert run("import dynproto; print(dynproto.ENGINE)", DYNPROTO_ENGINE="pure").stdout == "pure\n"
    assert "must be 'native' or 'pure'" in run("import dynproto", DYNPROTO_ENGINE="fast").stderr


def public_modules():
    return [dynproto, *(getattr(dynproto, name) for name in PUBLIC if name in RANKS)]


def test_every_public_name_exists():
    for module in public_modules():
        assert [name for name in module.__all__ if not hasattr(module, name)] == []


def classes_in(annotation):
    yield from filter(lambda each: isinstance(each, type), [get_origin(annotation) or annotation])
    for argument in get_args(annotation):
        yield from classes_in(argument)


def test_the_classes_that_public_functions_return_are_public():
    public = [getattr(module, name) for module in public_modules() for name in module.__all__]
    names = {**vars(dynproto), "Channel": object}
    hints = [
        get_type_hints(each, localns=names).get("return") for each in public if isfunction(each)
    ]
    returned = {each for hint in hints for each in classes_in(hint)}
    ours = {each for each in returned if each.__module__.startswith("dynproto")}
    assert len(ours) > 5
    assert [each for each in ours if not any(each is name for name in public)] == []
