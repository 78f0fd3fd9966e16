"""Streams and pasted forms: no message is lost or invented in silence."""

import base64
import gzip
import json
import lzma
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.cli.running import call, saved
from tests.records import test_mcap
from tests.records.samples import BINARY, PAYLOADS, SOURCE, grpc, stream_of
from tests.records.test_compression import zstd
from tests.support.wire import delimited, varint

FIG, YAM = {"size": 7, "label": "fig"}, {"label": "yam"}
FIG_BYTES, YAM_BYTES = PAYLOADS[0], delimited(2, "yam")
LONG = {"label": "a fig, 12 34 ab cd | or two"}
LONG_BYTES = delimited(2, LONG["label"])
pytestmark = pytest.mark.usefixtures("in_a_folder")

JAR = ["-s", "jar.proto", "-t", "Jar"]
WEB_FRAMES = [grpc(FIG_BYTES), grpc(YAM_BYTES), grpc(b"grpc-status:0\r\n", 0x80)]
WEB_TEXT = b"".join(map(base64.b64encode, WEB_FRAMES))


def decode(data, flags="", schema=JAR):
    """Return the status, the messages as dicts, and the remarks."""
    done = call("decode", saved(data), *schema, "--to", "json", *flags.split())
    is_one = done.text.startswith("{\n")
    found = [json.loads(each) for each in ([done.text] if is_one else done.text.splitlines())]
    return done.status, found, done.remarks


@pytest.mark.parametrize("framing", BINARY)
def test_each_framing_there_and_back(framing):
    data = stream_of(framing, [FIG_BYTES, b"", YAM_BYTES])
    assert decode(data, f"--framing {framing}") == (0, [FIG, {}, YAM], "")
    for form in ("json", "text"):
        text = call("decode", "input", *JAR, "--framing", framing, "--to", form).data
        assert call("encode", saved(text, "shown"), *JAR, "--framing", framing) == (0, data, "")


@pytest.mark.parametrize(
    ("data", "flags", "expected"),
    [
        ("EgRmaWdz\nEgR5YW1z\n", "--from base64", [{"label": "figs"}, {"label": "yams"}]),
        ("CAcSA2ZpZw==\r\nEgN5YW0=\r\n", "--from base64", [FIG, YAM]),
        (f"{FIG_BYTES.hex()}\n{YAM_BYTES.hex()}\n", "--from hex", [FIG, YAM]),
        (f"{FIG_BYTES.hex()}\r{YAM_BYTES.hex()}\r", "--from hex", [FIG, YAM]),
        ("# --- message 1 ---\rsize: 1\r# --- message 2 ---\r", "", [{"size": 1}, {}]),
        ("08 07\n12 03 66 69 67\n", "--from hex", [FIG]),
        (base64.encodebytes(FIG_BYTES * 30), "--from base64", [FIG]),
        (
            base64.b64encode(stream_of("varint", [FIG_BYTES] * 2)),
            "--from base64 --delimited",
            [FIG] * 2,
        ),
        (zstd.compress(FIG_BYTES), "", [FIG]),
        (lzma.compress(stream_of("tfrecord", [FIG_BYTES, YAM_BYTES])), "", [FIG, YAM]),
        (
            stream_of("tfrecord", [FIG_BYTES]),
            "--raw",
            [[{"field": 1, "varint": 7}, {"field": 2, "text": "fig"}]],
        ),
        (WEB_TEXT, "", [FIG, YAM]),
        (WEB_TEXT, "--from base64", [FIG, YAM]),
        (WEB_TEXT, "--framing grpc", [FIG, YAM]),
        (b"".join(WEB_FRAMES), "", [FIG, YAM]),
        (json.dumps([FIG, YAM]), "", [FIG, YAM]),
        (json.dumps([FIG, YAM], indent=2), "--delimited", [FIG, YAM]),
        (json.dumps(FIG) + json.dumps(YAM), "", [FIG, YAM]),
        (r"b'\x08\x07\x12\x03fig'", "", [FIG]),
        (repr(bytearray(FIG_BYTES)) + "\n", "--from hex", [FIG]),
        ("0000   08 07 12 03 66 69 67", "", [FIG]),
        ("0000   08 07 12 03 66 69 67                              ....fig\n", "--from hex", [FIG]),
        ("0000 0000 0708 0712 0366 6967", "--from hex --framing grpc", [FIG]),
    ],
)
def test_what_is_read(data, flags, expected):
    status, found, remarks = decode(data, flags)
    assert (status, found, "warning" in remarks) == (0, expected, False)
    assert ("grpc-status: 0" in remarks) == (data in (WEB_TEXT, b"".join(WEB_FRAMES)))


