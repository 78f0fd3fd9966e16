import io
from datetime import UTC, datetime, timedelta
from functools import cache
from random import Random

import pyarrow as pa
import pytest
from google.protobuf import descriptor_pb2
from hypothesis import settings

import dynproto
from dynproto import arrow, records
from dynproto.arrow import _runs, _tabulating
from dynproto.wire import read_records
from tests.arrow.twins import decoded_alike
from tests.differential.damage import damage
from tests.printing import samples
from tests.support.wire import delimited, varint

SOURCE = """
    syntax = "proto3";
    import "google/protobuf/duration.proto";
    import "google/protobuf/empty.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    enum Level { LOW = 0; HIGH = 5; }
    message Step { string name = 1; repeated sint32 marks = 2; }
    message Stage { string host = 1; repeated Step steps = 2; }
    message Job {
      int64 id = 1; optional float load = 2; Level level = 3; bool done = 4;
      repeated Stage stages = 5; map<string, Step> named = 6; Job parent = 7;
      google.protobuf.Timestamp at = 8; google.protobuf.Duration took = 9;
      google.protobuf.StringValue note = 10; google.protobuf.Value extra = 11;
      google.protobuf.Empty flag = 12; Stage last = 13;
    }
"""
STAGES = [{"host": "a", "steps": [{"name": "x"}, {"name": "y"}]}, {"host": "b"}]


@cache
def Job():
    return dynproto.load({"job.proto": SOURCE}).message_class("Job")


def job(**values):
    return Job()(**values).SerializeToString()


def rows_of(payloads, **options):
    return decoded_alike(Job(), payloads, **options).to_pylist()


def test_the_mapping():
    at, took = datetime(2031, 3, 4, 5, 6, 7, 8, UTC), timedelta(seconds=-1.5)
    plain = {"id": -1, "load": 0.5, "level": "HIGH", "done": True, "at": at, "took": took}
    others = {"named": {"k": {"marks": [-1]}}, "parent": {"id": 2}, "note": {}, "flag": {}}
    full, empty = rows_of([job(**plain, **others, extra={"bool_value": True}), b""], time_unit="us")
    assert full == plain | {
        "stages": [],
        "named": [("k", {"name": "", "marks": [-1]})],
        "parent": varint(1, 2),
        "note": "",
        "extra": "true",
        "flag": True,
        "last": None,
        "(unknown)": None,
    }
    zeros = {"id": 0, "level": "LOW", "done": False, "stages": [], "named": []}
    assert empty == dict.fromkeys(full) | zeros


@pytest.mark.filterwarnings("ignore:times lose")
@pytest.mark.parametrize("name", samples.TYPES)
@pytest.mark.parametrize(
    "options", [{"unknown": "drop"}, {"unknown": "keep", "enums": "numbers", "time_unit": "ms"}]
)
def test_the_twins_agree_on_any_encoding(name, options):
    payloads = [*samples.encodings(name, settings().max_examples), b"\xff", None]
    cls = samples.pool().message_class(name)
    decoded_alike(cls, payloads, errors="null", **options)
    # After an unusual record the short way is not tried for a while, so these come in small chunks.
    random, fields = Random(0), [field.name for field in cls.DESCRIPTOR.fields]
    parts = [data[each.start : each.end] for data in payloads[:-2] for each in read_records(data)]
    chunks = [
        [*random.choices(parts, k=6), damage(part, random) + part]
        for part in random.choices(parts, k=6)
    ]
    for columns in (None, fields[::3] or None):
        column = pa.chunked_array(chunks, pa.binary())
        decoded_alike(cls, column, columns=columns, errors="null", **options)


def test_an_undeclared_enum_value_in_a_later_batch(monkeypatch):
    monkeypatch.setattr(_runs, "BATCH_BYTES", 1)
    payloads = [job(level=level) for level in (9, -2, 9, 5)]

    def reader():
        found = (records.Record(each, 1, 0) for each in payloads)
        return arrow.read(Job(), records.Batch.gather(found, 1), columns=["level"])

    grown = [batch["level"].dictionary.to_pylist() for batch in reader()]
    assert (grown[0], grown[-1]) == (["LOW", "HIGH", "9"], ["LOW", "HIGH", "9", "-2"])
    assert pa.table(reader())["level"].to_pylist() == ["9", "-2", "9", "HIGH"]
    for table in (arrow.decode(Job(), payloads, ["level"]), reader().read_all()):
        counts = table.group_by("level").aggregate([([], "count_all")]).to_pydict()
        assert dict(zip(*counts.values(), strict=True)) == {"9": 2, "-2": 1, "HIGH": 1}
    assert rows_of([job(level=9)], columns=["level"], enums="numbers") == [{"level": 9}]


def test_columns():
    payloads = [job(id=1, stages=STAGES, parent={"parent": {"id": 3}}, last={"host": "h"}), b""]
    paths = ["last.host", "stages[*].steps.name", "parent.parent.id", "id"]
    table = decoded_alike(Job(), payloads, columns=paths)
    assert [column.to_pylist() for column in table.columns] == [
        ["h", None],
        [[["x", "y"], []], []],
        [3, None],
        [1, 0],
    ]
    both = rows_of(payloads, columns=["stages", "stages.steps.name"])
    assert both[0]["stages"] == rows_of(payloads)[0]["stages"]


