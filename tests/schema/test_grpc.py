"""Server reflection, against real servers that the tests start on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from grpc_reflection.v1alpha import reflection, reflection_pb2

import dynproto
from tests.schema.samples import SOURCES
from tests.support.oracle import both_pools, compile_with_protoc, google_class


@contextmanager
def serving(version, credentials=None):
    pool = both_pools(compile_with_protoc(SOURCES))[1]
    order, item = google_class(pool, "shop.Order"), google_class(pool, "shop.Item")
    total = grpc.unary_unary_rpc_method_handler(
        lambda request, _: item(unit_price=sum(each.unit_price for each in request.items)),
        order.FromString,
        item.SerializeToString,
    )
    info = grpc.stream_stream_rpc_method_handler(
        reflection.ReflectionServicer(["shop.Till"], pool).ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    services = {
        "shop.Till": {"Total": total},
        f"grpc.reflection.{version}.ServerReflection": {"ServerReflectionInfo": info},
    }
    handlers = [grpc.method_handlers_generic_handler(*each) for each in services.items()]
    server = grpc.server(ThreadPoolExecutor(2), handlers)
    if credentials is None:
        port = server.add_insecure_port("127.0.0.1:0")
    else:
        port = server.add_secure_port("127.0.0.1:0", credentials)
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(0).wait()


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_loading_a_schema_and_calling_a_method(version):
    with serving(version) as address, grpc.insecure_channel(address) as channel:
        method = dynproto.load(f"grpc://{address}").FindMethodByName("shop.Till.Total")
        order, item = map(dynproto.GetMessageClass, (method.input_type, method.output_type))
        call = channel.unary_unary("/shop.Till/Total", order.SerializeToString, item.FromString)
        assert call(order(items=[{"unit_price": 2}, {"unit_price": 3}])) == item(unit_price=5)


@pytest.mark.skipif(not shutil.which("openssl"), reason="no openssl")
def test_tls(tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    pair = (tmp_path / "key").read_bytes(), (tmp_path / "cert").read_bytes()
    with serving("v1", grpc.ssl_server_credentials([pair])) as address:
        # gRPC reads its trusted roots once in a process.
        listing = subprocess.check_output(
            [sys.executable, "-m", "dynproto", "schema", f"grpcs://{address}"],
            env=os.environ | {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(tmp_path / "cert")},
        )
        with pytest.raises(dynproto.SchemaError, match="use grpcs://"):
            dynproto.load(f"grpc://{address}")
    assert b"rpc Total(shop.Order)" in listing


def test_a_server_without_reflection():
    with serving("v0") as address, pytest.raises(dynproto.SchemaError, match="does not offer"):
        dynproto.load(f"grpc://{address}")


def test_a_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"grpc://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(dynproto.SchemaError, match=r"timed out after 0\.2"):
            dynproto.load(address, timeout=0.2)
