import json
import os
import sys
import threading
from datetime import timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from pyspark.errors import PythonException
from pyspark.sql import SparkSession

from dynproto import arrow, records, wire
from tests.cli.running import call
from tests.datasets.events import SOURCE, Event, event, save, two_large_files


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        yield session


def encoded(folder):
    with open("event.proto", "w") as schema:
        schema.write(SOURCE)
    done = call("encode", folder, "-s", "event.proto", "-t", "Event", "--delimited", "-o", "back")
    assert done.status == 0, done
    return sorted(records.read(Event, "back"), key=lambda each: each.n)


def test_each_record_is_read_once_and_comes_back(spark, logs, tmp_path):
    frame = arrow.scan(Event, "logs", meta=["file"]).to_spark(spark, size=100_000)
    assert frame.rdd.getNumPartitions() > 2
    rows = frame.collect()
    assert [row.n for row in rows] == list(range(3000))
    assert (rows[1].hash, rows[1].took, rows[1].day) == (Decimal(2**64 - 2), timedelta(0, 1), 1)
    frame.write.partitionBy("kind", "day").parquet(str(tmp_path / "out"))
    assert encoded("out") == logs


def test_the_workers_find_where_to_cut_large_files(spark, logs):
    frame = arrow.scan(Event, two_large_files(), columns=["n"]).to_spark(spark, size=40_000)
    assert frame.rdd.getNumPartitions() > 2
    assert [row.n for row in frame.collect()] == list(range(2000))


def test_it_reads_our_parquet_and_we_read_its(spark, logs, tmp_path):
    arrow.write_folder(arrow.scan(Event, "logs", portable=True, partitions=False), "ours")
    spark.read.parquet(str(tmp_path / "ours")).write.parquet(str(tmp_path / "theirs"))
    assert encoded("theirs") == logs


def test_a_column_may_be_named_by_its_path(spark, logs):
    frame = arrow.scan(Event, "logs/day=1", columns=["cause.n", "items[0].count"]).to_spark(spark)
    assert frame.take(2)[1].asDict() == {"cause.n": 1, "items[0].count": 2**32 - 1, "day": 1}


def test_what_it_cannot_hold_is_refused(spark, logs):
    save("fine", [Event(at={"nanos": 1})])
    with pytest.raises(PythonException, match=r"fine: record 1: .*below a microsecond"):
        arrow.scan(Event, "fine").to_spark(spark).collect()


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"schema": SOURCE, "schemaType": "PROTOBUF"}).encode())

    def log_message(self, *_):
        pass


def test_a_function_on_kafkas_values(spark):
    header = wire.encode_confluent_header(1, [0])
    values = [header + event(1).SerializeToString(), None, header + b"\xff"]
    frame = spark.createDataFrame(list(zip(values)), "value binary")
    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        client = SchemaRegistryClient({"url": f"http://127.0.0.1:{server.server_port}"})
        decoder = arrow.Decoder(Event, errors="null", registry=client)
        good, null, bad = (row[0] for row in frame.select(decoder.spark("value")).collect())
        server.shutdown()
    assert (good.user, good.kind, good.by_hash[2**63]["count"]) == (2**60 + 1, "CART", 2**32 - 1)
    assert (null, bad.n, "not a valid Event" in bad["(error)"]) == (None, None, True)
