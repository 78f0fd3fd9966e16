"""decode to Parquet and Arrow, and encode from them."""

import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest
from pyarrow import feather, ipc, parquet

import dynproto
from dynproto import records
from tests.cli.running import MODEL, call

SOURCE = """
    syntax = "proto3";
    message Jar {
      enum Lid { NONE = 0; CORK = 1; }
      int32 size = 1; string label = 2; Lid lid = 3; map<string, int64> weights = 4;
    }
"""
Jar = dynproto.load({"jar.proto": SOURCE}).message_class("Jar")
JARS = [Jar(size=7, label="fig", weights={"net": 3}), Jar(), Jar(size=9, lid="CORK")]
JAR = ["-s", "jar.proto", "-t", "Jar"]
READERS = {
    "parquet": parquet.read_table,
    "arrow": feather.read_table,
    "arrows": lambda path: ipc.open_stream(path).read_all(),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("jar.proto").write_text(SOURCE)
    records.write("jars", JARS, "tfrecord")


@pytest.mark.parametrize("extension", READERS)
def test_there_and_back(extension):
    name = f"jars.{extension}"
    assert call("decode", "jars", *JAR, "-o", name) == (0, b"", "note: wrote 3 rows\n")
    assert READERS[extension](name)["lid"].to_pylist() == ["NONE", "NONE", "CORK"]
    done = call("encode", name, "-s", "jar.proto", "--framing", "tfrecord")
    assert done == (0, Path("jars").read_bytes(), "")


@pytest.mark.parametrize("extension", READERS)
def test_an_undeclared_enum_value_in_a_later_batch(extension):
    records.write("many", [Jar(label="x" * 500_000, lid=lid) for lid in (1, 8, 0, 0, 0, 7, 0, 8)])
    assert call("decode", "many", *JAR, "--delimited", "-o", f"many.{extension}").status == 0
    assert call("encode", f"many.{extension}", *JAR).data == Path("many").read_bytes()


def test_rows_and_columns():
    options = ["--rows", "graph.node", "--columns", "name,op_type", "--to", "parquet"]
    assert call("decode", MODEL, *options, "-o", "nodes").status == 0
    table = parquet.read_table("nodes")
    assert table.column_names == ["name", "op_type"]
    assert table["op_type"].to_pylist() == ["MatMul", "Add", "Relu"]


def test_json_with_a_filter():
    records.write("jars.jsonl", JARS, "json")
    assert call("decode", "jars.jsonl", *JAR, "--where", "size > 0", "-o", "a.parquet").status == 0
    assert parquet.read_table("a.parquet")["size"].to_pylist() == [7, 9]


@pytest.mark.parametrize(
    ("payloads", "cut", "flags", "remark"),
    [
        ([b"", b"\x12\x05ab"], None, [], "bad: message 2: not a valid Jar"),
        ([b"", b"\x08\x01"], -1, [], "bad: message 2: truncated"),
        ([b""], None, ["--columns", "sise"], "did you mean 'size'"),
    ],
)
def test_a_fault_leaves_no_file(payloads, cut, flags, remark):
    records.write("bad", payloads, "fixed32-le")
    Path("bad").write_bytes(Path("bad").read_bytes()[:cut])
    done = call("decode", "bad", *JAR, "--framing", "fixed32-le", *flags, "-o", "bad.parquet")
    assert (done.status, remark in done.remarks) == (2, True), done
    assert not Path("bad.parquet").exists()


def test_a_table_that_is_cut_off_or_of_another_type():
    call("decode", "jars", *JAR, "-o", "jars.parquet")
    done = call("encode", "jars.parquet", "-t", "NodeProto", "--delimited")
    assert (done.status, done.data, "size" in done.remarks) == (2, b"", True)
    Path("jars.parquet").write_bytes(Path("jars.parquet").read_bytes()[:-9])
    assert "error: jars.parquet: Parquet magic" in call("encode", "jars.parquet", *JAR).remarks


def test_unknown_fields_and_bad_messages_on_request():
    records.write("odd", [b"\x08\x01\x78\x05", b"\x12\x05ab"])
    options = ["decode", "odd", *JAR, "--delimited", "--errors", "null", "-o", "odd.parquet"]
    assert call(*options).remarks == "note: wrote 2 rows\n"
    done = call("encode", "odd.parquet", *JAR, "--delimited")
    assert (done.status, done.data, "row 2 stands for a bad" in done.remarks) == (2, b"", True)
    done = call("encode", "odd.parquet", *JAR, "--delimited", "--skip-errors")
    assert (done.data, "skipped 1 " in done.remarks) == (b"\x04\x08\x01\x78\x05", True)


def test_a_bad_value_is_named_by_its_row():
    parquet.write_table(pyarrow.table({"lid": ["CORK"] * 9000 + ["WAX"]}), "lids.parquet")
    assert "lids.parquet: row 9001: lid: " in call("encode", "lids.parquet", *JAR).remarks


def shards():
    for day, jars in {"4": JARS[:2], "5": JARS[2:]}.items():
        Path(f"logs/day={day}").mkdir(parents=True)
        records.write(f"logs/day={day}/part.zst", jars)
    Path("logs/_SUCCESS").write_text("done")


@pytest.mark.parametrize("output", ["all.parquet", "all/"])
@pytest.mark.parametrize("sources", [["logs"], ["logs/*/*.zst"], ["logs/day=4", "logs"]])
def test_many_files(sources, output):
    shards()
    done = call("decode", *sources, *JAR, "--delimited", "--meta", "file", "-o", output)
    assert done == (0, b"", "note: wrote 3 rows\n")
    table = parquet.read_table(output)
    assert (table["size"].to_pylist(), table["day"].to_pylist()) == ([7, 0, 9], [4, 4, 5])
    assert table["(file)"][2].as_py() == "logs/day=5/part.zst"
    done = call("encode", output, "-s", "jar.proto", "--framing", "tfrecord")
    assert done.data == Path("jars").read_bytes()


def test_a_file_that_is_named_twice_is_read_twice():
    shards()
    last = "logs/day=5/part.zst"
    options = ["decode", last, last, "logs", *JAR, "--delimited"]
    assert (
        call(*options, "-o", "all.parquet").status == call(*options, "-o", "all.txtpb").status == 0
    )
    assert parquet.read_table("all.parquet")["size"].to_pylist() == [9, 9, 7, 0]
    assert [each.size for each in records.read(Jar, "all.txtpb")] == [9, 9, 7, 0]


def test_many_files_as_text_and_json():
    shards()
    options = ["decode", "logs", *JAR, "--delimited"]
    lines = call(*options, "--meta", "file,number", "--to", "json").text.splitlines()
    assert lines[2].startswith('{"file": "logs/day=5/part.zst", "number": 1, "message": {"size": 9')
    assert call(*options, "-o", "all.txtpb").status == 0
    assert list(records.read(Jar, "all.txtpb")) == JARS


def test_a_damaged_shard_is_named_and_leaves_nothing():
    shards()
    Path("logs/day=5/z").write_bytes(b"\x05\x08")
    done = call("decode", "logs", *JAR, "--delimited", "-o", "all/")
    assert (done.status, "logs/day=5/z: message 1: truncated" in done.remarks) == (2, True)
    assert sorted(each.name for each in Path().iterdir()) == ["jar.proto", "jars", "logs"]
    assert "no empty folder" in call("decode", "jars", *JAR, "-o", "logs").remarks


def test_columns_with_names_filters_and_commas():
    columns = 'net=weights["net"],weights["a,b=c","net"], value(weights[?@ == 3])'
    assert call("decode", "jars", *JAR, "--columns", columns, "-o", "a.parquet").status == 0
    assert parquet.read_table("a.parquet").to_pylist()[0] == {
        "net": 3,
        'weights["a,b=c","net"]': [3],
        "value(weights[?@ == 3])": 3,
    }


@pytest.mark.parametrize("flags", [["--meta", "number"], ["--where", "size > 0"]])
def test_a_bad_message_is_a_null_row_whatever_else_is_asked(flags):
    records.write("odd", [b"\x08\x01", b"\x12\x05ab", b"\x08\x03"])
    options = [*JAR, "--delimited", "--errors", "null", *flags]
    assert call("decode", "odd", *options, "-o", "a.parquet").status == 0
    assert parquet.read_table("a.parquet")["size"].to_pylist() == [1, None, 3]


def test_a_pipe_whose_type_has_to_be_found():
    command = [sys.executable, "-m", "dynproto", "decode", "--delimited", "-o", "a.parquet"]
    records.write("models", [Path(MODEL).read_bytes()] * 900)
    subprocess.run(command, input=Path("models").read_bytes(), check=True)
    assert parquet.read_table("a.parquet")["producer_name"].to_pylist() == ["dynproto"] * 900
