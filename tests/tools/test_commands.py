"""get, set, delete, infer, sizes and diff, as a user runs them."""

import gzip
import json

import click
import pytest

import dynproto
from tests.cli.running import MODEL, call, on_terminal, run
from tests.support.wire import delimited, raw_varint, varint

Model = dynproto.default_pool.message_class("onnx.ModelProto")
DATA = MODEL.read_bytes()
UNTYPED = varint(900, 7) + b"".join(
    delimited(901, delimited(1, name), varint(2, 5)) for name in ("fig", "yam")
)


def test_get_several_paths_and_files():
    done = call("get", "graph.node[:2].name", "graph.node[:2].input", MODEL, "--to", "json")
    assert json.loads(done.text.splitlines()[1]) == {
        "name": "shift",
        "input": ["projected", "bias"],
    }
    done = call("get", '..[?op_type == "Add"].name', MODEL, MODEL, "--with-path")
    assert done.text == f"{MODEL}\tgraph.node[1].name\tshift\n" * 2
    assert call("get", "graph.node.input", MODEL, "--count").text == "5\n"


def test_set_in_place_changes_only_its_value(tmp_path):
    path = tmp_path / "model.onnx.gz"
    path.write_bytes(gzip.compress(DATA + varint(999, 1)))
    assert run("set", "ir_version", "-5", path, "--in-place").status == 0
    assert gzip.decompress(path.read_bytes()) == varint(1, -5) + DATA[2:] + varint(999, 1)


@pytest.mark.parametrize(
    ("arguments", "remark"),
    [
        (["set", "graph.node[9].name", "a"], "matches nothing"),
        (["set", "ir_version", "eight"], "ir_version is int64"),
        (["set", "graph", "nmae: 'a'"], "did you mean 'name'"),
        (["delete", "doc_string"], "matches nothing"),
    ],
)
def test_a_failed_edit_leaves_the_file_alone(tmp_path, arguments, remark):
    path = tmp_path / "model.onnx"
    path.write_bytes(DATA)
    done = call(*arguments, path, "-i")
    assert (done.status, remark in done.remarks) == (2, True)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [DATA]


def test_edits_keep_a_stream_and_a_text_what_they_are():
    first, second = delimited(4, "Add") + delimited(3, "a"), delimited(3, "b") + delimited(4, "Mul")
    stream = b"".join(raw_varint(len(each)) + each for each in (first, second))
    done = run("delete", '[?name == "b"].op_type', "-t", "NodeProto", "--delimited", stdin=stream)
    assert done.data == b"\x08" + first + b"\x03" + delimited(3, "b")
    done = run("set", "name", "c", "-t", "NodeProto", stdin='name: "a"  # why\n')
    assert done.text == 'name: "c"  # why\n'


def test_a_required_field_is_not_deleted_unasked():
    arguments = ["delete", "name_part", "-t", "NamePart"]
    data = delimited(1, "a") + varint(2, 1)
    assert run(*arguments, stdin=data)[:2] == (2, b"")
    assert run(*arguments, "--partial", stdin=data)[:2] == (0, varint(2, 1))


def test_with_no_schema(tmp_path):
    left, right = tmp_path / "left", tmp_path / "right"
    left.write_bytes(UNTYPED)
    assert call("get", "901[1]", left).text == '1: "yam"\n2: 5\n'
    assert call("set", '901[?@.1 == "yam"].2', "6", left, "-o", right).status == 0
    assert right.read_bytes() == UNTYPED[:-1] + b"\x06"
    assert call("diff", left, right)[:2] == (1, b"~ 901[1].2: 5 -> 6\n")
    assert call("sizes", left).text.splitlines()[0] == "10\t901[*].1"


def test_an_inferred_file_is_a_schema(tmp_path):
    guess = tmp_path / "guess.proto"
    assert run("infer", "--name", "Crate", "-o", guess, stdin=UNTYPED).status == 0
    guess.write_text(guess.read_text().replace("field901", "jars"))
    assert run("get", "jars[yam]", "-s", guess, stdin=UNTYPED).text == "5\n"
    done = run("infer", "-s", guess, "-t", "Crate", stdin=UNTYPED + delimited(5, "new"))
    assert "jars = 901" in done.text
    assert "optional string field5 = 5;" in done.text


def test_infer_reorders_only_on_request():
    sample = b"".join(delimited(1, delimited(2, f"name {n}"), varint(1, n)) for n in range(9))
    assert "repeated bytes field1" in run("infer", stdin=sample).text
    assert "Writing puts its fields in order" in run("infer", "--no-keep-order", stdin=sample).text
    assert run("infer", stdin=UNTYPED).remarks == ""


def test_long_values_on_a_terminal(tmp_path):
    tensors = [{"name": "small"}, {"name": "wide", "raw_data": bytes(1000)}]
    model = Model(graph={"initializer": tensors})
    (tmp_path / "old").write_bytes(model.SerializeToString())
    model.graph.initializer[1].raw_data = bytes(200) + b"ab" + bytes(798)
    (tmp_path / "new").write_bytes(model.SerializeToString())
    shown = click.unstyle(
        on_terminal("diff", tmp_path / "old", tmp_path / "new", "-t", "ModelProto")
    )
    assert "raw_data: 2 of 1,000 bytes differ, from offset 200: " in shown
    assert '-> ..."ab\\000' in shown
    shown = click.unstyle(on_terminal("sizes", tmp_path / "old", "-t", "ModelProto"))
    assert '1,009 B  graph.initializer[1]  "wide"' in shown


def test_compat_for_ci(tmp_path):
    for folder, fields in (
        ("old", "int32 a = 1; int32 b = 2;"),
        ("new", "int32 c = 1; sint32 b = 2;"),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.proto").write_text(f'syntax = "proto3";\nmessage A {{ {fields} }}')
    (tmp_path / "accepted").write_bytes(b"\xef\xbb\xbftype:A.b  # never stored\r\n\r\n")
    options = ["--json", "--to", "json", "--ignore-file", tmp_path / "accepted"]
    done = run("compat", tmp_path / "old", tmp_path / "new", *options)
    found = json.loads(done.data)
    assert (done.status, found["file"], found["line"]) == (1, str(tmp_path / "new" / "a.proto"), 2)
    assert (found["rule"], found["payload"], found["json"]) == ("json-name", "0801", {"a": 1})
