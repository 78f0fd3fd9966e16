import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2
from hypothesis import given

import dynproto
from dynproto import fuzz
from dynproto.schema import export
from tests.schema.export.schemas import MISTAKES, RIGHT, SOURCES, WRONG_HEAD
from tests.test_docs import README, blocks

CHECKOUT = str(Path(dynproto.__file__).parents[1])
PYRIGHT = os.environ.get("DYNPROTO_TEST_PYRIGHT") or shutil.which("pyright")
# Each release that changes what is written adds its own, and all of them must keep working.
STORED = sorted(Path(__file__).parent.glob("typed_version_*.json"))
EXPECTED = {("wrong.py", len(WRONG_HEAD) + line) for line in range(1, len(MISTAKES) + 1)}


def run(folder, *command):
    # mypy finds an installed package itself, and refuses to be told of site-packages.
    paths = {"PYTHONPATH": CHECKOUT, "MYPYPATH": str(Path(__file__).parents[3])}
    environment = os.environ | paths
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def python(folder, code):
    finished = run(folder, sys.executable, "-c", code)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def restore(stored, folder):
    for name, text in json.loads(stored.read_text(encoding="utf-8")).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Today's package and the stored ones, each with the right program, and one wrong program."""
    folder = tmp_path_factory.mktemp("project")
    export(dynproto.load(SOURCES), "typed", folder / "messages")
    (folder / "right.py").write_text(RIGHT)
    (folder / "wrong.py").write_text("\n".join([*WRONG_HEAD, *MISTAKES]))
    for stored in STORED:
        restore(stored, folder / stored.stem)
        (folder / f"right_{stored.stem}.py").write_text(RIGHT.replace("messages", stored.stem))
    return folder


def test_the_right_program_runs_on_every_version(project):
    programs = [path.stem for path in project.glob("right*.py")]
    assert len(programs) > 1
    python(project, f"import {', '.join(programs)}")


@pytest.mark.slow
@pytest.mark.type_checker
def test_mypy_catches_each_mistake_and_nothing_else_here_or_in_the_readme(project, tmp_path):
    """One run serves for both, since most of its time goes on reading dynproto."""
    readme = tmp_path / "readme.py"
    readme.write_text("\n".join(blocks(README, "python")), encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "-O", "json"]
    command += ["--exclude", r"(messages|version_\d+)/.*\.py$"]
    lines = run(project, *command, ".", readme).stdout
    found = [json.loads(line) for line in lines.splitlines()]
    assert {(each["file"], each["line"]) for each in found} == EXPECTED, lines


@pytest.mark.slow
@pytest.mark.type_checker
@pytest.mark.skipif(not PYRIGHT, reason="pyright is not installed")
def test_pyright_catches_each_mistake_and_nothing_else(project):
    (project / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [CHECKOUT]}))
    report = run(project, PYRIGHT, "--outputjson", "--pythonpath", sys.executable).stdout
    errors = [e for e in json.loads(report)["generalDiagnostics"] if e["severity"] == "error"]
    found = {(Path(each["file"]).name, each["range"]["start"]["line"] + 1) for each in errors}
    assert found == EXPECTED, errors


def test_each_package_has_one_pool_of_its_own(project):
    code = """
import pickle, sys, dynproto
from messages.shop import order
from messages.common import money
from typed_version_1.shop import order as other
assert order.DESCRIPTOR.pool is money.DESCRIPTOR.pool is not other.DESCRIPTOR.pool
assert not {"dynproto.schema", "google.protobuf"} & set(sys.modules)
assert type(pickle.loads(pickle.dumps(order.Order(id=3)))) is order.Order
assert dynproto.load(order).FindFileByName("common/money.proto")
"""
    python(project, code)


def test_the_folder_can_itself_be_on_the_path(project):
    code = (
        "import shop.order, google.protobuf.message; print(shop.order.Order(wait={'seconds': 2}))"
    )
    assert "seconds: 2" in python(project / "messages", code)


def test_the_stubs_have_the_comments(project):
    stub = (project / "messages/shop/order.pyi").read_text()
    assert 'Message):\n    """What a customer asked for."""\n' in stub
    assert '    id: int\n    """Counted from 1."""\n' in stub


@pytest.mark.parametrize(
    "comment",
    [
        '""" + __import__("os").abort() + """',
        'a"',
        '""""',
        "a\\",
        "\\N{oops} \\x",
        "a\n# mypy: ignore-errors\n  # type: ignore",
        "\0\x1b[2J\r\u202e\u2028\x0c",
    ],
    ids=ascii,
)
def test_hostile_comments_stay_text(comment):
    proto = descriptor_pb2.FileDescriptorProto(name='a"\n.proto', syntax="proto3")
    proto.message_type.add(name="A")
    for path in ([12], [4, 0]):
        proto.source_code_info.location.add(path=path, span=[0, 0, 0], leading_comments=comment)
    files = export(dynproto.DescriptorPool().Add(proto).pool, "typed")
    stub = ast.parse(files["a__.pyi"])
    docstrings = [ast.get_docstring(node).strip() for node in (stub, stub.body[-1])]
    assert docstrings[0] == comment.strip()
    assert docstrings[1].split() == comment.split()
    assert not any(isinstance(node, ast.Call) for node in ast.walk(stub))
    assert all(text.replace("\n", "").isprintable() for text in files.values())
    assert not any(line.lstrip().startswith("#") for line in files["a__.pyi"].splitlines()[5:])


def test_file_names_become_modules_inside_the_package():
    names = ["a.proto", "a/b.proto", "A.proto", "a-b.proto", "a_b.proto", "__init__.proto", "../1"]
    pool = dynproto.DescriptorPool()
    for name in names:
        pool.Add(descriptor_pb2.FileDescriptorProto(name=name))
    modules = {name for name in export(pool, "typed") if name.endswith(".pyi")}
    assert modules == {
        f"{stem}.pyi" for stem in ("A_", "a__", "a/b", "a_b", "a_b_", "x__init__", "x__/x1")
    }


@given(fuzz.schemas())
def test_any_schema_gives_valid_python(pool):
    for name, text in export(pool, "typed").items():
        compile(text, name, "exec")


def test_missing_imports_are_untyped(tmp_path):
    source = {"a.proto": 'syntax = "proto3"; import "gone.proto"; message A { Gone gone = 1; }'}
    files = export(dynproto.load(source, allow_unresolved=True), "typed", tmp_path / "m")
    assert "gone: _static.Unknown" in files["a.pyi"]
    python(tmp_path, "from m.a import A; assert A.FromString(b'\\n\\2\\10\\1').ByteSize() == 4")


def test_a_projects_own_files_are_spared(tmp_path):
    pool = dynproto.load({"a.proto": "", "b.proto": ""})
    (tmp_path / "__init__.py").write_text("mine = 1")
    (tmp_path / "b.py").write_text("mine = 2")
    with pytest.raises(dynproto.SchemaError, match=r"b\.py.*nothing was written"):
        export(pool, "typed", tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["__init__.py", "b.py"]
    (tmp_path / "b.py").unlink()
    for _ in range(2):
        export(pool, "typed", tmp_path)
    assert (tmp_path / "__init__.py").read_text() == "mine = 1"


def test_a_later_format_is_refused(tmp_path):
    module = export(dynproto.load({"a.proto": ""}), "typed")["a.py"].replace("    1,", "    2,")
    (tmp_path / "a.py").write_text(module)
    assert "format 2" in run(tmp_path, sys.executable, "a.py").stderr
