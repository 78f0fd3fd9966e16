"""`rpc.serve` and `dynproto serve`, called by generated code, grpcurl and our own client."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from importlib import metadata

import grpc
import pytest
from google.protobuf import descriptor_pb2
from google.rpc import error_details_pb2, status_pb2
from grpc_reflection.v1alpha import reflection_pb2

import dynproto
from dynproto import rpc, tools
from dynproto._support.grpc_channels import is_loopback_host
from tests.cli.running import COMMAND, call
from tests.rpc.servers import PROTOS
from tests.rpc.test_command import needs_grpcurl

POOL = dynproto.load(PROTOS)
Load = POOL.message_class("farm.Load")
VAULT = """
syntax = "proto2";
import "google/protobuf/any.proto";
message Key {
  optional string name = 1;
  optional string secret = 2 [debug_redact = true];
  optional google.protobuf.Any extra = 3;
  extensions 10 to 20;
}
message Receipt { required int32 id = 1; }
extend Key { optional int32 age = 11; }
service Vault { rpc Swap(Key) returns (Key); rpc Put(Key) returns (Receipt); }
"""


@contextmanager
def client_of(replies=None, pool=POOL, **options):
    with rpc.serve(pool, replies, **options) as server, rpc.Client(server.address, pool) as client:
        client.server = server
        yield client


def outcome(client, method, request):
    """Return the counts of the replies, and then the status if it is a failure."""
    seen = []
    try:
        seen.extend(reply.count for reply in client.start(method, request, timeout=20))
    except rpc.RpcError as error:
        seen.append(f"{error.code}: {error.message}")
    return seen


REPLIES = {
    "Echo where count < 0": "OUT_OF_RANGE: too few",
    "farm.Mill/Echo": {"count": 3},
    'Split where label == "jam"': [{"count": 1}, "ABORTED: jammed"],
    "Split": [{"count": 1}, {"count": 2}],
    "Sum where count > 9": {"count": 100},
    "Sum": {"count": 7},
    "Chat where count == 0": [],
    "Chat": [{"count": 4}, {"count": 5}],
    "Fail": ["UNAVAILABLE", {"count": 1}],
}
EXPECTED = [
    ("Echo", {"count": -1}, ["OUT_OF_RANGE: too few"]),
    ("Echo", {}, [3]),
    ("Split", {"label": "jam"}, [1, "ABORTED: jammed"]),
    ("Split", {}, [1, 2]),
    ("Sum", [{"count": 1}, {"count": 10}, {}], [100]),
    ("Sum", [], [7]),
    ("Chat", [{"count": 1}, {}, {"count": 1}], [4, 5, 4, 5]),
    ("Fail", {}, ["UNAVAILABLE: "]),
    ("Fail", {}, [1]),
    ("Fail", {}, [1]),
]


@pytest.mark.parametrize("form", ["mapping", "json", "yaml"])
def test_replies_are_chosen_for_each_kind_of_method(form, tmp_path):
    replies, text = tmp_path / f"replies.{form}", json.dumps(REPLIES, indent="\t")
    if form == "yaml":
        text = dynproto.yaml_format.from_json(text)
    replies.write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    with client_of(REPLIES if form == "mapping" else replies) as client:
        assert [(*each[:2], outcome(client, *each[:2])) for each in EXPECTED] == EXPECTED


def test_the_schema_decides_what_a_yaml_scalar_is(tmp_path):
    path = tmp_path / "replies.yaml"
    path.write_text("Echo: &a {label: NO, road: 1.10}\nSplit: [*a, {<<: *a, count: 2}]\n")
    with client_of(path) as client:
        assert client.call("Echo") == Load(label="NO", road="1.10")
        assert [(each.label, each.count) for each in client.call("Split")] == [("NO", 0), ("NO", 2)]


@pytest.mark.parametrize(
    ("name", "content", "counts"),
    [
        ("a.txtpb", b"count: 1", [1]),
        ("a.binpb", b"\x10\x01", [1]),
        ("a.json", b'{"count": 1}', [1]),
        ("a.jsonl", b'{"count": 1}\n{"count": 2}\n', [1, 2]),
        ("a.yaml", b"count: 1\n---\ncount: 2\n", [1, 2]),
    ],
)
def test_a_reply_may_be_a_file_beside_the_replies(name, content, counts, tmp_path):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "replies.yaml").write_text(f'Split: "@{name}"')
    for replies in (tmp_path / "replies.yaml", {"Split": tmp_path / name}):
        with client_of(replies) as client:
            assert outcome(client, "Split", {}) == counts


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Eco: {}", "Eco: no service or method is named 'Eco'; did you mean 'Echo'"),
        ("Mill: {}", "is a service"),
        ("Sum: {}\nEcho:\n  cuont: 1", "Echo: line 3, column 3: .*did you mean 'count'"),
        ("Echo: {count: many}", "line 1, column 15: count"),
        ("Echo where cuont > 1: {}", "did you mean 'count'"),
        ("Echo if count > 1: {}", "METHOD where FILTER"),
        ("Echo: NOT_FOUNT", "did you mean 'NOT_FOUND'"),
        ("Echo:", "no reply"),
        ("Echo: []", "no reply"),
        ("Echo: {}\nEcho: {}", "duplicate key"),
        ("Echo: {}\nEcho where count > 1: {}", "never used"),
        ("- Echo", "expected a mapping"),
    ],
)
def test_a_mistake_in_a_file_is_refused_at_the_start(text, complaint, tmp_path):
    (path := tmp_path / "replies.yaml").write_text(text)
    with pytest.raises(rpc.RepliesError, match=rf"replies\.yaml: .*{complaint}"):
        rpc.serve(POOL, path)


@pytest.mark.parametrize(
    ("replies", "complaint"),
    [
        ({"Swap": {"nmae": "a"}}, "nmae"),
        ({"Swap": Load()}, "must be a Key"),
        ({"Swap": b"\xff"}, "Swap: "),
        ({"Put": {}}, "required"),
    ],
)
def test_a_mistake_in_a_mapping_is_refused_at_the_start(replies, complaint):
    with pytest.raises(rpc.RepliesError, match=complaint):
        rpc.serve(dynproto.load({"vault.proto": VAULT}), replies)


def test_a_function_takes_a_request_or_those_of_a_stream():
    replies = {
        "Echo where count > 0": lambda load: load if load.count % 2 else None,
        "Echo": lambda load: grpc.StatusCode.NOT_FOUND,
        "Split": lambda load: ({"count": each} for each in range(load.count)),
        "Sum": lambda loads: {"count": sum(load.count for load in loads)},
        "Chat": lambda load: [load] * load.count,
    }
    with client_of(replies) as client:
        assert outcome(client, "Echo", {"count": 1}) == [1]
        assert outcome(client, "Echo", {"count": 2}) == ["NOT_FOUND: "]
        assert outcome(client, "Split", {"count": 3}) == [0, 1, 2]
        assert outcome(client, "Sum", [{"count": 2}, {"count": 3}]) == [5]
        assert outcome(client, "Chat", [{"count": 2}, {"count": 1}]) == [2, 2, 1]
    with client_of(lambda method, request: {"label": method}) as client:
        assert client.call("Echo").label == "farm.Mill/Echo"


def test_a_function_that_fails_is_logged_and_names_no_file_for_a_client(caplog):
    with client_of({"Echo": lambda load: 1 / 0, "Fail": lambda load: load.label}) as client:
        assert outcome(client, "Echo", {}) == ["INTERNAL: the reply raised ZeroDivisionError"]
        assert outcome(client, "Fail", {"label": "@a"}) == ["INTERNAL: the reply raised ValueError"]
    assert "division by zero" in caplog.text


def test_a_status_carries_its_details_to_googles_library():
    detail = error_details_pb2.ErrorInfo(reason="FULL")
    error = rpc.RpcError("ABORTED", 10, "é", [detail], (("x-why", "full"),))
    with (
        rpc.serve(POOL, {"Echo": error}) as server,
        grpc.insecure_channel(server.target) as channel,
        pytest.raises(grpc.RpcError) as caught,
    ):
        channel.unary_unary("/farm.Mill/Echo")(b"")
    trailers = dict(caught.value.trailing_metadata())
    expected = status_pb2.Status(code=10, message="é")
    expected.details.add().Pack(detail)
    assert status_pb2.Status.FromString(trailers["grpc-status-details-bin"]) == expected
    assert (caught.value.details(), trailers["x-why"]) == ("é", "full")


def test_a_conversation_is_answered_and_recorded_as_it_goes():
    requests, ended = queue.SimpleQueue(), threading.Event()
    with client_of(
        {"Chat": lambda load: load}, watch=lambda _, event, __: event == "end" and ended.set()
    ) as client:
        with client.start("Chat", iter(requests.get, None), metadata={"token": "hush"}) as chat:
            for count in (1, 2):
                requests.put({"count": count})
                assert next(chat).count == count
            (seen,) = client.server.calls
            assert (seen.method, seen.code, seen.request.count) == ("farm.Mill/Chat", None, 1)
        assert ended.wait(20)
        requests.put(None)
    assert seen.requests == seen.replies == [Load(count=1), Load(count=2)]
    assert (seen.code, dict(seen.metadata)["token"]) == ("CANCELLED", "hush")
    assert "hush" not in repr(seen)


def test_a_bad_call_gets_a_status_and_is_recorded():
    with client_of() as client, grpc.insecure_channel(client.server.target) as channel:
        assert outcome(client, "Echo", b"\xff")[0].startswith("INTERNAL: the request is no farm.")
        with pytest.raises(grpc.RpcError):
            channel.unary_unary("/farm.Mill/Grind")(b"")
        with pytest.raises(grpc.RpcError, match="exactly one request"):
            channel.stream_unary("/farm.Mill/Echo")(iter([b"", b""]))
    assert [each.code for each in client.server.calls] == ["INTERNAL", *["UNIMPLEMENTED"] * 2]


def test_nothing_is_kept_without_record():
    seen = []
    with client_of(REPLIES, record=False, watch=lambda each, *_: seen.append(each)) as client:
        assert outcome(client, "Chat", [{"count": 1}] * 2) == [4, 5, 4, 5]
    assert client.server.calls == seen[-1].requests == seen[-1].replies == []


def test_other_replies_are_generated_from_the_seed():
    def replies(seed):
        with client_of({"Echo where count > 0": {}}, seed=seed) as client:
            return [client.call("Echo"), *client.call("Split"), *client.call("Chat", [{}, {}])]

    first = replies(1)
    assert len(first) == 6
    assert all(each.ListFields() for each in first)
    assert first == replies(1) != replies(2)


def test_generated_replies_keep_to_the_rules():
    pytest.importorskip("protovalidate")
    source = """
    syntax = "proto3";
    import "buf/validate/validate.proto";
    message User {
      string email = 1 [(buf.validate.field).string.email = true];
      int32 age = 2 [(buf.validate.field).int32 = {gte: 18, lt: 30}];
    }
    service Users { rpc List(User) returns (stream User); }
    """
    with client_of(pool=dynproto.load({"users.proto": source})) as client:
        users = list(client.call("List"))
    assert [(18 <= user.age < 30, tools.validate(user)) for user in users] == [(True, [])] * 3


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_answers_each_question_as_googles_messages_read_it(version):
    Request, Response = (
        reflection_pb2.ServerReflectionRequest,
        reflection_pb2.ServerReflectionResponse,
    )
    questions = [
        Request(list_services=""),
        Request(file_containing_symbol="Vault.Swap"),
        Request(file_by_filename="vault.proto"),
        Request(file_containing_extension={"containing_type": "Key", "extension_number": 11}),
        Request(all_extension_numbers_of_type="Key"),
        Request(file_containing_symbol="Nothing"),
    ]
    path = f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
    with (
        rpc.serve(dynproto.load({"vault.proto": VAULT})) as server,
        grpc.insecure_channel(server.target) as channel,
    ):
        ask = channel.stream_stream(path, Request.SerializeToString, Response.FromString)
        services, *files, numbers, refusal = answers = list(ask(iter(questions)))
    parse = descriptor_pb2.FileDescriptorProto.FromString
    assert [each.original_request for each in answers] == questions
    assert [each.name for each in services.list_services_response.service] == ["Vault"]
    assert [
        [parse(data).name for data in each.file_descriptor_response.file_descriptor_proto]
        for each in files
    ] == [["vault.proto", "google/protobuf/any.proto"], ["vault.proto"], ["vault.proto"]]
    assert numbers.all_extension_numbers_response.extension_number == [11]
    assert refusal.error_response.error_code == 5
    assert server.calls == []


def test_it_listens_on_loopback_unless_told_and_shares_no_port(monkeypatch):
    asked, make = [], grpc.server

    def server_on_loopback(*arguments, **options):
        server = make(*arguments, **options)
        listen = server.add_insecure_port
        server.add_insecure_port = lambda at: asked.append(at) or listen("127.0.0.1:0")
        return server

    with rpc.serve(POOL) as first, pytest.raises(OSError, match="cannot listen"):
        rpc.serve(POOL, port=first.port)
    monkeypatch.setattr(grpc, "server", server_on_loopback)
    for options in ({}, {"host": "0.0.0.0", "port": 7}, {"host": "::"}, {"host": "[::1]"}):
        rpc.serve(POOL, **options).close()
    for host in ("", "localhost:80", "unix:a"):
        with pytest.raises(ValueError, match="host must be"):
            rpc.serve(POOL, host=host)
    assert asked == ["127.0.0.1:0", "0.0.0.0:7", "[::]:0", "[::1]:0"]
    hosts = ["localhost", "127.0.0.2", "[::1]", "0.0.0.0", "::", "a.example"]
    assert list(map(is_loopback_host, hosts)) == [True] * 3 + [False] * 3


GENERATED_CLIENT = """
import sys, grpc
from farm.mill_pb2 import Load
from farm.mill_pb2_grpc import MillStub
mill = MillStub(grpc.insecure_channel(sys.argv[1]))
two = [Load(count=10), Load()]
replies = [mill.Echo(Load()), *mill.Split(Load()), mill.Sum(iter(two)), *mill.Chat(iter(two))]
print([reply.count for reply in replies])
"""


def test_a_generated_client_calls_all_four_kinds(tmp_path):
    pytest.importorskip("grpc", minversion=metadata.version("grpcio-tools"))  # as its stubs insist
    sources = map(str, PROTOS.rglob("*.proto"))
    protoc = ["-m", "grpc_tools.protoc", f"-I{PROTOS}", "--python_out=.", "--grpc_python_out=."]
    subprocess.run([sys.executable, *protoc, *sources], cwd=tmp_path, check=True)
    with rpc.serve(POOL, REPLIES) as server:
        command = [sys.executable, "-c", GENERATED_CLIENT, server.target]
        assert json.loads(subprocess.check_output(command, cwd=tmp_path)) == [3, 1, 2, 100, 4, 5]


@needs_grpcurl
def test_grpcurl_lists_describes_and_calls_by_reflection():
    def grpcurl(*arguments, data=None):
        command = ["grpcurl", "-plaintext", *(["-d", data] if data else []), server.target]
        done = subprocess.run([*command, *arguments], capture_output=True, text=True)
        return "".join((done.stdout + done.stderr).split())

    with rpc.serve(POOL, REPLIES) as server:
        assert grpcurl("list") == "farm.Mill"
        assert "rpcChat(stream.farm.Load)" in grpcurl("describe", "farm.Mill")
        assert grpcurl("farm.Mill/Split") == '{"count":1}{"count":2}'
        assert grpcurl("farm.Mill/Sum", data='{} {"count": 10}') == '{"count":100}'
        assert grpcurl("farm.Mill/Chat", data='{} {"count": 1}') == '{"count":4}{"count":5}'
        assert "OutOfRange" in grpcurl("farm.Mill/Echo", data='{"count": -1}')


@pytest.mark.skipif(os.name == "nt", reason="it is stopped by a signal")
def test_the_command_shows_calls_as_they_come_and_no_secret_or_control(tmp_path):
    (tmp_path / "vault.proto").write_text(VAULT)
    (tmp_path / "r.yaml").write_text('Swap: {secret: hush}\nPut: "ABORTED: a\\nb\\e[2J"')
    command = [*COMMAND, "serve", "vault.proto", "-r", "r.yaml", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8") as run:
        try:
            address = run.stdout.readline().strip()
            request = {"name": "\x1b\x9b", "extra": {"@type": "a/Key", "secret": "hush"}}
            assert "hush" in call("call", address, "Swap", "-d", json.dumps(request)).text
            assert call("call", address, "Put", "-d", "{}").status == 1
            lines = [run.stdout.readline() for _ in range(5)]
        finally:
            run.send_signal(signal.SIGTERM)
    assert (address.rpartition(":")[0], run.returncode) == ("grpc://127.0.0.1", 0)
    assert "".join(lines).splitlines() == [
        r'1 Vault/Swap > { name: "\033\u009b" extra { [a/Key] { secret: [REDACTED] } } }',
        "1 Vault/Swap < { secret: [REDACTED] }",
        "1 Vault/Swap = OK",
        "2 Vault/Put > { }",
        r"2 Vault/Put = ABORTED: a\nb\u001b[2J",
    ]


def test_the_command_refuses_a_schema_with_no_service():
    done = call("serve", PROTOS / "crop", "--port", 0)
    assert (done.status, done.remarks) == (2, "error: the schema has no service with a method\n")
