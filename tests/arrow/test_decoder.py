"""`Decoder`: a function on a binary column."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import duckdb
import polars
import pyarrow as pa
import pytest
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

import dynproto
from dynproto import arrow, records, wire
from tests.arrow.test_decoding import STAGES, Job, job
from tests.cli.test_own_types import SOURCES
from tests.support.wire import delimited, varint

PAYLOADS = [job(id=1, level=5, stages=STAGES, named={"k": {}}), None, b"\xff", job(id=4, level=9)]


def test_it_gives_the_table_of_decode_anywhere():
    decoder = arrow.Decoder(Job(), errors="null")
    expected = arrow.decode(Job(), PAYLOADS, errors="null")
    assert pickle.loads(pickle.dumps(decoder))(PAYLOADS) == expected
    assert decoder(pa.array(PAYLOADS).dictionary_encode()) == expected
    with ThreadPoolExecutor(4) as pool:
        assert all(table == expected for table in pool.map(decoder, [PAYLOADS] * 20))


def test_polars():
    frame = polars.LazyFrame({"value": PAYLOADS})
    found = frame.select(arrow.Decoder(Job(), errors="null").polars("value")).collect()["value"]
    assert found.is_null().to_list() == [False, True, False, False]
    assert found.struct.field("level").to_list() == ["HIGH", None, None, "9"]
    assert found.struct.field("(error)").is_not_null().to_list() == [False, False, True, False]
    hosts = arrow.Decoder(Job(), rows="stages", columns=["host"]).polars("value")
    found = frame.filter(polars.col("value").ne_missing(b"\xff")).select(hosts).collect()["value"]
    assert found.to_list() == [[{"host": "a"}, {"host": "b"}], None, []]


def test_duckdb():
    connection, values = duckdb.connect(), pa.table({"value": PAYLOADS * 1000})
    connection.register("dump", values)
    arrow.Decoder(Job(), errors="null").register(connection, "job")
    query = """select j is null, j.level, j.stages[2].host, j."(error)" is null
        from (select job(value) j from dump)"""
    assert connection.sql(query).fetchall() == 1000 * [
        (False, "HIGH", "b", True),
        (True, None, None, True),
        (False, None, None, False),
        (False, "9", None, True),
    ]
    arrow.Decoder(Job()).register(connection, "strict")
    with pytest.raises(duckdb.Error, match="below a microsecond"):
        connection.execute("select strict(?)", [job(took={"nanos": 1001})]).fetchall()
    with pytest.raises(duckdb.Error, match="not a valid Job"):
        connection.sql("select strict(value) from dump").fetchall()


def test_values_of_many_versions():
    client = SchemaRegistryClient.new_client({"url": "mock://"})
    behind = SOURCES[2].replace("message Sale", "message First {} message Sale")
    sources = {"old": SOURCES[1], "new": SOURCES[2], "other": SOURCES[3], "second": behind}
    ids = {
        name: client.register_schema(name, Schema(it, "PROTOBUF")) for name, it in sources.items()
    }

    def value(name, data, index=0):
        return wire.encode_confluent_header(ids.get(name, 99), [index]) + data

    values = [
        value("old", varint(1, 5) + delimited(2, "a")),
        value("new", varint(1, 5_000_000_000)),
        value("second", varint(1, 6), 1),
        None,
        value("old", b""),
        value("old", b"")[:5],
        b"\0",
        value("other", b""),
        value("absent", b""),
        value("old", b"\xff"),
    ]
    for version, wide in ((2, 5_000_000_000), (1, None)):
        Sale = dynproto.load({"a.proto": SOURCES[version]}).message_class("Sale")
        decoder = arrow.Decoder(Sale, registry=client, errors="null")
        for _ in range(2):
            table = decoder(values)
            assert table["cents"].to_pylist() == [5, wide, 6, None, 0] + [None] * 5
            assert table["(error)"].is_valid().to_pylist() == [0, not wide, 0, 0, 0] + [1] * 5
    with pytest.raises(records.RecordError, match=r"record 2: .*Sale\.cents otherwise"):
        arrow.Decoder(Sale, registry=client)(values)


def test_a_missing_schema_is_not_asked_for_with_each_value(monkeypatch):
    client, asked = SchemaRegistryClient.new_client({"url": "mock://"}), []
    get_schema = type(client).get_schema

    def noting(self, *given, **options):
        asked.append(given[0])
        return get_schema(self, *given, **options)

    monkeypatch.setattr(type(client), "get_schema", noting)
    values = [wire.encode_confluent_header(99, [0])] * 50
    errors = arrow.Decoder(Job(), registry=client, errors="null")(values)["(error)"].to_pylist()
    assert all("has no schema 99" in each for each in errors)
    assert asked == [99]
