import io
import json
import os
import pickle
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import boto3
import pyarrow as pa
import pytest
from moto.server import ThreadedMotoServer
from pyarrow import parquet

from dynproto import arrow, records
from tests.datasets.events import SOURCE, Event

KEY, SECRET, REGION = "dummy-key", "dummy-secret", "us-east-1"


@pytest.fixture
def store(logs, monkeypatch):
    """Yields a client, and the options that lead s3fs to the same mock."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    client = boto3.client(
        "s3", REGION, endpoint_url=url, aws_access_key_id=KEY, aws_secret_access_key=SECRET
    )
    client.create_bucket(Bucket="logs")
    for path in Path("logs").glob("*/*"):
        client.put_object(Bucket="logs", Key=str(path.relative_to("logs")), Body=path.read_bytes())
    for marker in ("_SUCCESS", "day=1/", "day=1_$folder$", "_temporary/0"):
        client.put_object(Bucket="logs", Key=marker, Body=b"" if "day" in marker else b"\xff")
    options = {"key": KEY, "secret": SECRET, "endpoint_url": url}
    yield client, options | {"client_kwargs": {"region_name": REGION}}
    for each in client.list_objects_v2(Bucket="logs")["Contents"]:
        client.delete_object(Bucket="logs", Key=each["Key"])
    server.stop()


def test_a_bucket(store):
    client, options = store
    expected = arrow.scan(Event, "logs").to_table()
    for url in ("s3://logs", "s3://logs/", "s3://logs/day=*/*", "s3://logs/**"):
        data = arrow.scan(Event, url, storage_options=options)
        assert data.files == [f"s3://{name}" for name in arrow.scan(Event, "logs").files]
        assert data.to_table() == expected
    parts = pickle.loads(pickle.dumps(data.split(50_000)))
    assert len(parts) > 4
    assert pa.concat_tables(each.to_table() for each in parts).to_pylist() == expected.to_pylist()
    client.put_object(Bucket="logs", Key="day=2/late", Body=b"\x02\x08\x01\x05")
    with pytest.raises(records.RecordError, match=r"^s3://logs/day=2/late: record 2: truncated"):
        arrow.scan(Event, "s3://logs", storage_options=options).to_table()
    with pytest.raises(FileNotFoundError):
        arrow.scan(Event, "s3://logs/day=9", storage_options=options)


def test_a_signed_url_is_read_and_not_shown(store):
    url = store[0].generate_presigned_url("get_object", {"Bucket": "logs", "Key": "day=1/a.zst"})
    table = arrow.scan(Event, url, meta=["file"]).to_table()
    assert (len(table), table["(file)"][0].as_py()) == (100, url.partition("?")[0])


def test_a_large_file_on_a_server_that_knows_no_ranges(logs):
    records.write("large", [Event(n=1, extra={"a": "x" * 100_000})] * 200)
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        data = arrow.scan(Event, f"http://127.0.0.1:{server.server_port}/large", columns=["n"])
        assert data.to_table()["n"].to_pylist() == [1] * 200
        server.shutdown()


def test_the_command(store):
    Path("event.proto").write_text(SOURCE)
    command = [sys.executable, "-m", "dynproto", "decode", "s3://logs/day=[2]/*", "--delimited"]
    environment = os.environ | {"FSSPEC_S3": json.dumps(store[1])}
    subprocess.run([*command, "-s", "event.proto", "-o", "out/"], env=environment, check=True)
    assert parquet.read_table("out")["n"].to_pylist() == list(range(200, 3000))


def test_writing_to_a_bucket(store):
    client, options = store
    data = arrow.scan(Event, "logs", columns=["n"])
    client.put_object(Bucket="logs", Key="out/", Body=b"")
    assert arrow.write_folder(data, "s3://logs/out", size=50_000, storage_options=options) == 3000
    with pytest.raises(FileExistsError):
        arrow.write_folder(data, "s3://logs/out/", storage_options=options)
    command = [sys.executable, "-m", "dynproto", "encode", "s3://logs/out/", "-o", "s3://logs/back"]
    Path("event.proto").write_text(SOURCE)
    environment = os.environ | {"FSSPEC_S3": json.dumps(options)}
    subprocess.run([*command, "-s", "event.proto", "--ignore-unknown"], env=environment, check=True)
    back = client.get_object(Bucket="logs", Key="back")["Body"].read()
    assert [each.n for each in records.read(Event, io.BytesIO(back))] == list(range(3000))
