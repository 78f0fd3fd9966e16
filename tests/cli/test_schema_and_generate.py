import runpy
from pathlib import Path

import pytest

import dynproto
import embedded_descriptors
from tests.cli.running import run
from tests.schema.samples import first_item, write
from tests.support.wire import delimited

VERSION_1 = Path(__file__).with_name("module_version_1.txt")


def test_listing(tmp_path):
    assert "  service shop.Till\n    rpc Total(shop.Order)" in run("schema", write(tmp_path)).text


@pytest.mark.parametrize("form", ["proto", "binpb", "python"])
def test_each_export_loads_again(tmp_path, form):
    assert run("schema", write(tmp_path / "in"), "--to", form, "-o", tmp_path / "out").status == 0
    assert first_item(dynproto.load(tmp_path / "out")) == (7, "a")


def test_the_embedded_modules_are_what_the_command_writes(tmp_path):
    folder = Path(embedded_descriptors.__file__).parent
    run("schema", folder, "--to", "python", "-o", tmp_path)
    expected = {path.name: path.read_text() for path in folder.glob("[a-z]*.py")}
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == expected


def test_a_module_of_format_1_is_still_read():
    assert dynproto.load(VERSION_1).message_class("Stored")(n=1).SerializeToString() == b"\x08\x01"


@pytest.mark.parametrize(
    "name", ["../escaped.proto", "{root}/escaped.proto", '"""\nraise 1#.proto']
)
def test_a_hostile_file_name_stays_inside_and_stays_text(tmp_path, name):
    name = name.format(root=tmp_path)
    (tmp_path / "in").write_bytes(delimited(1, name) + delimited(4, delimited(1, "A")))
    run("schema", tmp_path / "in", "--to", "proto", "-o", tmp_path / "out")
    assert run("schema", tmp_path / "in", "--to", "python", "-o", tmp_path / "out").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]
    (module,) = (tmp_path / "out").glob("*.py")
    assert runpy.run_path(str(module))["NAME"] == name


def test_generate_is_reproducible(tmp_path):
    corpora = []
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        run("generate", "-t", "ModelProto", "--count", 9, "--seed", seed, "-o", tmp_path / folder)
        corpora.append({path.read_bytes() for path in (tmp_path / folder).iterdir()})
    assert corpora[0] == corpora[1] != corpora[2]
    model_class = dynproto.default_pool.message_class("onnx.ModelProto")
    assert [model_class.FromString(data).IsInitialized() for data in corpora[0]] == [True] * 9
