"""Showing may guess. What is kept needs a sure type and framing, and a whole schema."""

import base64
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2

from tests.cli.running import COMMAND, call, on_terminal, refused, saved
from tests.records.samples import grpc, stream_of
from tests.support.wire import delimited, varint

pytestmark = pytest.mark.usefixtures("in_a_folder")

JAR = ["-s", "jar.proto", "-t", "Jar"]
FIG = varint(1, 7) + delimited(2, "fig")
TWINS = """syntax = "proto3";
    message Person { string name = 1; string email = 2; }
    message Account { string email = 1; string token = 2; }"""
KEEPING = [
    ["delete", "email", "input", "-i"],
    ["decode", "input", "-o", "out.json"],
    ["decode", "input", "-o", "out.parquet"],
    ["get", "email", "input", "-o", "out"],
    ["diff", "input", "input"],
    ["infer", "input"],
]


def proto(body):
    return f'syntax = "proto3"; {body}'


@pytest.mark.parametrize("arguments", [*KEEPING, ["get", "email", "input"]], ids=" ".join)
def test_a_tie_between_types(arguments):
    saved(delimited(1, "ada") + delimited(2, "ada@example.test"))
    assert "name it with --type" in refused(*arguments, "-s", saved(TWINS, "twins.proto"))
    assert call(*arguments, "-s", "twins.proto", "--guess").status == 0


def test_a_guess_is_shown_but_not_redirected_to_a_file():
    saved(delimited(1, "ada") + delimited(2, "ada@example.test"))
    arguments = ["decode", "input", "-s", saved(TWINS, "twins.proto")]
    assert "This is a guess" in on_terminal(*arguments, "--to", "json")
    with open("out", "wb") as out:
        done = subprocess.run([*COMMAND, *arguments], stdout=out, stderr=subprocess.PIPE)
    assert (done.returncode, Path("out").read_bytes()) == (2, b"")


def test_the_only_type_of_a_schema_that_declares_the_data_is_sure():
    assert call("set", "size", 8, saved(FIG), "-s", "jar.proto").data == varint(1, 8) + FIG[2:]


@pytest.mark.parametrize(
    ("data", "flags", "way_on", "count"),
    [
        (
            b"".join(base64.b64encode(delimited(2, each * 46)) + b"\n" for each in "abc"),
            ["--from", "base64"],
            "base64",
            3,
        ),
        (b"0807\n1203666967\n", ["--from", "hex"], "hex", 2),
        (grpc(FIG) * 2, ["--delimited"], "grpc", 2),
        (grpc(FIG), ["--framing", "varint"], "grpc", 1),
        (stream_of("fixed32-be", [FIG] * 2), ["--delimited"], "fixed32-be", 2),
    ],
    ids=["base64", "hex", "frames", "frame", "fixed"],
)
def test_a_doubtful_framing(data, flags, way_on, count):
    saved(data)
    for command in (["set", "size", 1, "input", "-i"], ["decode", "input", "--to", "json"]):
        assert f"--framing {way_on}" in refused(*command, *JAR, *flags)
    assert call("decode", "input", *JAR, "--framing", way_on).text.count("--- message") == count


def test_a_blank_last_line_adds_no_message_to_what_is_kept():
    arguments = ["decode", saved("CAc=\nCAg=\n\n", "a.b64"), *JAR, "-o", "out.jsonl"]
    assert "the last line, 3, is blank" in refused(*arguments)
    assert call(*arguments, "--guess").status == 0
    assert Path("out.jsonl").read_text().endswith("{}\n")


def test_single_says_that_lines_are_one_message():
    saved(base64.encodebytes(delimited(2, "x" * 55) + delimited(2, "y" * 55)))
    done = call("get", "label", "input", *JAR, "--from", "base64", "--framing", "single")
    assert done[:2] == (0, b"y" * 55 + b"\n")


def test_a_type_that_a_folder_defines_twice():
    for kind in ("int32", "sint32"):
        saved(proto(f"message A {{ {kind} n = 1; }}"), f"tree/{kind}.proto")
    remarks = refused("decode", saved(varint(1, 1)), "-s", "tree", "-t", "A")
    assert "sint32.proto" in remarks
    assert "skip_invalid" not in remarks
    saved(
        proto('import "google/protobuf/any.proto"; message B { google.protobuf.Any a = 1; }'),
        "tree/b.proto",
    )
    saved(delimited(1, delimited(1, "x/A"), delimited(2, varint(1, 1))))
    assert "sint32.proto" in refused("decode", "input", "-s", "tree", "-t", "B", "-o", "out.json")


