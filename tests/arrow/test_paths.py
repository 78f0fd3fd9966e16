"""A column is any path that `select` takes."""

from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from random import Random

import pyarrow as pa
import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

import dynproto
from dynproto import arrow, records, tools
from tests.arrow.twins import decoded_alike

SOURCE = """
    syntax = "proto3";
    package shop;
    import "google/protobuf/any.proto";
    import "google/protobuf/timestamp.proto";
    enum Lid { NONE = 0; CORK = 1; }
    message Jar { string label = 1; repeated int32 sizes = 2; Lid lid = 3; }
    message Shelf {
      uint64 id = 1; repeated Jar jars = 2; map<string, Jar> named = 3; map<int64, Lid> lids = 4;
      google.protobuf.Any extra = 5; google.protobuf.Timestamp at = 6; uint32 width = 7;
    }
"""
FIG, YAM = {"label": "fig", "sizes": [1, 2], "lid": "CORK"}, {"label": "yam", "sizes": []}


@cache
def Shelf():
    return dynproto.load({"shop.proto": SOURCE}).message_class("shop.Shelf")


def shelves():
    full = Shelf()(id=7, jars=[FIG, YAM], named={"a": FIG, "b": YAM}, lids={-4: 1, 3: 0})
    full.extra.Pack(full.jars[0])
    return [full, Shelf()(), Shelf()(jars=[YAM], named={"b": FIG})]


def column(path, **options):
    payloads = [each.SerializeToString() for each in shelves()]
    return decoded_alike(Shelf(), payloads, columns={"it": path}, **options)["it"].to_pylist()


@pytest.mark.parametrize(
    ("path", "cells"),
    [
        ('named["b"].label', ["yam", None, "fig"]),
        ('named["a"].sizes', [[1, 2], None, None]),
        ('named["c"]', [None] * 3),
        ("lids[3]", ["NONE", None, None]),
        ("lids[-4]", ["CORK", None, None]),
        ("jars[0]", [FIG, None, YAM | {"lid": "NONE"}]),
        ("jars[-1].lid", ["NONE", None, "NONE"]),
        ("jars[0].sizes", [[1, 2], None, []]),
        ("jars[0].sizes[1]", [2, None, None]),
        ('value(jars[?label == "fig"].lid)', ["CORK", None, None]),
        ("extra.(shop.Jar).label", ["fig", None, None]),
        ("extra.(shop.Jar)", [FIG, None, None]),
        ("extra.sizes", [[1, 2], [], []]),
        ('jars[?lid == "CORK"].sizes', [[[1, 2]], [], []]),
    ],
)
def test_one_place(path, cells):
    assert column(path) == cells


@pytest.mark.parametrize(
    "path", ["..label", "named[*].label", "jars[::-1].label", 'named[?label == "fig"].sizes[*]']
)
def test_several_places_are_a_list(path):
    expected = [sorted(tools.select(each, path)) for each in shelves()]
    assert list(map(sorted, column(path))) == expected


def test_a_value_that_is_not_alone_makes_a_bad_record():
    with pytest.raises(records.RecordError, match=r"record 1: .* has 2 values"):
        column("value(jars.label)")
    assert column("value(jars.label)", errors="null") == [None, None, "yam"]


def test_every_column_beside_a_parents():
    payloads = [b"\xff", *(each.SerializeToString() for each in shelves())]
    columns = {"shelf": "$.id", "*": "*", "first": "sizes[0]", "b": '$.named["b"].label'}
    table = decoded_alike(Shelf(), payloads, rows="jars", columns=columns, errors="null")
    assert table.drop_columns(["(unknown)", "(error)", "sizes", "lid"]).to_pydict() == {
        "shelf": [None, 7, 7, 0],
        "label": [None, "fig", "yam", "yam"],
        "first": [None, 1, None, None],
        "b": [None, "yam", "yam", "fig"],
    }


def test_a_time_beside_its_seconds():
    payloads = [Shelf()(at={"seconds": 60}).SerializeToString()]
    (row,) = arrow.decode(Shelf(), payloads, ["*", "at.seconds"], time_unit="us").to_pylist()
    assert (row["at"], row["at.seconds"]) == (datetime(1970, 1, 1, 0, 1, tzinfo=UTC), 60)