@pytest.mark.parametrize(
    "dump",
    [
        """00000000: 121b 6120 6669 672c 2031 3220 3334 2061  ..a fig, 12 34 a
00000010: 6220 6364 207c 206f 7220 7477 6f         b cd | or two""",
        """00000000  12 1b 61 20 66 69 67 2c  20 31 32 20 33 34 20 61  |..a fig, 12 34 a|
00000010  62 20 63 64 20 7c 20 6f  72 20 74 77 6f           |b cd | or two|
0000001d""",
        """0000000 12 1b 61 20 66 69 67 2c 20 31 32 20 33 34 20 61
0000020 62 20 63 64 20 7c 20 6f 72 20 74 77 6f
0000035""",
        """\t0x0030:  121b 6120 6669 672c 2031 3220 3334 2061  ..a.fig,.12.34.a
\t0x0040:  6220 6364 207c 206f 7220 7477 6f         b.cd.|.or.two""",
    ],
    ids=["xxd", "hexdump", "od", "tcpdump"],
)
def test_hex_dumps(dump):
    assert decode(dump) == (0, [LONG], "")


def test_a_dump_that_leaves_out_repeated_lines():
    dump = "000000 12 2e" + " 61" * 14 + "\n000010" + " 61" * 16 + "\n*\n000030\n"
    assert decode(dump) == (0, [{"label": "a" * 46}], "")


@pytest.mark.parametrize(
    ("data", "flags", "status", "remark"),
    [
        (bytes.fromhex("0000000003120161"), "--delimited", 2, "read it with --framing grpc"),
        (grpc(FIG_BYTES) * 2, "", 2, "read it with --framing grpc"),
        (grpc(gzip.compress(FIG_BYTES, mtime=0), 1), "", 2, "read it with --framing grpc"),
        (stream_of("fixed32-le", [FIG_BYTES]), "", 2, "read it with --framing fixed32-le"),
        (stream_of("varint", [FIG_BYTES] * 2), "", 2, "--framing varint or --delimited"),
        (stream_of("tfrecord"), "--delimited", 2, "read it with --framing tfrecord"),
        (
            bytes.fromhex("000000002a00") + FIG_BYTES,
            "",
            2,
            "Confluent's header, which names schema 42",
        ),
        (
            stream_of("fixed32-be", [b"\0\0\0\0*\0" + FIG_BYTES]),
            "--framing fixed32-be",
            2,
            "--registry URL",
        ),
        (base64.encodebytes(delimited(2, "x" * 55) * 2), "--from base64", 2, "--framing base64"),
        ("0801", "", 2, "could also be hex"),
        ("0000000 0708 0312 6966 0067\n0000007\n", "--from hex", 2, "use xxd or hexdump -C"),
        ("0000  08 07\n0010  12 00\n", "", 2, "is a line missing?"),
        (r"b'\x08\x07\x12", "", 2, "not one whole literal"),
        (FIG_BYTES.decode().encode("utf-16"), "", 2, "PowerShell's > does"),
        (json.dumps(FIG).encode("utf-16"), "", 2, "save it as UTF-8"),
        (gzip.compress(FIG_BYTES, mtime=0)[:-4], "", 2, "the gzip data is cut off"),
        (stream_of("varint") + b"\n", "--delimited", 2, "a trailing newline"),
        ('{}\n {"size": x}', "--framing json", 2, "input:2:11: "),
    ],
)
def test_what_is_named(data, flags, status, remark):
    done = decode(data, flags)
    assert (done[0], remark in done[2]) == (status, True), done


def test_text_that_names_its_own_type():
    Path("deep").mkdir()
    saved("# proto-file: jar.proto\r\n# proto-message: Jar\r\n\r\nsize: 7\r\n", "deep/a.txtpb")
    assert call("encode", "deep/a.txtpb")[:2] == (0, varint(1, 7))
    saved("# proto-file: jar.proto\r# proto-message: Jar\rsize: 7\r", "old.txtpb")
    assert call("encode", "old.txtpb")[:2] == (0, varint(1, 7))
    saved("# proto-file: grpc://localhost/x.proto\n# proto-message: Jar\n", "b.txtpb")
    assert "not beside or above it" in call("encode", "b.txtpb").remarks
    assert call("encode", "b.txtpb", "-s", "jar.proto").status == 0


