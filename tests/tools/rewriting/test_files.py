"""`set` and `delete` on whole files and streams."""

import gzip
import io
import os
import zlib
from base64 import b64encode, urlsafe_b64encode
from pathlib import Path

import pytest

from dynproto import records
from tests.cli.running import call
from tests.cli.test_own_types import NEW, OLD, VISIT, from_kafka, registry  # noqa: F401
from tests.support.wire import delimited, varint
from tests.tools.rewriting.conftest import SCHEMAS

FIRST, LAST = varint(13, 0) + delimited(1, "a"), varint(2, 1) + varint(2, 1023)


def middle(name):
    return varint(2, 7) + delimited(1, name)


@pytest.fixture
def edit(tmp_path):
    (tmp_path / "model.proto").write_text(SCHEMAS["model.proto"])

    def edit(content, *arguments, name="data"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        done = call(*arguments, path, "-i", "-s", tmp_path / "model.proto", "-t", "Model")
        assert done.status == 0, done.remarks
        return path.read_bytes().decode() if isinstance(content, str) else path.read_bytes()

    return edit


def grpc(data, flag=0):
    return bytes([flag]) + len(data).to_bytes(4, "big") + data


def tfrecord(name):
    out = io.BytesIO()
    with records.Writer(out, records.Format(framing="tfrecord")) as writer:
        for each in (FIRST, middle(name), LAST):
            writer.write(each)
    return out.getvalue()


def lines(spell, end):
    return lambda name: b"".join(spell(each) + end for each in (FIRST, middle(name), b"", LAST))


TWO_HEADINGS = "# top\n# --- message 4 ---\ngain:0\n# --- message 9 ---\n"
STREAMS = [
    ("varint", lambda name: b"\x85\0" + FIRST + delimited(1, middle(name))[1:] + b"\x85\0" + LAST),
    ("fixed32-be", lambda name: b"".join(grpc(each)[1:] for each in (FIRST, middle(name), LAST))),
    ("tfrecord", tfrecord),
    (
        "grpc",
        lambda name: (
            grpc(gzip.compress(FIRST, 1, mtime=5), 1)
            + grpc(zlib.compress(middle(name)), 1)
            + grpc(LAST)
            + grpc(b"Grpc-Status:0\r\n", 0x80)
        ),
    ),
    ("hex", lines(lambda data: data.hex(" ").upper().encode(), b"\r\n")),
    ("base64", lines(b64encode, b"\n")),
    ("base64", lines(lambda data: urlsafe_b64encode(data).rstrip(b"="), b"\n")),
    (
        "json",
        lambda name: f'{{"gain":1.0}}\r\n\r\n{{"maxSize":"7","name":"{name}"}} {{ }}'.encode(),
    ),
    ("json", lambda name: f'\ufeff[ {{}} ,\n{{"name": "{name}", "max_size": 7}}\n]\n'.encode()),
    (
        "text",
        lambda name: (TWO_HEADINGS + f"max_size:7 name:'{name}' # c").encode(),
    ),
]


@pytest.mark.parametrize(("framing", "stream"), STREAMS)
def test_a_stream_changes_in_one_record(edit, framing, stream):
    arguments = ("set", "[?max_size == 7].name", "longer", "--framing", framing)
    assert edit(stream("yams"), *arguments) == stream("longer")
    packed = edit(gzip.compress(stream("yams")), *arguments)
    assert gzip.decompress(packed) == stream("longer")


def test_a_stream_of_many_chunks(edit):
    def stream(name):
        return (delimited(1, delimited(1, "x" * 70_001))[1:] + delimited(1, middle(name))[1:]) * 40

    assert edit(stream("a"), "set", "[?max_size == 7].name", "bc", "--delimited") == stream("bc")


@pytest.mark.parametrize(
    ("form", "spell"),
    [
        ("hex", lambda data: ", ".join(f"0x{each:02x}" for each in data) + "\n"),
        ("hex", lambda data: data.hex("\n", -4).upper()),
        ("hex", lambda data: f"{data!r}\r\n"),
        ("base64", lambda data: b64encode(data).decode() + "\r\n"),
    ],
)
def test_pasted_bytes_keep_their_spelling(edit, form, spell):
    arguments = ("set", "name", "a longer one", "--from", form, "--framing", "single")
    assert edit(spell(middle("figs")), *arguments) == spell(middle("a longer one"))


def test_a_text_stream_keeps_its_count(edit):
    text = "serial: 1\n# --- message 2 ---"
    assert (
        edit(text, "delete", "serial", "--framing", "text")
        == "# --- message 1 ---\n# --- message 2 ---"
    )
    assert edit(text, "set", "serial", "1", "--framing", "text") == text + "\nserial: 1\n"


def test_a_header_that_was_cut_from_a_record_stays():
    header, out = b"\0\0\0\0\5\0", io.BytesIO()
    source = io.BytesIO(grpc(header + FIRST)[1:] + b"\xff" * 4)
    reader = records.Reader(source, "fixed32-be", has_nulls=True, keeps_content=True)
    with records.Splicer(reader, out) as splicer:
        splicer.replace(next(iter(reader))._replace(data=FIRST), middle("abc"))
    assert out.getvalue() == grpc(header + middle("abc"))[1:] + b"\xff" * 4


def test_kafka_values_keep_their_headers_and_their_versions(registry, tmp_path):  # noqa: F811
    path, tombstone = tmp_path / "values", b"\xff" * 4
    path.write_bytes(from_kafka([OLD, VISIT]) + tombstone + from_kafka([NEW]))
    assert call("set", "cents", "300", path, "-i", *registry).status == 0
    old, new = (1, varint(1, 300) + delimited(2, "a")), (2, varint(1, 300) + delimited(3, "b"))
    assert path.read_bytes() == from_kafka([old, VISIT]) + tombstone + from_kafka([new])
    assert call("set", "cents", "5000000000", path, "-i", *registry).status == 2


def test_set_writes_a_zero_and_appends(edit):
    text = "max_size: 8  # tuned\ndims: [3]\nbase { serial: 1 }\n"
    assert edit(text, "set", "max_size", "0") == text.replace("8", "0")
    assert edit(text, "set", "dims", "-1", "--append") == text.replace("3", "3, -1")
    assert edit(text, "set", "base", "gain: 2") == text.replace("serial: 1", "gain: 2.0")


def test_of_equal_elements_the_one_that_is_named_goes(edit):
    text = "dims: 3  # rows\ndims: 3  # columns\n"
    assert edit(text, "delete", "dims[0]") == "dims: 3  # columns\n"
    assert edit(text, "delete", "dims[1]") == "dims: 3  # rows\n"


def test_an_edit_that_changes_nothing_leaves_the_file(edit):
    packed = gzip.compress(FIRST, 1, mtime=5)
    assert edit(packed, "set", "name", "a") == packed


def test_with_no_schema_the_order_stays(tmp_path):
    path = tmp_path / "data"
    path.write_bytes(bytes.fromhex("1807 0a0161 1002"))
    assert call("set", "1", "x", "--raw", path).data == bytes.fromhex("1807 0a0178 1002")
    path.write_bytes(delimited(4, middle("a name")) * 9)
    assert call("set", "4.1", "x", "--raw", path).data == delimited(4, middle("x")) * 9


def test_extended_attributes_stay(edit, tmp_path):
    (tmp_path / "data").touch()
    try:
        os.setxattr(tmp_path / "data", "user.origin", b"farm")
    except (OSError, AttributeError):
        pytest.skip("this file system has none")
    assert edit("serial: 1", "set", "serial", "2") == "serial: 2"
    assert os.getxattr(tmp_path / "data", "user.origin") == b"farm"


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="it looks for open files there")
def test_no_file_is_open_when_it_is_replaced(edit, monkeypatch):
    """Windows would refuse."""
    replace, replaced = os.replace, []

    def strictly(source, target):
        held = {each.resolve() for each in Path("/proc/self/fd").iterdir()}
        replaced.append(held & {Path(source), Path(target)})
        replace(source, target)

    monkeypatch.setattr(os, "replace", strictly)
    for name in ("chown", "listxattr"):
        monkeypatch.delattr(os, name)
    assert (edit("serial: 1", "set", "serial", "2"), replaced) == ("serial: 2", [set()])
