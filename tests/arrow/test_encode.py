"""Tables that other programs made, against Google's library."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import dynproto
from dynproto import arrow, records
from tests.arrow import stored
from tests.json_format.schemas import classes
from tests.text_format.schemas import ours, theirs


def check(name, table, *messages):
    """Each message is given by the arguments of Google's constructor."""
    Ours, Theirs = (ours(name), theirs(name)) if name.startswith("t.") else classes(name)
    payloads = arrow.encode(Ours, table)
    assert payloads.type == pa.binary()
    assert payloads.to_pylist() == [Theirs(**each).SerializeToString() for each in messages]


ROWS = [
    {"i32": -1, "s64": -(2**63), "u64": 2**63 - 1, "y32": -2, "x32": 2**32 - 1, "f32": 0.1}
    | {"flag": True, "text": "é" * 700, "blob": b"\xff", "hue": "BLUE", "word": ""},
    {},
    {"child": {"ints": [1, -1], "floats": [0.5]}, "children": [{"i32": 0}, {"i32": 2}]},
    {"part": {"size": 1}, "row": [{"size": 0}], "flags": [True, False], "number": 0},
    {"texts": ["", "a"], "hues": ["RED", "GREEN"], "flag": False},
]


def test_plain_rows_in_slices_and_chunks():
    table = pa.Table.from_struct_array(pa.array(ROWS))
    check("t.Old", table, *ROWS)
    for start in range(len(ROWS) + 1):
        check("t.Old", table.slice(start, 2), *ROWS[start : start + 2])
    check("t.Old", pa.concat_tables([table.slice(3), table.slice(1, 2)]), *ROWS[3:], *ROWS[1:3])
    check("t.Old", table.to_batches()[0], *ROWS)
    check("t.Old", table.to_reader(), *ROWS)


def test_many_rows_span_batches_and_pieces():
    count = 70_000
    table = pa.table({"i32": range(count), "text": ["x" * 200] * count})
    payloads, New = arrow.encode(ours("t.New"), table), ours("t.New")
    assert len(payloads) == count
    for row in [*range(0, count, 997), count - 1]:
        assert payloads[row].as_py() == New(i32=row, text="x" * 200).SerializeToString()


ENTRY = pa.struct({"key": pa.string(), "value": pa.int64()})


@pytest.mark.parametrize(
    ("column", "array", "value"),
    [
        ("text", pa.array(["a" * 20], pa.string_view()), "a" * 20),
        ("text", pa.array(["a"], pa.large_string()).dictionary_encode(), "a"),
        ("blob", pa.array([b"ab"], pa.binary(2)), b"ab"),
        ("blob", pa.array([b"ab"], pa.binary_view()), b"ab"),
        ("i32", pa.array([-3], pa.int8()), -3),
        ("i32", pa.array([3.0]), 3),
        ("u64", pa.array([Decimal(2**64 - 1)]), 2**64 - 1),
        ("f64", pa.array([3]), 3.0),
        ("hue", pa.array([-2]), -2),
        ("hue", pa.array(["-2"]), -2),
        ("hue", pa.DictionaryArray.from_arrays([1], ["unused", "VERDANT"]), 1),
        ("ints", pa.array([[1, 2]], pa.large_list(pa.int16())), [1, 2]),
        ("ints", pa.array([[1, 2]], pa.list_(pa.int64(), 2)), [1, 2]),
        ("ints", pa.ListViewArray.from_arrays([1], [2], [0, 1, 2]), [1, 2]),
        ("ints", pa.array([[]]), []),
        ("ints", pa.array([None], pa.list_(pa.int64())), []),
        ("counts", pa.array([[("k", 0)]], pa.map_(pa.string(), pa.int32())), {"k": 0}),
        ("counts", pa.array([[("k", 1)]], pa.large_list(ENTRY)), {"k": 1}),
        ("child", pa.array([b"\x08\x01"]), {"i32": 1}),
        ("child", pa.array([None]), None),
    ],
)
def test_other_types_that_hold_the_value(column, array, value):
    check("t.Old", {column: array}, {column: value})


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_times_before_and_after_zero(unit):
    moments = [
        datetime(1969, 12, 31, 23, 59, 58, 250_000, UTC),
        None,
        datetime(2031, 3, 4, tzinfo=UTC),
    ]
    spans = [timedelta(seconds=-1.5), timedelta(0), None]
    table = {
        "time": pa.array(moments, pa.timestamp(unit)),
        "span": pa.array(spans, pa.duration(unit)),
    }
    wanted = [{"time": time, "span": span} for time, span in zip(moments, spans, strict=True)]
    check("j.Known", table, *wanted)


def test_int96_times_keep_their_range_and_precision(tmp_path):
    far = [datetime(9999, 12, 31, 23, 59, 59, 999_999, UTC), datetime(1, 1, 1, tzinfo=UTC)]
    table = {
        "time": pa.array([1_700_000_000_123_456_789, -1, None], pa.timestamp("ns")),
        "times": pa.array([far, None, []], pa.list_(pa.timestamp("us"))),
    }
    pq.write_table(
        pa.table(table), tmp_path / "t", use_deprecated_int96_timestamps=True, store_schema=False
    )
    first = {"time": {"seconds": 1_700_000_000, "nanos": 123_456_789}, "times": far}
    second = {"time": {"seconds": -1, "nanos": 999_999_999}}
    check("j.Known", arrow.read_file(tmp_path / "t")[0], first, second, {})


def test_an_int96_time_before_1970_as_pyarrow_18_wrote_it():
    table, _ = arrow.read_file(stored.FOLDER / "int96_of_pyarrow_18.parquet")
    check("j.Known", table, {"time": datetime(1960, 1, 1, 5, 0, 0, 7, UTC)})


