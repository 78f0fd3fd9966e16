"""get, diff, sizes and compat, and what a terminal is shown."""

import json

import click
import pytest

import dynproto
from dynproto.cli import main
from tests.cli.running import MODEL, call, on_terminal, run

Model = dynproto.default_pool.message_class("onnx.ModelProto")


@pytest.mark.parametrize("name", ["", *main.list_commands(None)])
def test_help_has_an_example(name):
    assert f"Examples:\n    dynproto {name}" in run(*name.split(), "--help").text


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["graph.node[*].op_type"], ["MatMul", "Add", "Relu"]),
        (["graph.initializer[1].float_data"], ["0.1", "-0.2"]),
        (["opset_import[0]"], ["version: 13"]),
        (["opset_import", "--to", "json"], ['{"version": "13"}']),
        (["graph.name", "--to", "json"], ['"tiny"']),
        (["doc_string"], []),
    ],
)
def test_get(arguments, lines):
    done = call("get", arguments[0], MODEL, *arguments[1:])
    assert (done.status, done.text.splitlines()) == (0, lines)


def test_get_a_map():
    options = ["-t", "DeviceProperties", "--to", "json"]
    done = run("get", "environment", *options, stdin='{"environment": {"cuda": "9"}}')
    assert json.loads(done.data) == {"cuda": "9"}


def test_diff(tmp_path):
    model = Model.FromString(MODEL.read_bytes())
    del model.graph.node[1]
    model.graph.initializer[1].float_data[0] = 0.11
    other = tmp_path / "other.json"
    other.write_text(dynproto.json_format.MessageToJson(model))
    done = run("diff", MODEL, other)
    removed, changed = done.text.splitlines()
    assert removed.startswith('- graph.node[1]: { input: "projected"')
    assert (changed, done.status) == ("~ graph.initializer[1].float_data[0]: 0.1 -> 0.11", 1)
    assert run("diff", MODEL, other, "--ignore", "graph.node", "--tolerance", 0.1)[:2] == (0, b"")
    assert run("diff", MODEL, other, "--key", "graph.node=nmae").status == 2


def test_sizes_add_up():
    rows = [line.split("\t") for line in run("sizes", MODEL).text.splitlines()]
    assert rows[0] == ["37", "graph.node[*].input"]
    assert sum(int(size) for size, _ in rows) == MODEL.stat().st_size


def test_compat(tmp_path):
    for kind in ("int32", "int64", "sint32"):
        (tmp_path / f"{kind}.proto").write_text(f'syntax = "proto3"; message A {{ {kind} a = 1; }}')
    old = tmp_path / "int32.proto"
    assert run("compat", old, tmp_path / "int64.proto")[:2] == (0, b"")
    done = run("compat", old, tmp_path / "sint32.proto")
    assert (done.status, done.text[:24]) == (1, "A.a: int32 became sint32")
    assert run("compat", old, tmp_path / "absent.proto").status == 2


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_terminal_gets_colour_short_tensors_and_no_controls(tmp_path, form):
    tensor = {"float_data": [0.5] * 1000, "raw_data": bytes(1000), "name": "\x1b[2J\x9b\u202e"}
    path = tmp_path / "model"
    path.write_bytes(Model(graph={"initializer": [tensor]}).SerializeToString())
    arguments = ["decode", path, "-t", "ModelProto", "--to", form]
    shown = on_terminal(*arguments)
    plain = click.unstyle(shown)
    assert (shown != plain, plain.count("0.5"), "992 more" in plain) == (True, 8, True)
    assert "\x1b[2J" not in shown
    assert plain.replace("\n", "").isprintable()
    assert click.unstyle(on_terminal(*arguments, "--full")).count("0.5") == 1000
    assert run(*arguments).text.count("0.5") == 1000


def test_sizes_on_a_terminal_is_a_tree():
    rows = click.unstyle(on_terminal("sizes", MODEL, "-t", "ModelProto")).splitlines()
    assert rows[0] == f"{'█' * 20} 100.0% 242 B  onnx.ModelProto"
    assert rows[1].endswith("226 B  ├─ graph")


def test_binary_is_not_sent_to_a_terminal(tmp_path):
    (tmp_path / "node.txtpb").write_text("name: 'a'")
    assert "give -o" in on_terminal("encode", tmp_path / "node.txtpb", "-t", "NodeProto")