def test_attributes_of_opentelemetry_by_name():
    def attribute(key, value):
        return {"key": key, "value": {"string_value": value}}

    def service(name, *spans):
        resource = {"attributes": [attribute("host", "h"), attribute("service.name", name)]}
        return {"resource": resource, "scope_spans": [{"spans": [each]} for each in spans]}

    get = {"name": "list", "attributes": [attribute("http.method", "GET")]}
    traces = TracesData(resource_spans=[service("idle"), service("till", {"name": "add"}, get)])
    columns = {
        "app": 'value(resource_spans.resource.attributes[?key == "service.name"]..string_value)',
        "name": "name",
        "method": 'attributes[?key == "http.method"].value.string_value',
    }
    rows = "resource_spans.scope_spans.spans"
    table = arrow.decode(TracesData, [traces.SerializeToString()] * 2, columns, rows)
    assert [tuple(row.values()) for row in table.to_pylist()] == [
        ("till", "add", []),
        ("till", "list", ["GET"]),
    ] * 2


def test_portable_types():
    late = {"seconds": 253_402_300_799, "nanos": 1000}
    shelf = Shelf()(id=2**64 - 1, width=2**32 - 1, lids={1: 9}, at=late).SerializeToString()
    table = decoded_alike(Shelf(), [shelf], portable=True)

    assert table.select(["id", "width", "lids", "at"]).schema.types == [
        pa.decimal128(20, 0),
        pa.int64(),
        pa.map_(pa.int64(), pa.string()),
        pa.timestamp("us", "UTC"),
    ]
    assert table["id"].to_pylist() == [Decimal(2**64 - 1)]
    assert arrow.encode(Shelf(), table).to_pylist() == [shelf]


def test_portable_types_refuse_nanoseconds():
    payloads = [Shelf()(at={"nanos": nanos}).SerializeToString() for nanos in (0, 1000, 1, 0, 7)]
    with pytest.raises(records.RecordError, match=r"record 3: .*below a microsecond"):
        arrow.decode(Shelf(), payloads, portable=True)
    errors = arrow.decode(Shelf(), payloads, portable=True, errors="null")["(error)"]
    assert errors.is_valid().to_pylist() == [False, False, True, False, True]
    with pytest.warns(UserWarning, match="lose the digits"):
        arrow.decode(Shelf(), payloads, portable=True, time_unit="us")


@pytest.mark.parametrize("rows", [None, "all"])
@pytest.mark.parametrize("rest", ["", ".n", ".in", ".in.n"])
@pytest.mark.parametrize("start", ["pairs", "one.pairs", "$.pairs"])
def test_a_look_up_in_the_arrays_finds_what_a_search_does(start, rest, rows):
    source = """syntax = "proto2";
        message Pair { optional string key = 1 [default = "a"]; optional int32 n = 2;
                       optional In in = 3; }
        message In { optional int32 n = 1; }
        message M { repeated Pair pairs = 1; optional M one = 2; repeated M all = 3; }"""
    M, random = dynproto.load({"m.proto": source}).message_class("M"), Random(0)

    def some(**values):
        return {name: value for name, value in values.items() if random.random() < 0.7}

    def message(depth):
        pairs = [some(key=random.choice("abc"), n=n, **{"in": some(n=n)}) for n in range(2)]
        below = {"one": message(0), "all": [message(depth - 1)] * 2} if depth else {}
        return some(pairs=pairs, **below)

    payloads = [b"\xff", *(M(**message(2)).SerializeToString() for _ in range(30))]
    for form in ("{}", "value({})"):
        quick, slow = (
            arrow.decode(M, payloads, {"it": form.format(path)}, rows, errors="null")
            for path in (f'{start}[?key == "a"]{rest}', f"{start}[?key == 'a']{rest}")
        )
        assert quick["it"] == slow["it"]
        assert quick["(error)"].is_null() == slow["(error)"].is_null()
        assert any(quick["it"].to_pylist())
