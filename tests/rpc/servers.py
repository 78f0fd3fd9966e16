"""Real servers on loopback. The one on Node needs NODE_PATH to have gRPC's packages."""

import os
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import grpc
import pytest
from grpc_reflection.v1alpha import reflection, reflection_pb2

from tests.support.oracle import both_pools, compile_with_protoc, google_class

PROTOS = Path(__file__).with_name("protos")
TOKEN = "Bearer s3cret-t0ken"
CODES = {code.value[0]: code for code in grpc.StatusCode}

needs_node = pytest.mark.skipif(
    not shutil.which("node")
    or not any(
        Path(folder, "@grpc/reflection").is_dir()
        for folder in os.environ.get("NODE_PATH", "").split(os.pathsep)
    ),
    reason="no Node with @grpc/reflection",
)
needs_openssl = pytest.mark.skipif(not shutil.which("openssl"), reason="no openssl")


@cache
def googles_pool():
    sources = {p.relative_to(PROTOS).as_posix(): p.read_text() for p in PROTOS.rglob("*.proto")}
    return both_pools(compile_with_protoc(sources))[1]


class Mill:
    def __init__(self):
        self.Load = google_class(googles_pool(), "farm.Load")

    def Echo(self, load, context):
        sent = [each for each in context.invocation_metadata() if each.key.startswith("x-")]
        context.send_initial_metadata(sent)
        context.set_trailing_metadata([("x-done", "yes")])
        if load.label == "stall":
            ended = threading.Event()
            if context.add_callback(ended.set):
                ended.wait(30)
        return load

    def Split(self, load, context):
        yield from (self.Load(count=count + 1) for count in range(load.count))
        if load.label == "jam":
            context.abort(grpc.StatusCode.ABORTED, "jammed")

    def Sum(self, loads, context):
        return self.Load(count=sum(load.count for load in loads))

    def Chat(self, loads, context):
        return (self.Load(count=2 * load.count) for load in loads)

    def Fail(self, load, context):
        if load.seal:
            context.set_trailing_metadata([("grpc-status-details-bin", load.seal)])
        context.abort(CODES[load.count], load.label)

    def handlers(self):
        kinds = {
            "Echo": grpc.unary_unary_rpc_method_handler,
            "Split": grpc.unary_stream_rpc_method_handler,
            "Sum": grpc.stream_unary_rpc_method_handler,
            "Chat": grpc.stream_stream_rpc_method_handler,
            "Fail": grpc.unary_unary_rpc_method_handler,
        }
        codec = self.Load.FromString, self.Load.SerializeToString
        return {name: kind(getattr(self, name), *codec) for name, kind in kinds.items()}


def reflecting(version="v1", answer=None, services=("farm.Mill",), pool=None):
    """`answer(request, context)` may give a reply in place of that of grpcio's own servicer."""
    servicer = reflection.ReflectionServicer(services, pool or googles_pool())

    def info(requests, context):
        for request in requests:
            reply = answer and answer(request, context)
            yield reply or next(servicer.ServerReflectionInfo([request], context))

    handler = grpc.stream_stream_rpc_method_handler(
        info,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    return {f"grpc.reflection.{version}.ServerReflection": {"ServerReflectionInfo": handler}}


def asking_for_the_token(request, context):
    given = dict(context.invocation_metadata()).get("authorization")
    if given != TOKEN:
        context.abort(grpc.StatusCode.UNAUTHENTICATED, f"{given} is not a token of ours")


@contextmanager
def serving(services, credentials=None, socket=None, scheme="unix"):
    """Serve the Mill and these other services, and yield the address."""
    services = {"farm.Mill": Mill().handlers(), **services}
    handlers = [grpc.method_handlers_generic_handler(*each) for each in services.items()]
    server = grpc.server(ThreadPoolExecutor(8), handlers)
    place = f"{scheme}:{socket}" if socket else "127.0.0.1:0"
    if credentials is None:
        port = server.add_insecure_port(place)
    else:
        port = server.add_secure_port(place, credentials)
    server.start()
    try:
        yield place if socket else f"{'grpcs' if credentials else 'grpc'}://127.0.0.1:{port}"
    finally:
        server.stop(0).wait()


@contextmanager
def serving_on_node(*arguments):
    command = ["node", Path(__file__).with_name("mill.js"), *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        yield f"grpc://127.0.0.1:{int(node.stdout.readline())}"


def certificate(folder, name, subject):
    """Return the paths of a new self-signed certificate and its key."""
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
    options = [f"/CN={name}", "-addext", f"subjectAltName={subject}", "-keyout", key, "-out", cert]
    subprocess.run([*make.split(), *options], check=True, capture_output=True)
    return cert, key