def test_a_descent_to_every_field_prints_an_element_once():
    saved(delimited(1, "x") + delimited(1, "y") + delimited(3, "z"))
    assert call("get", "..*", "input", "-t", "NodeProto").text.split() in (list("xyz"), list("zxy"))


def test_a_file_of_one_message_may_be_longer_than_a_chunk():
    saved(delimited(2, "x" * 3_000_000) + varint(1, 7))
    done = call("set", "size", 8, "input", *JAR)
    assert done.data == delimited(2, "x" * 3_000_000) + varint(1, 8)


def test_where_keeps_the_numbers_of_the_records():
    saved(stream_of("varint"))
    done = call("decode", "input", *JAR, "--delimited", "--where", "size > 7")
    assert done == (0, b"# --- message 4 ---\nsize: 9\n", "")
    done = call("decode", "input", *JAR, "--delimited", "--where", "sise > 7")
    assert (done.status, "did you mean 'size'" in done.remarks) == (2, True)


def test_mcap_needs_no_option():
    data = test_mcap.recording()
    text = call("decode", saved(data)).text
    assert "# --- message 3 ---\n# google.protobuf.Duration on '/waits'\nseconds: 2\n" in text
    for flags in ("--type Type", "--topic /types"):
        assert [each["name"] for each in decode(data, flags, [])[1]] == ["T1", "T3", "T5"]
    assert decode(data, "--where seconds>2", [])[:2] == (0, ["4s"])
    assert "its types are google.protobuf.Duration" in decode(data, "--type Jar", [])[2]


def test_a_saved_model_is_named_by_its_folder():
    Path("model").mkdir()
    saved(varint(1, 1), "model/saved_model.pb")
    assert call("decode", "model", "-t", "SavedModel").text == "saved_model_schema_version: 1\n"


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        is_known = self.path.startswith("/schemas/ids/42?")
        body = {"schema": SOURCE, "schemaType": "PROTOBUF", "error_code": 40403, "message": "no"}
        self.send_response(200 if is_known else 404)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def test_values_from_kcat_with_a_registry():
    values = [b"\0\0\0\0*\0" + FIG_BYTES, b"\0\0\0\0*\2\2" + delimited(1, "red")]
    data = b"\xff\xff\xff\xff" + stream_of("fixed32-be", values)
    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        flags = f"--registry http://127.0.0.1:{server.server_port}"
        status, found, remarks = decode(data, f"{flags} --framing fixed32-be", [])
        unknown = decode(b"\0\0\0\0\1\0", flags, [])
        server.shutdown()
    assert (status, found) == (0, [FIG, {"colour": "red"}])
    assert "1 tombstone" in remarks
    assert (unknown[0], "the registry has no schema 1" in unknown[2]) == (2, True)


@pytest.mark.parametrize("framing", ["tfrecord", "json"])
def test_generate_writes_one_stream(framing):
    assert call("generate", *JAR, "--count", 9, "--framing", framing, "-o", "jars.gz").status == 0
    shown = call("decode", "jars.gz", *JAR, "--to", "json").text
    assert len(set(shown.split("\n")[:-1])) == 9


@pytest.mark.parametrize("extra", [0, 1, 2, 3])
def test_a_stream_with_no_schema_is_inferred_a_part_at_a_time(monkeypatch, extra):
    monkeypatch.setattr("dynproto.cli._raw_display._PART_SIZE", 1000)
    payloads = [varint(1, 5)] * 6 + [delimited(1, "late") + varint(2, 9)]
    options = ["--raw", "--delimited"]
    saved(stream_of("varint", payloads), "left")
    assert call("get", "2", "left", *options).text == "9\n"
    saved(stream_of("varint", payloads + [varint(1, 6)] * extra * 3), "right")
    for names, mark in [(["left", "right"], "+"), (["right", "left"], "-")]:
        lines = call("diff", *names, *options).text.splitlines()
        assert lines == [f"{mark} [{7 + index}]: {{ 1: 6 }}" for index in range(extra * 3)]
