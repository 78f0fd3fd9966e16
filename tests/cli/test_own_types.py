"""A record from a registry or an MCAP file is read by the schema that wrote it."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from mcap.writer import Writer
from pyarrow import feather, parquet

import dynproto
from tests.cli.running import call, refused, saved
from tests.records.samples import stream_of
from tests.support.wire import delimited, varint

pytestmark = pytest.mark.usefixtures("in_a_folder")

SOURCES = {
    1: 'syntax = "proto3"; message Sale { int32 cents = 1; string till = 2; }',
    2: 'syntax = "proto3"; message Sale { int64 cents = 1; string note = 3; }',
    3: 'syntax = "proto3"; message Visit { string door = 1; }',
    4: 'syntax = "proto3"; message Sale { string cents = 1; }',
    5: """syntax = "proto3"; enum Kind { FIG = 0; } message Item { Kind kind = 1; int32 n = 2; }
        message Sale { repeated Item items = 1; map<string, Item> by_name = 2; }""",
    6: """syntax = "proto3"; enum Kind { FIG = 0; YAM = 1; }
        message Item { int64 n = 2; Kind kind = 1; bool is_new = 3; }
        message Sale { repeated Item items = 1; map<string, Item> by_name = 2; }""",
}
OLD = 1, varint(1, 5) + delimited(2, "a")
NEW = 2, varint(1, 5_000_000_000) + delimited(3, "b")
VISIT = 3, delimited(1, "north")


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        source = SOURCES[int(self.path.partition("?")[0].rpartition("/")[2])]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"schema": source, "schemaType": "PROTOBUF"}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def registry():
    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield ["--framing", "fixed32-be", "--registry", f"http://127.0.0.1:{server.server_port}"]
        server.shutdown()


def from_kafka(values):
    return stream_of("fixed32-be", [b"\0%b\0%b" % (id_.to_bytes(4), data) for id_, data in values])


def from_mcap(values):
    writer, channels = Writer(stream := io.BytesIO()), {}
    writer.start()
    for time, (id_, data) in enumerate(values):
        if id_ not in channels:
            files = dynproto.schema.to_descriptor_set(dynproto.load({"a.proto": SOURCES[id_]}))
            schema = writer.register_schema("Visit" if id_ == 3 else "Sale", "protobuf", files)
            channels[id_] = writer.register_channel("/all", "protobuf", schema)
        writer.add_message(channels[id_], 100 + time, data, 90 + time, time)
    writer.finish()
    return stream.getvalue()


@pytest.fixture(params=["registry", "mcap"])
def stored(request, registry):
    """Saves records, and returns the file's name and the options that read it."""
    if request.param == "mcap":
        return lambda *values, name="input": [saved(from_mcap(values), name)]
    return lambda *values, name="input": [saved(from_kafka(values), name), *registry]


def test_get(stored):
    source = stored(OLD, VISIT, NEW)
    assert call("get", "cents", *source).text == "5\n5000000000\n"
    assert call("get", "till", "note", "door", *source).text == "a\t\t\n\t\tnorth\n\tb\t\n"
    assert "did you mean 'cents'" in refused("get", "cent", *source)


def test_a_table_has_the_columns_of_every_version(stored):
    assert call("decode", *stored(OLD, NEW, OLD), "-o", "a.parquet").status == 0
    assert parquet.read_table("a.parquet").to_pydict() == {
        "cents": [5, 5_000_000_000, 5],
        "till": ["a", None, "a"],
        "note": [None, "b", None],
        "(unknown)": [None] * 3,
    }
    assert call("decode", *stored(OLD, NEW), "--columns", "note", "-o", "a.parquet").status == 0
    assert parquet.read_table("a.parquet")["note"].to_pylist() == [None, "b"]
    assert "every version" in refused("decode", *stored(OLD, (4, b"")), "-o", "a.parquet")


