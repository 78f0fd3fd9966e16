"""Server reflection, against real servers that the tests start on loopback."""

import socket
import traceback

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionResponse as Reply

import dynproto
from dynproto import SchemaError
from tests.rpc.servers import (
    TOKEN,
    asking_for_the_token,
    certificate,
    needs_node,
    needs_openssl,
    reflecting,
    serving,
    serving_on_node,
)
from tests.support.oracle import SITE, both_pools, compile_with_protoc
from tests.support.wire import delimited, varint

File = descriptor_pb2.FileDescriptorProto
BINS = delimited(3, delimited(1, "a") + delimited(2, varint(1, 7)))


def weight(pool):
    return pool.message_class("farm.Load").FromString(BINS).storage_bins["a"].unit_weight


def files_reply(*files):
    data = [file.SerializeToString() for file in files]
    return Reply(file_descriptor_response={"file_descriptor_proto": data})


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_by_address_and_over_the_callers_channel(version):
    with serving(reflecting(version)) as address, grpc.insecure_channel(address[7:]) as channel:
        for source in (address, channel, channel):
            assert weight(dynproto.load(source)) == 7


def test_a_unix_socket(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(reflecting(), socket="mill.sock"):
        for address in ("unix:mill.sock", f"unix://{tmp_path}/mill.sock"):
            assert weight(dynproto.load(address)) == 7


@needs_node
def test_node_which_lists_no_imports():
    with serving_on_node("keep-case") as address:
        pool = dynproto.load(address)
    assert weight(pool) == 7
    imports = [file.name for file in pool.FindFileByName("farm.proto").dependencies]
    assert {"crop.proto", "google/protobuf/struct.proto"} < set(imports)


def test_a_type_that_is_used_without_an_import_is_asked_for():
    entry = {"name": "Bins", "options": {"map_entry": True}}
    entry["field"] = [
        {"name": "key", "number": 1, "label": 1, "type": 9},
        {"name": "value", "number": 2, "label": 1, "type": 11, "type_name": "crop.Oat"},
    ]
    bins = {"name": "storage_bins", "number": 3, "label": 3, "type": 11, "type_name": "Bins"}
    load = {"name": "Load", "field": [bins], "nested_type": [entry]}
    farm = File(name="farm.proto", package="farm", syntax="proto3", message_type=[load])

    def answer(request, context):
        return files_reply(farm) if request.file_containing_symbol == "farm.Mill" else None

    with serving(reflecting(answer=answer)) as address:
        assert weight(dynproto.load(address)) == 7


def test_a_placeholder_of_gos_is_a_missing_import():
    farm = File(name="farm.proto", dependency=["gone.proto"], message_type=[{"name": "A"}])

    def answer(request, context):
        if not request.HasField("list_services"):
            return files_reply(farm, File(name="gone.proto", syntax="<unknown:0>"))
        return None

    with serving(reflecting(answer=answer)) as address:
        with pytest.raises(SchemaError, match=r"missing imports: gone\.proto"):
            dynproto.load(address)
        assert dynproto.load(address, allow_unresolved=True).files[0].missing_imports


def test_v1_is_unavailable_and_v1alpha_lists_no_extensions():
    source = "package farm; message A { extensions 5; } service Mill { rpc Do(A) returns (A); }"
    pool = both_pools(compile_with_protoc({"a.proto": f'syntax = "proto2"; {source}'}))[1]

    def partly(request, context):
        if request.all_extension_numbers_of_type:
            context.abort(grpc.StatusCode.UNIMPLEMENTED, "not here")

    def unrouted(request, context):
        context.abort(grpc.StatusCode.UNAVAILABLE, "no route")

    with serving(reflecting("v1", unrouted) | reflecting("v1alpha", partly, pool=pool)) as address:
        assert dynproto.load(address).FindMethodByName("farm.Mill.Do")


@pytest.mark.parametrize("refused", ["list_services", "file_containing_symbol"])
def test_an_error_response_gives_the_servers_message(refused):
    def answer(request, context):
        refusal = Reply(error_response={"error_code": 7, "error_message": "staff only"})
        return refusal if request.HasField(refused) else None

    with (
        serving(reflecting(answer=answer)) as address,
        pytest.raises(SchemaError, match="PERMISSION_DENIED: staff only; send credentials"),
    ):
        dynproto.load(address)


def test_an_import_that_is_sent_with_every_service_counts_once(monkeypatch):
    monkeypatch.setattr("dynproto.schema._sources.servers.reflection.MAX_REPLY_TOTAL", 2**20)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(File(name="big.proto", options={"go_package": "x" * 100_000}))
    names = [f"S{number}" for number in range(30)]
    for name in names:
        pool.Add(File(name=f"{name}.proto", dependency=["big.proto"], service=[{"name": name}]))
    with serving(reflecting(services=names, pool=pool)) as address:
        assert len(dynproto.load(address).files) == 31


def test_metadata_is_sent_and_never_shown():
    with serving(reflecting(answer=asking_for_the_token)) as address:
        assert weight(dynproto.load(address, metadata={"Authorization": TOKEN + "\n"})) == 7
        with pytest.raises(SchemaError, match=r"UNAUTHENTICATED: .*send credentials"):
            dynproto.load(address)
        stale = "st4le-t0ken"
        for value, fault in ((f"Bearer {stale}", "check the cred"), (f"{stale}\n!", "ASCII")):
            with pytest.raises((SchemaError, ValueError), match=fault) as caught:
                dynproto.load(address, metadata=[("authorization", value)])
            assert stale not in "".join(traceback.format_exception(caught.value))


@needs_openssl
def test_tls_and_the_advice_on_each_mistake(tmp_path):
    cert, key = certificate(tmp_path, "server", "DNS:mill.test")
    client_cert, client_key = certificate(tmp_path, "client", "DNS:client.test")
    (tmp_path / "both").write_bytes(client_cert.read_bytes() + client_key.read_bytes())
    pair = key.read_bytes(), cert.read_bytes()
    credentials = grpc.ssl_server_credentials([pair], client_cert.read_bytes(), True)
    trust = {"ca_file": cert, "authority": "mill.test"}
    with serving(reflecting(), credentials) as address, serving(reflecting()) as plain:
        assert weight(dynproto.load(address, **trust, cert_file=client_cert, key_file=client_key))
        assert weight(dynproto.load(address, **trust, cert_file=tmp_path / "both"))
        for server, options, advice in (
            (address, {}, "give the CA"),
            (address, {"ca_file": cert, "cert_file": tmp_path / "both"}, "give that as authority"),
            (address, trust, "client certificate"),
            (address, {"ca_file": key}, "has no certificate"),
            (address, {"cert_file": client_cert}, "has no private key"),
            (address.replace("grpcs", "grpc"), {}, "use grpcs://"),
            (plain.replace("grpc", "grpcs"), {}, "use grpc://"),
            (plain, trust, "must be grpcs://"),
        ):
            with pytest.raises(SchemaError, match=advice):
                dynproto.load(server, **options)


def test_a_server_without_reflection():
    with serving({}) as address, pytest.raises(SchemaError, match="does not offer"):
        dynproto.load(address)


def test_a_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"grpc://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SchemaError, match=r"timed out after 0\.2"):
            dynproto.load(address, timeout=0.2)


@needs_node
def test_node_with_custom_options_and_proto2(tmp_path, monkeypatch):
    (tmp_path / "old.proto").write_text("""syntax = "proto2"; package old;
        import "google/api/annotations.proto"; import "google/api/client.proto";
        enum E { A = 1; B = 2; }
        message M { optional E e = 1 [default = B]; optional group G = 2 { optional int32 z = 1; }
                    reserved 9; extensions 100 to 200; }
        extend M { optional int32 last = 200; }
        service S { rpc Do(M) returns (M) { option (google.api.http).get = "/m"; } }""")
    monkeypatch.setenv("MORE_PROTOS", str(SITE))
    with serving_on_node("keep-case", tmp_path / "old.proto") as address:
        pool = dynproto.load(address)
    message = pool.message_class("old.M").FromString(varint(200, 5))
    assert (message.e, message.Extensions[pool.FindExtensionByName("old.last")]) == (2, 5)
    assert pool.FindMethodByName("old.S.Do")
