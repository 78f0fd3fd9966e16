"""Where results go: files, streams that are closed or full, the pager, and the shell."""

import bz2
import gzip
import json
import lzma
import os
import shlex
import subprocess

import pytest

from tests.cli.running import COMMAND, MODEL, call, on_terminal, run
from tests.support.memory import traced
from tests.support.wire import delimited, nested, packed, raw_varint


def shell(line, folder):
    script = f'dynproto() {{ {shlex.join(COMMAND)} "$@"; }}; M={shlex.quote(str(MODEL))}; {line}'
    return subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True)


def test_dev_stdout_is_appended_to(tmp_path):
    (tmp_path / "log").write_text("before\n")
    shell('{ dynproto get graph.name "$M" -o /dev/stdout; echo after; } >> log', tmp_path)
    assert (tmp_path / "log").read_text() == "before\ntiny\nafter\n"


@pytest.mark.parametrize(
    ("line", "status", "remark"),
    [
        ('diff "$M" "$M" 2>/dev/full', 0, ""),
        ('diff "$M" absent 2>&-', 2, ""),
        ('decode -t ModelProto "$M" >/dev/full', 2, "error: No space left on device\n"),
        ('decode -t ModelProto "$M" >&-', 2, "error: stdout is closed; give -o FILE\n"),
        ("decode <&-", 2, "error: stdin is closed; name a file\n"),
    ],
)
def test_a_standard_stream_that_is_full_or_closed(line, status, remark, tmp_path):
    done = shell(f"dynproto {line}", tmp_path)
    assert (done.returncode, done.stderr) == (status, remark)


def test_text_is_written_as_it_is_made(tmp_path):
    size = 8_000_000
    (tmp_path / "large").write_bytes(delimited(9, b"\xfe" * size))
    arguments = ["decode", tmp_path / "large", "-t", "onnx.TensorProto", "-o", tmp_path / "text"]
    done, _, peak = traced(lambda: call(*arguments))
    assert done.status == 0
    assert (tmp_path / "text").stat().st_size > 4 * size > peak


def test_depth():
    text = call("decode", MODEL, "--depth", 1).text
    assert ("graph { ... }\n" in text, "op_type" in text) == (True, False)
    graph = json.loads(call("decode", MODEL, "--depth", 2, "--to", "json").text)["graph"]
    assert (graph["name"], graph["node"]) == ("tiny", ["3 x {...}"])
    assert "\n7 { ... }\n" in call("decode", MODEL, "--depth", 1, "--raw").text


def test_json_is_shortened_for_a_terminal_at_any_depth(tmp_path):
    (tmp_path / "a").write_bytes(packed(1, *range(20)) + delimited(8, "{" * 300))
    shown = on_terminal(
        "decode", tmp_path / "a", "-t", "onnx.TensorProto", "--to=json", NO_COLOR="1"
    )
    assert json.loads(shown.partition("note:")[0]) == {
        "dims": [*"01234567", "... 12 more"],
        "name": "{" * 32 + "... 268 more characters",
    }
    deep = nested(delimited, 3, 999)
    (tmp_path / "deep").write_bytes(raw_varint(len(deep)) + deep)
    options = ["-t", "DescriptorProto", "--max-depth=1000", "--delimited", "--to=json"]
    assert on_terminal("decode", tmp_path / "deep", *options, NO_COLOR="1").count("{") == 1000


def test_only_more_than_a_screenful_is_paged(tmp_path):
    options = {"PAGER": "sed s/^/paged:/", "NO_COLOR": "1", "LINES": "20"}
    shown = on_terminal("decode", MODEL, **options)
    assert "paged:ir_version: 8\n" in shown
    assert "paged:" not in on_terminal("decode", MODEL, "--depth", 1, **options)
    (tmp_path / "long").write_bytes(delimited(1, "input") * 20_000)
    options["PAGER"] = "head -1"
    assert (
        on_terminal("decode", tmp_path / "long", "-t", "NodeProto", "--full", **options)
        == 'input: "input"\n'
    )


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("decode --type onnx.ModelP", "plain,onnx.ModelProto"),
        ("decode --type NodeProto --where op_", "plain,op_type"),
        (f"get {MODEL} gra", "plain,graph\nplain,graph."),
        (f"decode {MODEL} --where graph.na", "plain,graph.name"),
    ],
)
def test_completion(line, offer):
    words = {"COMP_WORDS": f"dynproto {line}", "COMP_CWORD": str(len(line.split()))}
    code = "from dynproto.cli import main; main(prog_name='dynproto')"
    environment = os.environ | words | {"_DYNPROTO_COMPLETE": "bash_complete"}
    done = subprocess.run([COMMAND[0], "-c", code], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{offer}\n", "")


def test_the_depth_limit_is_worded_for_the_command():
    remarks = run("decode", "-t", "DescriptorProto", stdin=nested(delimited, 3, 101)).remarks
    assert ("--max-depth" in remarks, "max_recursion_depth" in remarks) == (True, False)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
@pytest.mark.parametrize(
    "arguments",
    [
        ["decode", MODEL, "--to", "json"],
        ["get", "graph.node[*].op_type", MODEL],
        ["set", "ir_version", "9", MODEL],
        ["schema", "bundled:pprof", "--to", "binpb"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_file_is_compressed_as_its_name_says(arguments, suffix, module, tmp_path):
    assert call(*arguments, "-o", tmp_path / "plain").status == 0
    assert call(*arguments, "-o", tmp_path / f"packed.{suffix}").status == 0
    packed = (tmp_path / f"packed.{suffix}").read_bytes()
    assert module.decompress(packed) == (tmp_path / "plain").read_bytes() != b""


def test_an_edit_changes_the_compression_only_for_a_new_name(tmp_path):
    misnamed, packed, repacked = (tmp_path / name for name in ("a.gz", "b.gz", "c.xz"))
    misnamed.write_bytes(MODEL.read_bytes())
    call("set", "ir_version", "9", misnamed, "--in-place")
    assert misnamed.read_bytes() == b"\x08\x09" + MODEL.read_bytes()[2:]
    packed.write_bytes(gzip.compress(MODEL.read_bytes()))
    call("set", "ir_version", "9", packed, "-o", repacked)
    assert lzma.decompress(repacked.read_bytes()) == misnamed.read_bytes()


def test_the_form_is_named_before_the_compression(tmp_path):
    call("decode", MODEL, "-o", tmp_path / "model.json.gz")
    assert json.loads(gzip.decompress((tmp_path / "model.json.gz").read_bytes()))["irVersion"]
    refused = call("decode", MODEL, "-o", tmp_path / "model.parquet.gz")
    assert (refused.status, os.listdir(tmp_path)) == (2, ["model.json.gz"])
    assert "compressed table" in refused.remarks