def test_versions_differ_inside_lists_and_maps():
    old, new = varint(2, 1), varint(1, 1) + varint(2, 2**40) + varint(3, 1)
    values = [
        (id_, delimited(1, item) + delimited(2, delimited(2, item)))
        for id_, item in [(5, old), (6, new)]
    ]
    items = [
        {"kind": "FIG", "n": 1, "is_new": None},
        {"kind": "YAM", "n": 2**40, "is_new": True},
    ] * 2
    assert call("decode", saved(from_mcap(values * 2)), "-o", "a.arrow").status == 0
    table = feather.read_table("a.arrow")
    assert table["items"].to_pylist() == [[each] for each in items]
    assert table["by_name"].to_pylist() == [[("", each)] for each in items]
    assert call("decode", "input", "--rows", "items", "-o", "a.arrow").status == 0
    assert feather.read_table("a.arrow").select(["kind", "n", "is_new"]).to_pylist() == items


def test_a_result_of_one_type_skips_the_others_only_on_request(stored):
    source = stored(OLD, VISIT)
    for command in (["decode", "-o", "a.parquet"], ["infer"]):
        assert "--type picks one" in refused(*command, *source)
    assert call("decode", *source, "-t", "Visit", "-o", "a.parquet").status == 0
    assert parquet.read_table("a.parquet")["door"].to_pylist() == ["north"]


def test_diff(stored):
    def differences(left, right):
        done = call("diff", stored(*left, name="left")[0], *stored(*right, name="right"))
        assert done.status == bool(done.text), done
        return done.text

    cut = 2, varint(1, 705032704) + delimited(3, "b")
    assert differences([OLD, NEW], [OLD, cut]) == "~ [1].cents: 5000000000 -> 705032704\n"
    assert differences([OLD, VISIT], [OLD, (3, b"")]) == '~ [1].door: "north" -> ""\n'
    assert differences([(1, varint(1, 5))], [(2, varint(1, 5))]) == ""
    assert "5000000000 -> 705032704" in differences([NEW], [(1, varint(1, 705032704))])
    assert differences([(3, b"")], [(1, b"")]) == "- [0]: {}\n+ [0]: {}\n"


def test_sizes(stored):
    assert call("sizes", *stored(OLD, NEW, OLD)).text == "10\tcents\n6\ttill\n3\tnote\n"
    assert "7\t(Visit).door\n" in call("sizes", *stored(OLD, VISIT)).text


def test_a_schema_that_is_given_may_not_misread(stored):
    given = ["-s", saved(SOURCES[1], "old.proto"), "-t", "Sale"]
    assert call("get", "cents", *stored(OLD, (2, varint(1, 6))), *given).text == "5\n6\n"
    assert "declares Sale.cents otherwise" in refused("get", "cents", *stored(NEW), *given)


def test_the_topic_and_times_of_mcap():
    arguments = ["decode", saved(from_mcap([VISIT])), "--meta", "topic,log_time"]
    shown = json.loads(call(*arguments, "--to", "json").text)
    assert shown == {"topic": "/all", "log_time": 100, "message": {"door": "north"}}
    call(*arguments, "-o", "a.parquet")
    table = parquet.read_table("a.parquet")
    assert (table["(topic)"].to_pylist(), table["(log_time)"][0].value) == (["/all"], 100)
    done = call("encode", "a.parquet", "-s", saved(SOURCES[3], "visit.proto"))
    assert done.data == stream_of("varint", [VISIT[1]])


@pytest.mark.parametrize("flags", [[], ["--where", "cents > 0"], ["-s", "new.proto", "-t", "Sale"]])
def test_a_damaged_record_is_a_null_row(stored, flags):
    saved(SOURCES[2], "new.proto")
    source = stored(OLD, (1, b"\xff"), NEW)
    assert "input: message 2: " in refused("decode", *source, *flags, "-o", "a.parquet")
    assert call("decode", *source, *flags, "--errors", "null", "-o", "a.parquet").status == 0
    table = parquet.read_table("a.parquet")
    assert table["cents"].to_pylist() == [5, None, 5_000_000_000]
    assert table["(error)"].is_valid().to_pylist() == [False, True, False]
