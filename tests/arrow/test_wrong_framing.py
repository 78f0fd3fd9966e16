"""A file that is no stream of its framing gives one error, and none of its pieces as rows."""

import io

import pytest

import dynproto
from dynproto import arrow, fuzz, records
from tests.cli.running import MODEL

SOURCE = 'syntax = "proto3"; message Jar { int32 size = 1; string label = 2; }'
Jar = dynproto.load({"jar.proto": SOURCE}).message_class("Jar")
Node = dynproto.default_pool.message_class("onnx.NodeProto")


def errors_of(message_class, data, framing="auto"):
    table = arrow.scan(message_class, io.BytesIO(data), framing, errors="null").to_table()
    return table["(error)"].to_pylist()


def stream_of(messages, framing="varint"):
    records.write(stream := io.BytesIO(), messages, framing)
    return stream.getvalue()


@pytest.mark.parametrize("framing", ["auto", "varint"])
def test_one_message_of_any_size(framing):
    mutator = fuzz.Mutator(Node, max_size=300, seed=1)
    nodes = [*(mutator.generate() for _ in range(20)), Node(input=["x" * 20] * 10_000)]
    for data in filter(None, (each.SerializeToString() for each in nodes)):
        (error,) = errors_of(Node, data, framing)
        assert "try framing='single'" in error


def test_one_message_whose_pieces_all_parse():
    data = Jar(label="12345678h1h1h1j\x01a").SerializeToString()
    assert len(list(records.read(Jar, io.BytesIO(data), "varint"))) == 1
    with pytest.raises(records.RecordError, match="it is one message, or a stream"):
        list(records.read(Jar, io.BytesIO(data)))


@pytest.mark.parametrize(
    ("written", "read"), [("json", "auto"), ("hex", "auto"), ("grpc", "fixed32-be")]
)
def test_another_framing(written, read):
    (error,) = errors_of(Jar, stream_of([Jar(size=n) for n in range(300)], written), read)
    assert f"try framing={written!r}" in error


def test_a_file_of_another_type():
    assert len(errors_of(Jar, MODEL.read_bytes())) == 1


def test_a_stream_that_starts_badly_keeps_its_whole_records():
    data = stream_of([b"\xff", Jar(size=1), Jar(size=2), Jar(size=3)])
    assert [each is None for each in errors_of(Jar, data[:-1])] == [False, True, True, False]