def test_compat_needs_both_schemas_whole():
    for side in ("old", "new"):
        saved(proto("message A { int32 n = 1; }"), f"{side}/a.proto")
        saved(proto("message B { int32 n = 1; }"), f"{side}/b.proto")
    saved(proto("message B { sint32 n = 1 }"), "new/b.proto")
    assert "b.proto:1" in refused("compat", "old", "new")
    saved(proto('import "gone.proto"; message B { Gone n = 1; }'), "new/b.proto")
    assert "missing imports: gone.proto" in refused("compat", "old", "new")
    done = call("compat", "old", "new", "--allow-unresolved")
    assert (done.status, "(unresolved)" in done.text) == (1, True)
    assert call("compat", "new", "new", "--allow-unresolved").status == 0


def test_an_export_leaves_a_broken_file_out_only_on_request():
    saved(proto("message A {}"), "tree/a.proto")
    saved("message {", "tree/torn.proto")
    for form in ("binpb", "proto", "python", "typed"):
        assert "--skip-invalid" in refused("schema", "tree", "--to", form, "-o", "out")
    assert call("schema", "tree")[:2] == (0, b"a.proto\n  message A\n")
    assert call("schema", "tree", "--to", "binpb", "--skip-invalid").status == 0


def test_a_missing_import_stops_the_export_of_source_but_not_of_a_descriptor():
    saved(proto('import "gone.proto"; message A { Gone gone = 1; }'), "a.proto")
    assert "--allow-unresolved" in refused("schema", "a.proto", "-o", "a.binpb")
    assert call("schema", "a.proto", "--allow-unresolved", "-o", "a.binpb").status == 0
    assert call("schema", "a.binpb", "--to", "binpb")[:2] == (0, Path("a.binpb").read_bytes())


@pytest.mark.parametrize(
    "arguments",
    [
        ["get", "size", "input", *JAR, "-o", "input"],
        ["sizes", "input", *JAR, "-o", "./input"],
        ["infer", "input", "-o", "link"],
        ["decode", "input", *JAR, "-o", "input"],
        ["diff", "input", "input", *JAR, "-o", "input"],
        ["infer", "input", *JAR, "-o", "jar.proto"],
        ["schema", ".", "--to", "proto", "-o", "."],
    ],
    ids=" ".join,
)
def test_the_output_may_not_replace_an_input(arguments):
    Path("link").symlink_to(saved(FIG))
    assert "is an input" in refused(*arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        ["decode", "input", *JAR, "-o", "x.toml"],
        ["decode", "input", *JAR, "-o", "x.csv.gz"],
        ["decode", "input", *JAR, "-o", "x.binpb"],
        ["decode", "input", *JAR, "--to", "text", "-o", "x.json"],
        ["decode", "input", *JAR, "--to", "arrow", "-o", "x.parquet"],
        ["encode", "input.json", *JAR, "-o", "x.txtpb"],
        ["set", "size", 1, "input", *JAR, "-o", "x.json"],
        ["sizes", "input", *JAR, "-o", "x.json"],
        ["schema", "jar.proto", "-o", "x.csv"],
    ],
    ids=lambda arguments: f"{arguments[0]} {arguments[-1]}",
)
def test_a_name_that_promises_another_form_is_refused(arguments):
    saved(FIG), saved("{}", "input.json")
    assert "promises" in refused(*arguments)


def test_a_name_that_promises_a_form_gets_it():
    call("schema", "jar.proto", "-o", "x.binpb")
    files = descriptor_pb2.FileDescriptorSet.FromString(Path("x.binpb").read_bytes()).file
    assert [file.name for file in files] == ["jar.proto"]
    call("schema", "x.binpb", "-o", "x.proto")
    assert "message Jar {" in Path("x.proto").read_text()
    call("decode", saved(FIG), *JAR, "-o", "x.jsonl")
    assert Path("x.jsonl").read_text() == '{"size": 7, "label": "fig"}\n'
    for name, content in [
        ("x.hex", b"%b\n" % FIG.hex().encode()),
        ("x.tfrecord", stream_of("tfrecord", [FIG])),
    ]:
        call("encode", "x.jsonl", *JAR, "-o", name)
        assert Path(name).read_bytes() == content
