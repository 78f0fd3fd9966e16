"""Frames as grpcio sends them, captured on loopback."""

import socket

import grpc
import pytest

from dynproto import records
from tests.records.samples import Jar, read, written

JARS = [Jar(size=7), Jar(), Jar(label="fig" * 3000)]
EMPTY_SETTINGS = bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
PREFACE_SIZE = 24
DATA, END_STREAM = 0, 1


def request_body(jars, compression):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        grpc.insecure_channel(
            f"127.0.0.1:{server.getsockname()[1]}", [("grpc.enable_http_proxy", 0)], compression
        ) as channel,
    ):
        server.settimeout(20)
        method = channel.stream_unary("/Shop/Fill", Jar.SerializeToString)
        call = method.future(iter(jars), timeout=20)
        connection, _ = server.accept()
        with connection, connection.makefile("rb") as received:
            connection.settimeout(20)
            connection.sendall(EMPTY_SETTINGS)
            received.read(PREFACE_SIZE)
            body, is_last = b"", False
            while not is_last:
                header = received.read(9)
                payload = received.read(int.from_bytes(header[:3]))
                if header[3] == DATA:
                    body, is_last = body + payload, header[4] & END_STREAM
            call.cancel()
    return body


@pytest.mark.parametrize("compression", grpc.Compression)
def test_a_request_of_grpcio(compression, tmp_path):
    body = request_body(JARS, compression)
    assert read(body, "grpc") == JARS
    assert (body == written(JARS, "grpc")) == (compression == grpc.Compression.NoCompression)
    (tmp_path / "body").write_bytes(body)
    with records.Reader(tmp_path / "body", "grpc") as reader:
        list(reader)
    assert (reader.format.frame_compression or "nocompression") == compression.name.lower()
