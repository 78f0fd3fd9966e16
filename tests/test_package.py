"""The shape of the package: what imports what, what loads when, and what is public."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import dynproto

ROOT = Path(dynproto.__file__).parent
LAYERS = [
    {"wire"},
    {"descriptor"},
    {"reflection"},
    {"json_format", "text_format"},
    {"schema"},
    {"tools"},
    {"fuzz"},
    {"cli"},
]
RANKS = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def imports_of(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports(package):
    return {
        tuple(n.split(".")[1:]) for n in imports_of(ROOT / package) if n.startswith("dynproto.")
    }


@pytest.mark.parametrize("package", sorted(RANKS))
def test_imports_point_one_way(package):
    others = {name for name, *_ in own_imports(package) if name in RANKS} - {package}
    assert {name for name in others if RANKS[name] >= RANKS[package]} == set()


@pytest.mark.parametrize("package", ["tools", "fuzz"])
def test_tools_and_fuzz_use_no_private_part_of_the_runtime(package):
    reached = {name for name, *_ in own_imports(package)}
    assert not reached & {"descriptor", "reflection"}


def test_the_embedded_descriptors_are_only_data():
    imported = {name.partition(".")[0] for name in imports_of(ROOT.parent / "embedded_descriptors")}
    assert imported == {"embedded_descriptors"}


def run(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_importing_loads_only_the_core():
    loaded = set(run("import dynproto, sys; print(*sys.modules)").stdout.split())
    assert "dynproto.reflection" in loaded
    later = {f"dynproto.{name}" for names in LAYERS[3:] for name in names}
    assert not loaded & {*later, "click", "rich", "numpy", "hypothesis", "google.protobuf"}


def test_the_mutator_needs_no_hypothesis():
    code = "import sys; from dynproto.fuzz import Mutator; print('hypothesis' in sys.modules)"
    assert run(code).stdout == "False\n"


def test_the_engine_can_be_forced():
    assert run("import dynproto; print(dynproto.ENGINE)", DYNPROTO_ENGINE="pure").stdout == "pure\n"
    assert "must be 'native' or 'pure'" in run("import dynproto", DYNPROTO_ENGINE="fast").stderr


def test_every_public_name_exists():
    for module in (dynproto, *(getattr(dynproto, n) for n in dynproto.__all__ if n in RANKS)):
        assert [name for name in module.__all__ if not hasattr(module, name)] == []
