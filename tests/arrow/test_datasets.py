"""`scan`: many files as one table."""

import gc
import gzip
import io
import json
import os
import pickle
import weakref
from functools import cache, partial
from pathlib import Path

import duckdb
import fsspec
import pandas
import polars
import pyarrow as pa
import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from mcap_protobuf.writer import Writer
from pyarrow import parquet
from tfrecord import TFRecordWriter, example_pb2

import dynproto
from dynproto import arrow, records, wire
from dynproto.arrow import _converting, _runs
from tests.cli.running import call
from tests.cli.test_own_types import NEW, OLD, SOURCES, VISIT, from_mcap
from tests.support.wire import varint

SOURCE = """
    syntax = "proto3";
    message Event {
      enum Kind { VIEW = 0; CART = 1; }
      message Who { int64 id = 1; string name = 2; }
      int64 n = 1; Kind kind = 2; Who who = 3; Event cause = 4; repeated Who seen = 5;
    }
"""


@cache
def Event():
    return dynproto.load({"event.proto": SOURCE}).message_class("Event")


def events(first, stop):
    return [Event()(n=n, kind=n % 2, who={"id": 2**60 + n}) for n in range(first, stop)]


def save(name, messages, framing="auto"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    records.write(name, messages, framing)
    return name


def numbers(data):
    return data.to_table()["n"].to_pylist()


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("logs/date=2031-03-04/hour=7/a.zst", events(0, 3))
    save("logs/date=2031-03-04/hour=7/b.tfrecord.gz", events(3, 5))
    save("logs/date=a%2Fb/hour=__HIVE_DEFAULT_PARTITION__/c.jsonl", events(5, 6))
    for marker in ("_SUCCESS", ".a.crc", "_temporary/0/part", "date=2031-03-04_$folder$"):
        save(f"logs/{marker}", [b"\xff"])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "source", ["logs", Path("logs"), "logs/**", "logs/*", ["logs/date=2*", "logs", "./logs/*/*/c*"]]
)
def test_sources(source, threads):
    columns, meta = {"user": "who.id"}, ["file", "number"]
    table = arrow.scan(Event(), source, columns=columns, meta=meta, threads=threads).to_table()
    found = table.to_pydict()
    assert [Path(name).name[0] for name in found.pop("(file)")] == list("aaabbc")
    assert found == {
        "(number)": [1, 2, 3, 1, 2, 1],
        "user": [2**60 + n for n in range(6)],
        "date": ["2031-03-04"] * 5 + ["a/b"],
        "hour": [7] * 5 + [None],
    }


def test_partitions_keep_their_spelling_and_hide_no_field():
    save("more/n=1/zip=007/a", events(8, 9))
    (row,) = arrow.scan(Event(), "more").to_table().to_pylist()
    assert (row["n"], row["(n)"], row["zip"], list(row)[-1]) == (8, 1, "007", "(unknown)")
    assert arrow.read(Event(), "more/n=1/zip=007/a").schema == arrow.schema(Event())


@pytest.mark.parametrize("source", ["nothing", "logs/*.gz", "memory://nothing", ["logs", "x"]])
def test_a_source_with_no_files(source):
    with pytest.raises(FileNotFoundError):
        arrow.scan(Event(), source)


def test_links_brackets_and_a_marker_that_is_named():
    os.symlink("..", "logs/date=a%2Fb/up")
    assert numbers(arrow.scan(Event(), "logs")) == list(range(6))
    for name in ("a[1]", "_a", ".hidden/a"):
        assert numbers(arrow.scan(Event(), save(name, events(1, 2)))) == [1]
    assert numbers(arrow.scan(Event(), ["_*", ".hidden"])) == [1, 1]


def test_urls():
    store = fsspec.filesystem("memory")
    store.put("logs", "/bucket", recursive=True)
    try:
        for url in ("memory://bucket", "memory://bucket/date=*/*/*", "memory://bucket/*"):
            data = arrow.scan(Event(), url)
            assert data.to_table() == arrow.scan(Event(), "logs").to_table()
            assert data.files[0] == "memory:///bucket/date=2031-03-04/hour=7/a.zst"
    finally:
        store.rm("/bucket", recursive=True)