def test_rows_with_their_ancestors():
    payloads = [job(id=1, stages=STAGES), b"", b"\xff", job(id=4, stages=STAGES[::-1], note={})]
    options = {"rows": "stages[*].steps[*]", "errors": "null"}
    found = rows_of(payloads, columns=["name", "stages.host", "id"], **options)
    assert [(*list(row.values())[:3], bool(row["(error)"])) for row in found] == [
        ("x", "a", 1, False),
        ("y", "a", 1, False),
        (None, None, None, True),
        ("x", "a", 4, False),
        ("y", "a", 4, False),
    ]
    assert rows_of(payloads[:2], rows="stages.steps")[1] == {
        "name": "y",
        "marks": [],
        "(unknown)": None,
    }


def test_a_dollar_starts_at_the_record():
    Tree = dynproto.load(
        {"t.proto": 'syntax = "proto3"; message T { int32 id = 1; repeated T items = 2; }'}
    ).message_class("T")
    payloads = [Tree(id=1, items=[{"id": 2}]).SerializeToString()]
    table = arrow.decode(Tree, payloads, rows="items", columns=["$.id", "id"])
    assert table.to_pylist() == [{"$.id": 1, "id": 2}]


def test_a_coarse_unit_warns_of_what_it_cuts_off():
    with pytest.warns(UserWarning, match="digits below time_unit='us'"):
        table = arrow.decode(Job(), [job(took={"nanos": -1999})], ["took"], time_unit="us")
    assert table["took"].to_pylist() == [timedelta(microseconds=-1)]


def test_unrolling():
    (row,) = rows_of([job(parent={"id": 2, "parent": {"id": 3}})], unroll=1)
    assert (row["parent"]["id"], row["parent"]["parent"]) == (2, varint(1, 3))


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (b"\x08", "record 2"),
        (delimited(8, varint(1, 10**10)), "time_unit"),
        (delimited(11, b"\x11" + b"\xff" * 8), "cannot hold nan"),
        (delimited(11, b""), "has no kind"),
    ],
)
def test_a_bad_record(bad, complaint):
    payloads = [job(id=1), job(id=2, stages=STAGES) + bad, job(id=3, stages=STAGES)]
    with pytest.raises(records.RecordError, match=complaint) as caught:
        arrow.decode(Job(), payloads)
    assert caught.value.number == 2
    found = rows_of(payloads, errors="null")
    assert [row["id"] for row in found] == [1, None, 3]
    assert found[1] == dict.fromkeys(found[1]) | {"(error)": str(caught.value)}


def test_a_bad_record_loses_its_rows():
    payloads = [job(stages=STAGES, at={"nanos": -1}), job(stages=STAGES[1:])]
    found = rows_of(payloads, rows="stages", columns=["host", "at"], errors="null")
    assert [row["host"] for row in found] == [None, "b"]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_stream_keeps_its_order_in_bounded_batches(threads, monkeypatch):
    monkeypatch.setattr(_tabulating, "BATCH_CELLS", 400)
    stream = io.BytesIO()
    records.write(stream, (Job()(id=number) for number in range(1000)))
    reader = arrow.read(
        Job(), io.BytesIO(stream.getvalue() + b"\x09a"), "varint", ["id"], None, threads
    )
    found = []
    with pytest.raises(records.RecordError, match="1001"):
        found.extend(batch["id"].to_pylist() for batch in reader)
    assert (max(map(len, found)), [n for each in found for n in each]) == (100, list(range(1000)))


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary_view()])
def test_any_binary_column(kind, monkeypatch):
    monkeypatch.setattr(_runs, "BATCH_BYTES", 5)
    column = pa.array([None if n % 4 == 0 else job(id=n) for n in range(12)], kind)[3:]
    assert arrow.decode(Job(), column)["id"].to_pylist() == [
        n if n % 4 else None for n in range(3, 12)
    ]
    assert arrow.decode(Job(), column[:0]).schema == arrow.schema(Job())


def test_a_class_of_googles_library():
    file = descriptor_pb2.FileDescriptorProto(message_type=[{"name": "A"}, {"name": "B"}])
    table = arrow.decode(type(file), [file.SerializeToString()], ["name"], "message_type")
    assert table.to_pydict() == {"name": ["A", "B"]}


@pytest.mark.parametrize(
    ("options", "error", "complaint"),
    [
        ({"columns": ["levle"]}, KeyError, "did you mean 'level'"),
        ({"columns": "id"}, TypeError, "list of paths"),
        ({"columns": ["last.*"]}, ValueError, "one type"),
        ({"columns": ["named.key"]}, KeyError, "Step has no field 'key'"),
        ({"columns": {"*": "*", "id": "done"}}, ValueError, "two columns are named 'id'"),
        ({"rows": "stages[0].steps"}, ValueError, "names"),
        ({"rows": "last"}, ValueError, "repeated message"),
        ({"enums": "words"}, ValueError, "'names', 'strings', 'numbers'"),
    ],
)
def test_wrong_options(options, error, complaint):
    with pytest.raises(error, match=complaint):
        arrow.schema(Job(), **options)
