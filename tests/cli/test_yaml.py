"""YAML in every command, and in `records`."""

import io
from pathlib import Path

import pytest
import yaml

import dynproto
from dynproto import records
from tests.cli.running import MODEL, call, refused, run, saved

pytestmark = pytest.mark.usefixtures("in_a_folder")

Node = dynproto.default_pool.message_class("onnx.NodeProto")
NODE = ["--type", "NodeProto"]
STREAM = "# Nodes.\n---\nname: a  # A.\n...\n"
STREAM += "%YAML 1.1\n--- # B.\nname: |\n  ---\n---\n# None.\n--- {}\n---\n"


def test_a_model_comes_back_whole():
    assert call("decode", MODEL, "-o", "model.yaml.gz").status == 0
    assert call("encode", "model.yaml.gz", "--type", "ModelProto").data == MODEL.read_bytes()
    assert call("diff", "model.yaml.gz", MODEL).status == 0


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("chunk_size", [1, 1 << 16])
def test_documents_are_records(line_end, chunk_size):
    stream = io.BytesIO(("\ufeff" + STREAM.replace("\n", line_end)).encode())
    reader = records.Reader(stream, form="yaml", chunk_size=chunk_size)
    assert list(reader.messages(Node)) == [Node(name="a"), Node(name="---\n"), Node()]


def test_a_stream_is_written_as_documents():
    nodes = [Node(), Node.FromString(b"\xf8\x07\x05"), Node(doc_string="a\n---\n...\n")]
    records.write("nodes.yml", nodes)
    assert list(records.read(Node, "nodes.yml")) == nodes
    assert call("decode", "nodes.yml", *NODE, "--to", "yaml").data == Path("nodes.yml").read_bytes()
    assert len(list(yaml.safe_load_all(Path("nodes.yml").read_text()))) == 3


def test_editing_a_stream_keeps_the_rest():
    assert call("set", "op_type", "NO", saved(STREAM, "n.yaml"), *NODE, "-i").status == 0
    assert Path("n.yaml").read_text() == (
        STREAM.replace("# A.\n", '# A.\nopType: "NO"\n')
        .replace("  ---\n", '  ---\nopType: "NO"\n')
        .replace("--- {}", '---\nopType: "NO"')
    )
    assert call("delete", "op_type", "n.yaml", *NODE, "-i").status == 0
    assert call("get", "name", "n.yaml", *NODE, "--to", "yaml").text == 'a\n---\n"---\\n"\n'


def test_a_fault_has_its_line_in_the_file():
    saved("name: a\n---\nname: b\ninput:\n- []\n", "n.yaml")
    assert "n.yaml:5:3: input[0]: expected a string" in refused("decode", "n.yaml", *NODE)


def test_a_marker_tells_yaml_on_a_pipe():
    assert run("get", "name", *NODE, stdin="# A node.\n---\nname: 1.10\n").text == "1.10\n"
    assert "it reads as YAML" in refused("get", "name", saved("name: a b\n"), *NODE)


def test_a_service_config_names_its_type():
    saved("# Ours.\ntype: google.api.Service\nconfig_version: 3\ntitle: 1.10\n", "api.yaml")
    assert call("get", "title", "api.yaml").text == "1.10\n"
    assert call("set", "name", "a.example", "api.yaml").text.startswith("# Ours.\ntype: google.api")


def test_the_ids_of_opentelemetry_are_hex():
    text = "traceId: 5b8efff798038103d269b633813fc60c\nname: 'span_id: ab'\n"
    span = ["--type", "opentelemetry.proto.trace.v1.Span"]
    assert bytes.fromhex(text[9:41]) in call("encode", saved(text, "s.yaml"), *span).data
    assert yaml.safe_load(call("decode", "s.yaml", *span, "--to", "yaml").text) == yaml.safe_load(
        text
    )
    assert call("set", "name", "b", "s.yaml", *span).text == text.replace("span_id: ab", "b")


@pytest.mark.parametrize("option", [["--raw"], ["--depth", "1"], ["--meta", "file"]])
def test_the_other_options_of_decode_give_what_json_has(option):
    in_json = yaml.safe_load(call("decode", MODEL, *option, "--to", "json").text)
    in_yaml = yaml.safe_load(call("decode", MODEL, *option, "--to", "yaml").text)
    assert in_yaml == (in_json["message"] if "--meta" in option else in_json)