def test_one_message_to_a_file():
    Path("feeds").mkdir()
    Path("feeds/a.pb.gz").write_bytes(gzip.compress(events(1, 2)[0].SerializeToString()))
    Path("feeds/b.json").write_text('{"n": 2, "seen": [{"id": 1}, {"id": 2}]}')
    Path("feeds/c").write_bytes(b"")
    assert numbers(arrow.scan(Event(), "feeds", framing="single")) == [1, 2, 0]
    data = arrow.scan(Event(), "feeds", "single", rows="seen", columns=["id"], meta=["file"])
    assert data.to_table().to_pydict() == {"(file)": ["feeds/b.json"] * 2, "id": [1, 2]}


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("name", "damage", "rows"),
    [
        ("b", lambda data: data[:-1], [2, 3, None]),
        ("b.gz", lambda data: data[:-3], [2, 3, 4, None]),
        ("b.tfrecord", lambda data: data[:14] + b"\xff" + data[15:], [None, 3, 4]),
        ("b.hex", lambda data: data.replace(b"\n", b"\nnot hex\n", 1), [2, None, 3, 4]),
        ("b.jsonl", lambda data: data.replace(b"}\n", b"\n", 1), [None, 3, 4]),
        ("b.jsonl", lambda data: data.replace(b"\n", b"\nnot JSON\n", 1), [2, None, 3, 4]),
        ("b.jsonl", lambda data: data.replace(b"\n", b'\n{"m": 1}\n', 1), [2, None, 3, 4]),
        ("b.jsonl", lambda data: data.replace(b"\n", b'\n{"seen": [\n', 1), [2, None, 3, 4]),
        ("b.jsonl", lambda data: data[:-9], [2, 3, None]),
        ("b.json", lambda data: b"PK\x03\x04", [None]),
    ],
)
def test_a_damaged_file(name, damage, rows, threads):
    save("bad/a.gz", events(0, 2))
    save("bad/c", events(5, 6))
    path = Path(save(f"bad/{name}", events(2, 5)))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(records.RecordError, match=f"^bad/{name}: ") as caught:
        arrow.scan(Event(), "bad", threads=threads).to_table()
    assert pickle.loads(pickle.dumps(caught.value)).file == f"bad/{name}"
    table = arrow.scan(Event(), "bad", errors="null", meta=["file"], threads=threads).to_table()
    assert table["n"].to_pylist() == [0, 1, *rows, 5]
    (bad,) = table.filter(table["(error)"].is_valid()).to_pylist()
    assert (bad["(file)"], bad["(error)"].split(":")[0]) == (f"bad/{name}",) * 2


def test_a_name_that_is_not_utf8():
    save(os.fsdecode(b"odd/a=\xff/b"), [b"\xff"])
    (row,) = arrow.scan(Event(), "odd", meta=["file"], errors="null").to_table().to_pylist()
    assert (row["a"], row["(error)"].split(":")[0]) == ("\\udcff", row["(file)"])


def test_the_inside_of_a_broken_json_value_is_no_record():
    Path("a.json").write_text('{\n "n": 1\n}\n{\n "who": ]\n {"n": 9}\n}\n')
    assert numbers(arrow.scan(Event(), "a.json", errors="null")) == [1, None]


@pytest.mark.parametrize("framing", ["varint", "fixed32-le", "grpc", "tfrecord", "base64", "json"])
def test_a_split_has_each_record_once(framing):
    messages = [Event()() if n % 7 in (3, 4) else each for n, each in enumerate(events(1, 200))]
    path = Path(save("big/a", messages, framing))
    path.write_bytes(path.read_bytes()[:-3])
    save("big/b.gz", messages[:50], framing)
    data = arrow.scan(Event(), "big", framing, meta=["number"], errors="null")
    parts = pickle.loads(pickle.dumps(data.split(500)))
    assert len(parts) > 4
    assert sum(part.size for part in parts) == data.size
    for found in (parts, [each for part in parts for each in part.split(100)]):
        assert pa.concat_tables(each.to_table() for each in found) == data.to_table()
    assert len(data.to_table()) == 249


def test_a_file_that_shrank_since_it_was_split():
    first, *_ = arrow.scan(Event(), save("a", [varint(1, 1)] * 100)).split(90)
    save("a", [varint(1, 1)] * 10)
    with pytest.raises(records.RecordError, match="shorter than it was"):
        first.to_table()


def test_small_records_come_in_batches_of_the_size_asked_for():
    Path("small").write_bytes(b"\x02\x08\x01" * 200_000)
    assert [len(each) for each in records.batches("small", size=300_000)] == [100_000] * 2


def test_progress():
    seen = []
    data = arrow.scan(Event(), "logs", progress=lambda *told: seen.append(told))
    data.to_table()
    assert (seen == sorted(seen), seen[-1], len(seen) > 2) == (True, (data.size,) * 2, True)