def test_well_known_types():
    table = {
        "time": [date(1970, 1, 2), None],
        "span": pa.array([(0, -1, -5), None], pa.month_day_nano_interval()),
        "int32": [0, None],
        "data": [b"a", None],
        "flag": [False, None],
        "empty": [True, False],
        "value": ["null", None],
        "values": [["1"], []],
    }
    first = {"time": {"seconds": 86_400}, "span": {"seconds": -86_400, "nanos": -5}, "empty": {}}
    first |= {"int32": {}, "data": {"value": b"a"}, "flag": {}, "value": {"null_value": 0}}
    check("j.Known", table, first | {"values": [{"number_value": 1}]}, {})


def test_extensions_unknown_fields_and_bad_records():
    table = {"(unknown)": [b"\xe8\x03\x01", None], "(t.extra)": [7, None], "(error)": [None, "bad"]}
    assert arrow.encode(ours("t.Old"), table).to_pylist() == [b"\xa8\x06\x07\xe8\x03\x01", None]


@pytest.mark.parametrize(
    ("table", "column", "row", "reason"),
    [
        ({"txet": ["a"]}, "txet", None, "t.Old has no such field; did you mean 'text'"),
        ({"child": [{"i32": "1"}]}, "child.i32", None, "expected numbers, got 'string'"),
        ({"ints": [1]}, "ints", None, "expected a list or a map"),
        ({"by_id": [[]], "byId": [[]]}, "byId", None, "another column gives the same field"),
        ({"i32": [1, 2, 2**31, 2**32]}, "i32", 2, "not in range"),
        ({"f32": [float("inf"), 3.4028235e38, 1e300]}, "f32", 2, "out of range for a float"),
        ({"floats": [[1.0], [-1e39]]}, "floats", 1, "out of range for a float"),
        ({"u32": [1.0, 1.5]}, "u32", 1, "truncated"),
        ({"children": [[], [{"u32": 1}, {"u32": -1}], []]}, "children.u32", 1, "not in range"),
        ({"ints": [[1], [None]]}, "ints", 1, "cannot hold null"),
        ({"hue": ["RED", "REDD"]}, "hue", 1, "no value 'REDD'; did you mean 'RED'"),
        ({"hue": [0, 9]}, "hue", 1, "t.Hue has no value 9"),
        ({"number": [1, 1], "word": [None, ""]}, "word", 1, "number is set too"),
        ({"child": [b"", b"\x08"]}, "child.i32", 1, "serialized bytes in it are not valid"),
    ],
)
def test_refusals_name_the_place(table, column, row, reason):
    with pytest.raises(arrow.ColumnError) as caught:
        arrow.encode(ours("t.Old"), table)
    assert (caught.value.column, caught.value.row) == (column, row)
    assert reason in str(caught.value)


def test_a_string_that_must_be_utf8():
    with pytest.raises(arrow.ColumnError, match=r"^row 1, column 'text': .*UTF8"):
        arrow.encode(ours("t.New"), {"text": [b"a", b"\xff"]})


def test_a_class_of_googles():
    assert arrow.encode(theirs("t.New"), {"i32": [1, 0]}).to_pylist() == [b"\x08\x01", b""]


def of_source(source):
    return dynproto.load({"m.proto": source}).message_class("M")


@pytest.mark.parametrize("label", ["", "optional"])
def test_a_null_payload_stays_null(label):
    M = of_source(f'syntax = "proto3"; message M {{ {label} int32 n = 1; M next = 2; }}')
    payloads = [b"", None, b"\x08\x01"]
    assert arrow.encode(M, arrow.decode(M, payloads)).to_pylist() == payloads
    assert arrow.encode(M, {"n": [None, 1]}).to_pylist() == [b"", b"\x08\x01"]


def test_columns_that_are_named_by_their_paths(tmp_path):
    M = of_source("""syntax = "proto3"; message In { int32 n = 1; string s = 2; In in = 3; }
        message M { In top = 1; repeated In all = 2; }""")
    messages = [M(top={"n": 1, "in": {"s": "a"}}, all=[{"n": 2}, {"s": "b"}]), M()]
    payloads = [each.SerializeToString() for each in messages]
    table = arrow.decode(M, payloads, ["top.n", "$.top.in.s", "all[*].n", "all.s"])
    records.write(tmp_path / "out", arrow.encode(M, table))
    assert list(records.read(M, tmp_path / "out")) == messages
    with pytest.raises(arrow.ColumnError, match=r"row 1.*all\.s.*another length"):
        arrow.encode(M, {"all.n": [[1], [2]], "all.s": [["a"], []]})


@pytest.mark.parametrize("options", [{}, {"portable": True}, {"time_unit": "ms"}])
def test_a_duration_through_duckdbs_parquet(tmp_path, options):
    M = of_source("""syntax = "proto3"; import "google/protobuf/duration.proto";
        message M { string kind = 1; bool is_new = 2;
                    repeated google.protobuf.Duration took = 3; }""")
    message = M(kind="7", is_new=True, took=[{"seconds": 90_000, "nanos": 5_000_000}])
    records.write(tmp_path / "in", [message])
    data = arrow.scan(M, tmp_path / "in", **options)
    arrow.write_file(data, tmp_path / "ours")
    for number, source in enumerate([f"read_parquet('{tmp_path}/ours')", "data"]):
        folder = tmp_path / str(number)
        duckdb.sql(
            f"copy (from {source}) to '{folder}' (format parquet, partition_by (kind, is_new))"
        )
        table, _ = arrow.read_file(folder)
        payloads = arrow.encode(M, table, time_unit=options.get("time_unit", "ns"))
        assert payloads.to_pylist() == [message.SerializeToString()]
