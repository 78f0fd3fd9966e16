"""Folders and URLs, as the input and the output of every command that can take them."""

import fsspec
import pytest
from pyarrow import parquet
from tfrecord.writer import TFRecordWriter

import dynproto
from dynproto import arrow, records
from tests.cli.running import call, refused, run, saved

pytestmark = pytest.mark.usefixtures("in_a_folder")

NODES = ["--type", "NodeProto"]
LINES = b'{"name": "a"}\n{"name": "b"}\n'


@pytest.fixture
def store():
    memory = fsspec.filesystem("memory")
    memory.pipe("/urls/in.jsonl", LINES)
    yield memory
    memory.rm("/urls", recursive=True)


@pytest.mark.parametrize("name", ["out.parquet", "out/", "out.yaml.gz"])
def test_the_output_may_be_a_url(store, name):
    url = f"memory://urls/{name}"
    assert call("decode", "memory://urls/in.jsonl", *NODES, "-o", url).status == 0
    assert call("encode", url, *NODES, "--delimited", "-o", "memory://urls/back").status == 0
    assert store.cat("/urls/back") == b"\x03\x1a\x01a\x03\x1a\x01b"
    assert call("diff", "memory://urls/back", saved(LINES), "--delimited", *NODES).status == 0


def test_records_go_to_a_url_and_come_back(store):
    records.write("memory://urls/a.zst", [b"\x08\x01", b""])
    assert list(records.read(None, "memory://urls/a.zst")) == [b"\x08\x01", b""]


@pytest.mark.parametrize(
    ("content", "output", "cause"),
    [
        (LINES, "memory://urls/in.jsonl", "is an input"),
        (LINES, "memory://urls/", "is no empty folder"),
        (LINES, "nowhere://urls/out.json", "Protocol not known"),
        (LINES + b"{", "memory://urls/out.json", "in.jsonl:3"),
        (LINES + b"{", "memory://urls/out/", "in.jsonl:3"),
    ],
)
def test_a_failure_changes_nothing_at_a_url(store, content, output, cause):
    store.pipe("/urls/in.jsonl", content)
    assert cause in refused("decode", "memory://urls/in.jsonl", *NODES, "-o", output)
    assert store.cat(store.find("/urls")) == {"/urls/in.jsonl": content}


def test_an_upload_that_fails_is_taken_back(store, monkeypatch):
    def put_only_one(self, source, path, **options):
        if store.find("/urls/out"):
            raise ConnectionError
        store.pipe(path, b"whole")

    monkeypatch.setattr(type(store), "put_file", put_only_one)
    Node = dynproto.default_pool.message_class("onnx.NodeProto")
    data = arrow.scan(Node, [saved(LINES, "a.jsonl"), saved(LINES, "b.jsonl")])
    with pytest.raises(ConnectionError):
        arrow.write_folder(data, "memory://urls/out", size=len(LINES))
    assert store.find("/urls/out") == []


def test_a_url_is_never_taken_for_a_folder_here():
    assert "URL" in refused("schema", saved("", "a.proto"), "--to", "proto", "-o", "memory://a/")


def test_stdin_may_stand_among_files():
    done = run("get", "name", "-", saved('{"name": "b"}'), *NODES, stdin='{"name": "a"}')
    assert done.text == "stdin\ta\ninput\tb\n"


def test_an_empty_shard_is_no_message():
    schema = ["--schema", saved("message A { required int32 n = 1; }", "a.proto"), "--type", "A"]
    saved(b"", "shards/0")
    records.write("shards/1", [b"\x08\x07"], "tfrecord")
    assert call("validate", "shards", *schema) == (0, b"", "")
    assert call("get", "n", "shards", *schema).text == "7\n"


@pytest.mark.parametrize("lists", [None, {"q": ([[2], [3]], "int")}])
def test_features_need_no_type(lists):
    writer = TFRecordWriter("a.tfrecord")
    writer.write({"n": (1, "int")}, lists)
    writer.close()
    assert call("decode", "a.tfrecord", "--features", "-o", "a.parquet").status == 0
    expected = {"n": [1], "q": [[2], [3]]} if lists else {"n": [1]}
    assert parquet.read_table("a.parquet").to_pylist() == [expected]