def test_a_stream_is_read_once():
    data = arrow.scan(Event(), io.BytesIO(b"\x02\x08\x01"))
    assert numbers(data) == [1]
    with pytest.raises(ValueError, match="has been read"):
        data.to_table()


def test_a_filter_keeps_a_bad_record_to_report_it():
    save("a", [*events(0, 4), b"\xff"])
    data = arrow.scan(Event(), "a", where="n > 1", meta=["number"], errors="null")
    assert data.to_table().select(["(number)", "n"]).to_pydict() == {
        "(number)": [3, 4, 5],
        "n": [2, 3, None],
    }


def test_mcap_files_bring_their_types():
    Path("runs").mkdir()
    for name, values in {"a": [OLD], "b": [VISIT], "c": [NEW, VISIT, OLD]}.items():
        Path(f"runs/{name}.mcap").write_bytes(from_mcap(values))
    data = arrow.scan(None, "runs", type_name="Sale", meta=["topic", "sequence"], unknown="drop")
    table = pa.concat_tables(each.to_table() for each in pickle.loads(pickle.dumps(data.split(1))))
    assert table == data.to_table()
    assert table.to_pydict() == {
        "(topic)": ["/all"] * 3,
        "(sequence)": [0, 0, 2],
        "cents": [5, 5_000_000_000, 5],
        "till": ["a", None, "a"],
        "note": [None, "b", None],
    }
    for use in (arrow.Dataset.to_table, arrow.Dataset.split):
        with pytest.raises(records.RecordError, match="no topic /al;"):
            use(arrow.scan(Event(), "runs", topics=["/al"]))


def test_a_feature_that_first_shows_in_a_late_shard():
    shards = (
        [{"n": (1, "int")}],
        [{"n": ([2, 3], "int"), 'a"b': (b"x", "byte")}, {"f": (0.5, "float")}],
    )
    Path("shards").mkdir()
    for number, examples in enumerate(shards):
        writer = TFRecordWriter(f"shards/{number}")
        for example in examples:
            writer.write(example)
        writer.close()
    data = arrow.scan(example_pb2.Example, "shards", features=True)
    assert data.to_table().to_pydict() == {
        'a"b': [None, [b"x"], None],
        "f": [None, None, [0.5]],
        "n": [[1], [2, 3], None],
    }
    Path("shards/2").write_bytes(b"cut off")
    options = {"features": True, "meta": ["number"], "errors": "null"}
    first, again = (arrow.scan(example_pb2.Example, "shards", **options) for _ in range(2))
    assert first.to_table() == pa.concat_tables(each.to_table() for each in again.split(1))
    Path("shards/2").unlink()
    picked = arrow.scan(example_pb2.Example, "shards", features=True, columns={"label": "f"})
    assert picked.to_table().to_pydict() == {"label": [None, None, [0.5]]}


def test_features_of_sequences_and_of_two_kinds():
    writer = TFRecordWriter("a")
    writer.write({"id": (1, "int"), "x": (1, "int")}, {"x": ([[1, 2], [3]], "int")})
    writer.write({"id": (b"b", "byte")}, {})
    writer.close()
    with open("a", "rb") as stream:
        table = arrow.scan(example_pb2.SequenceExample, stream, features=True).to_table()
    assert table.to_pydict() == {
        "id.bytes_list": [None, [b"b"]],
        "id.int64_list": [[1], None],
        "context.x": [[1], None],
        "feature_lists.x": [[[1, 2], [3]], None],
    }
    # As an Example, the lists are an unknown field.
    assert arrow.scan(example_pb2.Example, "a", features=True).schema.names[-1] == "(unknown)"


@pytest.mark.parametrize(
    "options", [{}, {"rows": "seen"}, {"columns": ["cause", "cause.cause.n", "seen[0].id", "n"]}]
)
def test_a_selected_column_is_as_it_was(options):
    message = Event()(n=1, cause={"n": 2, "cause": {"n": 3}}, seen=[{"id": 4}, {}])
    data = arrow.scan(
        Event(), save("x=1/a", [message.SerializeToString() + varint(9, 9)]), **options
    )
    whole = data.to_table()
    for names in [*zip(whole.column_names), whole.column_names[::-1]]:
        assert data.select(names).to_table() == whole.select(names)
    assert len(data.select([]).to_table()) == len(whole)


