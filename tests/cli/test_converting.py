"""decode and encode."""

import base64
import gzip
import json
import subprocess

import pytest

import dynproto
from tests.cli.running import COMMAND, MODEL, run
from tests.support.wire import delimited, fixed32, raw_varint, varint

DATA = MODEL.read_bytes()
NODES = [delimited(3, "é"), b"", delimited(4, "Relu")]
STREAM = b"".join(raw_varint(len(each)) + each for each in NODES)


def test_the_type_is_identified_and_said():
    status, data, remarks = run("decode", MODEL)
    assert (status, data[:14]) == (0, b"ir_version: 8\n")
    assert "as onnx.ModelProto" in remarks


@pytest.mark.parametrize("form", ["text", "json"])
def test_there_and_back(form):
    written = run("decode", "-", "--type", "ModelProto", "--to", form, stdin=DATA)
    assert (written.status, written.remarks) == (0, "")
    saved = b"\xef\xbb\xbf" + written.data.replace(b"\n", b"\r\n")
    assert run("encode", "-t", "ModelProto", stdin=saved) == (0, DATA, "")


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_stream_there_and_back(form):
    options = ["-t", "NodeProto", "--delimited"]
    written = run("decode", *options, "--to", form, stdin=STREAM, PYTHONIOENCODING="ascii")
    assert "é" in written.text
    assert run("encode", *options, stdin=written.data).data == STREAM
    assert "give --delimited" in run("encode", *options[:2], stdin=written.data).remarks


@pytest.mark.parametrize(
    ("flags", "data"),
    [
        ([], gzip.compress(DATA, mtime=0)),
        (["--from", "hex"], DATA.hex(" ").encode() + b"\n"),
        (["--from", "base64"], base64.encodebytes(DATA)),
        (["--from", "base64"], base64.urlsafe_b64encode(gzip.compress(DATA, mtime=0)).rstrip(b"=")),
    ],
    ids=["gzip", "hex", "base64", "both"],
)
def test_wrapped_input(flags, data):
    assert run("get", "graph.name", *flags, stdin=data).text == "tiny\n"


@pytest.mark.parametrize(
    ("data", "shown", "remark"),
    [
        ("0a026869", '1: "hi"  # or message { 13: 105 }\n', "no type fits"),
        ("0a0969636f6e312e706e67", '1: "icon1.png"  # or message { 13: 0x676e702e316e6f63 }\n', ""),
        ("0a0400010203", '1: [0, 1, 2, 3]  # or bytes "\\000\\001\\002\\003"\n', ""),
        ("0b08010c", "1 { 1: 1 }\n", ""),
        ("08070a", "1: 7\n", "(at byte 2)\nLikely cause: a trailing newline"),
        ("00000000020807", "1: 7\n", "(at byte 0)\nLikely cause: it is a gRPC frame"),
    ],
)
def test_without_a_schema(data, shown, remark):
    done = run("decode", stdin=bytes.fromhex(data))
    assert (done.text, done.status) == (shown, 2 if "at byte" in remark else 0)
    assert remark in done.remarks


def test_raw_json():
    done = run("decode", "--raw", "--to", "json", stdin=DATA)
    assert json.loads(done.data)[:2] == [
        {"field": 1, "varint": 8},
        {"field": 2, "text": "dynproto"},
    ]


def test_a_damaged_file_shows_what_can_be_read(tmp_path):
    done = run("decode", stdin=DATA[:150])
    assert (done.status, 'op_type: "Relu"' in done.text) == (2, True)
    assert "at byte 12 in graph" in done.remarks
    assert "cut off, in graph.initializer[0].float_data" in done.remarks
    (tmp_path / "out").write_text("precious")
    assert run("decode", "-o", tmp_path / "out", stdin=DATA[:150]).status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_cut_stream_shows_its_whole_messages():
    done = run("decode", "-t", "NodeProto", "--delimited", "--to", "json", stdin=STREAM[:-1])
    assert (done.status, done.text) == (2, '{"name": "é"}\n{}\n')
    assert "message 3: truncated" in done.remarks


@pytest.mark.parametrize("form", ["text", "json"])
def test_unknown_fields_are_carried(form):
    done = run("decode", "-t", "ModelProto", "--to", form, stdin=DATA + delimited(7, varint(99, 5)))
    assert (done.status, done.remarks) == (0, "")
    assert ("  99: 5\n" if form == "text" else '"(unknown)": "mAYF"') in done.text


def test_a_schema_with_a_missing_import(tmp_path):
    schema = tmp_path / "a.proto"
    schema.write_text('syntax = "proto3"; import "b.proto"; message A { int32 n = 1; B b = 2; }')
    done = run("encode", "-s", schema, "--to", "hex", stdin="n: 7")
    assert (done.status, "give --allow-unresolved" in done.remarks) == (2, True)
    done = run("encode", "-s", schema, "--to", "hex", "--allow-unresolved", stdin="n: 7")
    assert (done.text, "warning: missing imports: b.proto" in done.remarks) == ("0807\n", True)


@pytest.mark.parametrize(
    ("arguments", "stdin", "remark"),
    [
        (["decode", "absent.bin"], "", "absent.bin: No such file"),
        (["decode", MODEL, "-t", "ModleProto"], "", "did you mean 'ModelProto'"),
        (["decode", MODEL, "-t", "TensorProto"], "", "which of caffe2.TensorProto, onnx."),
        (["decode", "--from", "hex"], "0g", "'g' is not a hex digit"),
        (["decod"], "", "did you mean 'decode'"),
        (["encode", "-t", "NodeProto", "--delimited"], "[\n", "array is not closed"),
        (["encode"], "name: 'a'", "needs --type"),
        (["encode", "-t", "NodeProto"], "\nnmae: 'a'", "stdin:2:1: onnx.NodeProto has no field"),
        (["encode", "-t", "NodeProto"], '{"name": 1}', "stdin: name: expected a string"),
        (["encode", "-t", "NodeProto"], '{"name": "a",}', "trailing comma"),
        (["encode", "-t", "NodeProto"], "{}".encode("utf-16"), "UTF-16"),
        (["encode", "-t", "NamePart"], "name_part: 'a'", "missing required fields: is_extension"),
    ],
)
def test_an_error_is_a_line_or_two(arguments, stdin, remark):
    done = run(*arguments, stdin=stdin)
    assert (done.status, done.data) == (2, b"")
    assert remark in done.remarks
    assert done.remarks.count("\n") <= 2


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "large").write_bytes(delimited(1, "input") * 100_000)
    command = [*COMMAND, "decode", "-t", "NodeProto", tmp_path / "large"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b'input: "input"\n'
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_fixed_number_has_its_signed_reading_too():
    assert "signed -712345678" in run("decode", "--raw", stdin=fixed32(1, 2**32 - 712345678)).text


def test_the_version():
    assert run("--version").text == f"dynproto, version {dynproto.__version__}\n"