def test_duckdb_pandas_and_pyarrow_take_it_as_it_is():
    data = arrow.scan(Event(), "logs")
    query = "select kind, max(who.id), count(hour) from data group by kind order by kind"
    for _ in range(2):
        assert duckdb.sql(query).fetchall() == [("CART", 2**60 + 5, 2), ("VIEW", 2**60 + 4, 3)]
    assert pa.table(data) == data.to_table()
    assert list(pandas.DataFrame.from_arrow(data)["n"]) == list(data.to_pandas()["n"])


def test_polars_reads_only_what_a_query_needs(monkeypatch):
    data, built, build = arrow.scan(Event(), "logs"), [], _converting.build
    frame = data.to_polars()
    assert frame.collect().equals(polars.from_arrow(data.to_table()))
    assert frame.select(polars.len()).collect().item() == 6
    assert frame.head(4).filter(polars.col("n") > 1).collect()["n"].to_list() == [2, 3]

    def noting(descriptor, root, *more):
        built.append([child.name for child in root.children])
        return build(descriptor, root, *more)

    monkeypatch.setattr(_converting, "build", noting)
    Path(data.files[-1]).unlink()
    query = frame.filter((polars.col("hour") == 7) & (polars.col("kind") == "CART")).select("n")
    assert query.collect()["n"].to_list() == [1, 3]
    assert built[-1] == ["n", "kind"]
    assert frame.filter(polars.col("hour") == 8).collect().is_empty()


def test_a_folder_of_parquet_files():
    data = arrow.scan(Event(), "logs", meta=["file"], threads=2)
    assert arrow.write_folder(data, "out", size=1) == 6
    assert len(os.listdir("out")) > 2
    assert parquet.read_table("out")["n"].to_pylist() == list(range(6))
    table, name = arrow.read_file("out")
    payloads = arrow.encode(Event(), table)
    assert (name, list(map(Event().FromString, payloads.to_pylist()))) == ("Event", events(0, 6))
    with pytest.raises(FileExistsError):
        arrow.write_folder(data, "out")
    save("logs/z", [b"\xff"])
    with pytest.raises(records.RecordError):
        arrow.write_folder(arrow.scan(Event(), "logs"), "again", size=1)
    assert sorted(os.listdir()) == ["logs", "out"]


def save_mcap(name, topic):
    with open(name, "wb") as file, Writer(file) as writer:
        writer.write_message(topic, example_pb2.Int64List(value=[1]), 5, 5)


def test_each_topic_may_be_in_another_file():
    Path("runs").mkdir()
    for name in "ab":
        save_mcap(f"runs/{name}.mcap", f"/{name}")
    data = arrow.scan(None, "runs", topics=["/a", "/b"], meta=["topic"])
    assert data.to_table()["(topic)"].to_pylist() == ["/a", "/b"]
    assert [len(each.to_table()) for each in data.split(1)] == [1, 1]
    with pytest.raises(records.RecordError, match="/c"):
        arrow.scan(example_pb2.Int64List, "runs", topics=["/a", "/b", "/c"]).split(1)
    with pytest.raises(records.RecordError, match="has no Event"):
        arrow.write_folder(arrow.scan(Event(), "runs"), "out", size=1)


def test_a_part_may_have_only_values_of_other_types():
    client = SchemaRegistryClient.new_client({"url": "mock://"})
    for name, (id_, data) in {"a": VISIT, "b": OLD}.items():
        number = client.register_schema(name, Schema(SOURCES[id_], "PROTOBUF"))
        save(f"dump/{name}", [wire.encode_confluent_header(number, [0]) + data], "fixed32-be")
    Sale = dynproto.load({"a.proto": SOURCES[1]}).message_class("Sale")
    scan = partial(arrow.scan, Sale, "dump", "fixed32-be", registry=client)
    assert [len(each.to_table()) for each in scan(type_name="Sale").split(1)] == [0, 1]
    with pytest.raises(dynproto.SchemaError, match="no value is a Sail"):
        scan(type_name="Sail").split(1)


@pytest.mark.parametrize("name", ["a.tfrecord", "a.jsonl"])
def test_an_empty_shard_has_no_record(name):
    save(f"shards/{name}", events(0, 1))
    Path("shards/0").write_bytes(b"")
    for suffix in ("gz", "zst", "bz2", "xz"):
        save(f"shards/1.{suffix}", [])
    Path("event.proto").write_text(SOURCE)
    assert numbers(arrow.scan(Event(), "shards", None)) == [0]
    command = "decode", "shards", "-s", "event.proto", "-t", "Event"
    assert "who" in json.loads(call(*command, "--to", "json").text)
    assert "wrote 1 row" in call(*command, "-o", "out.parquet").remarks


def test_an_empty_file_among_single_messages_is_one():
    Path("feeds").mkdir()
    for n in range(2):
        Path(f"feeds/{n}").write_bytes(Event()(n=n).SerializeToString())
    assert numbers(arrow.scan(Event(), "feeds", None)) == [0, 1]


def test_json_lines_go_on_after_a_bad_first_line():
    Path("a.jsonl").write_text('{"who": {"name": "cut\n{"n": 2}\n')
    assert numbers(arrow.scan(Event(), "a.jsonl", None, errors="null")) == [None, 2]


def test_few_files_are_held_at_once(monkeypatch):
    readers, most, open_reader = weakref.WeakSet(), [], records.Reader

    def noting(*given, **options):
        readers.add(reader := open_reader(*given, **options))
        if len(most) % 10 == 0:
            gc.collect(1)
        most.append(len(readers))
        return reader

    monkeypatch.setattr(_runs, "_MOST_RUNS", 4)
    monkeypatch.setattr(records, "Reader", noting)
    names = [save(f"tiny/{n:02}", events(n, n + 1)) for n in range(60)]
    assert numbers(arrow.scan(Event(), names)) == list(range(60))
    assert max(most) < 30


def test_features_may_have_any_name():
    writer = TFRecordWriter("a")
    writer.write({name: (n, "int") for n, name in enumerate(["", "*", "^a$", "user"])})
    writer.close()
    scan = partial(arrow.scan, example_pb2.Example, "a", features=True)
    assert scan().to_polars().collect().rows() == [([0], [1], [2], [3])]
    with pytest.raises(ValueError, match="two columns are named 'user'"):
        scan(columns={"user": "^a$", "*": "*"}).to_table()
    with pytest.raises(KeyError, match=r"no record has a feature 'usr'.*'user'"):
        scan(columns=["usr"]).to_table()


def test_partitions_of_duckdb_come_back_as_fields():
    source = """
        syntax = "proto3";
        import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
        message Row {
          int32 n = 1; google.protobuf.Timestamp at = 2; google.protobuf.StringValue zip = 3;
        }
    """
    Row = dynproto.load({"row.proto": source}).message_class("Row")
    rows = [Row(n=1, at={"seconds": 9, "nanos": 1000}, zip={"value": "007"}), Row(n=2)]
    table = duckdb.from_arrow(arrow.scan(Row, save("rows", rows), portable=True))
    table.to_parquet("out", partition_by=["at", "zip"])
    payloads = arrow.encode(Row, arrow.read_file("out")[0]).to_pylist()
    assert list(map(Row.FromString, payloads)) == rows


def test_a_file_of_one_message_is_said_to_be_so():
    Path("feed").write_bytes(
        Event()(who={"id": 1}, seen=[{"name": "x" * 9}] * 40).SerializeToString()
    )
    with pytest.raises(records.RecordError, match="try framing='single'"):
        arrow.scan(Event(), "feed").to_table()


def test_a_column_that_is_no_field_is_skipped_on_request():
    table = arrow.decode(Event(), [varint(1, 4), None]).append_column("day", pa.array([1, 2]))
    assert arrow.encode(Event(), table, ignore_unknown=True).to_pylist() == [varint(1, 4), None]
    parquet.write_table(table[:1], "a.parquet")
    Path("event.proto").write_text(SOURCE)
    command = "encode", "a.parquet", "-s", "event.proto", "-t", "Event", "--delimited"
    assert "'day': Event has no such field" in call(*command).remarks
    assert call(*command, "--ignore-unknown").data == b"\x02" + varint(1, 4)


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_what_polars_pushes_down_changes_no_result(engine):
    data, column = arrow.scan(Event(), "logs", meta=["file", "number"]), polars.col
    whole = polars.from_arrow(data.to_table()).lazy()
    for query in (
        lambda frame: frame.filter(column("(file)").str.contains("b.tf")).select("(number)"),
        lambda frame: frame.filter(column("n") > 1).head(2),
        lambda frame: frame.head(4).filter(column("hour") == 7),
        lambda frame: frame.filter((column("hour") == 8) | (column("n") == 5)).select("who"),
        lambda frame: frame.filter(column("hour").is_null()).select(polars.len()),
        lambda frame: frame.with_row_index().filter(column("date") == "a/b").select("index"),
    ):
        assert (
            query(data.to_polars()).collect(engine=engine).rows() == query(whole).collect().rows()
        )
