"""`dynproto call`, and grpcurl beside it where that is installed."""

import base64
import json
import shutil
import subprocess

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from tests.cli.running import COMMAND, run
from tests.rpc.servers import (
    PROTOS,
    TOKEN,
    asking_for_the_token,
    certificate,
    needs_openssl,
    reflecting,
    serving,
)

needs_grpcurl = pytest.mark.skipif(not shutil.which("grpcurl"), reason="no grpcurl")
LOAD = {
    "label": "é",
    "oats": [{"unitWeight": "9007199254740993", "grade": "FINE"}],
    "seal": "AP8=",
    "river": "0",
    "moisture": 0,
}
RICH_LOAD = LOAD | {
    "storageBins": {"a": {"grade": "FINE"}},
    "at": "2020-01-02T03:04:05.600Z",
    "notes": {"a": [1.5, None]},
    "lot": 3,
    "extra": {"@type": "type.googleapis.com/crop.Blight", "field": "north"},
}
CALLS = [
    ("Echo", json.dumps(LOAD), [LOAD]),
    ("Split", '{"count": 2}', [{"count": 1}, {"count": 2}]),
    ("Sum", '{"count": 2}\n{\n"count": 3\n} {"count": 4}', [{"count": 9}]),
    ("Chat", '{"count": 2}{"count": 3}', [{"count": 4}, {"count": 6}]),
]


def objects(text):
    found, rest = [], text.strip()
    while rest:
        value, end = json.JSONDecoder().raw_decode(rest)
        found.append(value)
        rest = rest[end:].lstrip()
    return found


def grpcurl(address, method, data, *flags):
    command = ["grpcurl", "-plaintext", *flags, "-d", data, address.removeprefix("grpc://")]
    return subprocess.run([*command, f"farm.Mill/{method}"], capture_output=True, text=True)


@pytest.mark.parametrize(("method", "data", "replies"), CALLS)
def test_each_kind_of_call(address, method, data, replies, request):
    result = run("call", address, f"farm.Mill/{method}", "-d", data)
    assert (result.status, objects(result.text), result.remarks) == (0, replies, "")
    if shutil.which("grpcurl"):
        # grpcurl cannot link the files that Node describes, so it is given the source.
        is_node = "on_node" in request.node.name
        flags = ["-import-path", PROTOS, "-proto", "farm/mill.proto"] if is_node else []
        assert objects(grpcurl(address, method, data, *flags).stdout) == replies


@needs_grpcurl
def test_well_known_types_as_grpcurl_has_them(on_grpcio):
    data = json.dumps(RICH_LOAD)
    theirs = objects(grpcurl(on_grpcio, "Echo", data).stdout)
    assert objects(run("call", on_grpcio, "Echo", stdin=data).text) == theirs == [RICH_LOAD]


def test_text_in_and_out(on_grpcio, tmp_path):
    split = run("call", on_grpcio, "Split", "-d", "count: 3")
    assert split.text.count("count: ") == 3
    (tmp_path / "loads").write_text(split.text)
    assert run("call", on_grpcio, "Sum", "-d", f"@{tmp_path}/loads").text == "count: 6\n"


def test_requests_with_a_framing(on_grpcio, tmp_path):
    (tmp_path / "body").write_bytes(bytes.fromhex("00000000021003") * 2)
    options = ["--framing", "grpc", "-d", f"@{tmp_path}/body"]
    assert objects(run("call", on_grpcio, "Sum", *options).text) == [{"count": 6}]
    assert "the stream has several" in run("call", on_grpcio, "Echo", *options).remarks


def test_replies_come_while_stdin_is_open_and_a_failure_ends_the_command(on_grpcio):
    pipe = subprocess.PIPE
    command = [*COMMAND, "call", on_grpcio, "Chat"]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as chat:
        chat.stdin.write(b'{"count": 2}\n')
        assert json.loads(b"".join(chat.stdout.readline() for _ in range(3))) == {"count": 4}
        chat.stdin.write(b'{"cuont": 2}\n')
        assert chat.wait(30) == 2
        assert b"did you mean 'count'" in chat.stderr.read()


def test_a_deadline_ends_a_stream_that_waits_for_stdin(on_grpcio):
    pipe = subprocess.PIPE
    command = [*COMMAND, "call", on_grpcio, "Chat", "--timeout", "0.2"]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as chat:
        chat.stdin.write(b'{"count": 2}\n')
        assert chat.wait(30) == 1
        assert chat.stderr.read().startswith(b"error: DEADLINE_EXCEEDED")


def test_a_failure_shows_its_code_message_and_details(on_grpcio):
    status = status_pb2.Status(code=8, message="full")
    status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay={"seconds": 3}))
    seal = base64.b64encode(status.SerializeToString()).decode()
    data = json.dumps({"count": 8, "label": "full\x1b[2J", "seal": seal})
    result = run("call", on_grpcio, "Fail", "-d", data)
    assert (result.status, result.text) == (1, "")
    assert result.remarks == (
        "error: RESOURCE_EXHAUSTED: full\\u001b[2J\n"
        "  google.rpc.RetryInfo {\n    retry_delay {\n      seconds: 3\n    }\n  }\n"
    )


def test_listing_and_describing(address):
    assert run("call", address).text.startswith("service farm.Mill {\n  rpc Echo(farm.Load)")
    assert "crop.Oat> storage_bins = 3;" in run("call", address, "Echo", "--describe").text


def test_a_schema_in_place_of_reflection():
    with serving({}) as address:
        assert "give the schema's files instead" in run("call", address).remarks
        result = run("call", address, "Echo", "-s", PROTOS, "-H", "x-a-bin: AP8", "-v")
    assert (result.text, result.remarks.splitlines()) == (
        "{}\n",
        ["note: header x-a-bin: AP8=", "note: trailer x-done: yes"],
    )


@needs_openssl
def test_the_options_of_a_connection_serve_every_command(tmp_path):
    cert, key = certificate(tmp_path, "server", "DNS:mill.test")
    client_cert, client_key = certificate(tmp_path, "client", "DNS:client.test")
    pair = key.read_bytes(), cert.read_bytes()
    credentials = grpc.ssl_server_credentials([pair], client_cert.read_bytes(), True)
    options = ["--cacert", cert, "--cert", client_cert, "--client-key", client_key]
    options += ["--authority", "mill.test", "-H", f"Authorization: {TOKEN}"]
    with serving(reflecting(answer=asking_for_the_token), credentials) as address:
        assert run("call", address, "Echo", "-d", "count: 1", *options).text == "count: 1\n"
        decoded = run("decode", "-", "-s", address, "-t", "Oat", *options, stdin=b"\x08\x07")
        assert decoded.text == "unit_weight: 7\n"


@pytest.mark.parametrize(
    ("arguments", "remark"),
    [
        (["localhost:1"], "grpc://host:port"),
        (["grpc://me:s3cret@127.0.0.1:1"], "grpc://host:port"),
        (["unix:unused", "-H", "Bearer s3cret"], "expected 'NAME: VALUE'"),
        (["unix:unused", "-s", PROTOS, "Echo", "-d", '{"count": "x"}'], "count"),
        (["unix:unused", "-s", PROTOS, "Ecko"], "did you mean 'Echo'"),
    ],
)
def test_mistakes(arguments, remark):
    result = run("call", *arguments)
    assert result.status == 2
    assert remark in result.remarks
    assert "s3cret" not in result.remarks


@pytest.mark.parametrize("request_text", ['{"(unknown)": "+H8F"}', "2047: 5"])
def test_unknown_fields_go_and_come_back(on_grpcio, request_text):
    done = run("call", on_grpcio, "Echo", "-d", request_text, "--to", "json")
    assert objects(done.text) == [{"(unknown)": "+H8F"}]


def test_the_reply_does_not_replace_the_request(on_grpcio, tmp_path):
    (path := tmp_path / "request.json").write_text('{"count": 1}')
    assert run("call", on_grpcio, "Split", "-d", f"@{path}", "-o", path).status == 2
    assert path.read_text() == '{"count": 1}'


def test_a_schema_with_a_lost_service_is_not_exported(tmp_path):
    with serving(reflecting(services=("farm.Mill", "farm.Gone"))) as address:
        export = ["schema", address, "--to", "binpb", "-o", tmp_path / "set.binpb"]
        done = run(*export)
        assert (done.status, "farm.Gone" in done.remarks, list(tmp_path.iterdir())) == (2, True, [])
        assert run(*export, "--skip-invalid").status == 0


def test_requests_and_replies_in_yaml(on_grpcio, tmp_path):
    (tmp_path / "load.yaml").write_text("label: 1.10\n")
    assert run("call", on_grpcio, "Echo", "-d", f"@{tmp_path}/load.yaml").text == 'label: "1.10"\n'
    loads = "---\ncount: 1\n---\ncount: 2\n"
    assert run("call", on_grpcio, "Chat", stdin=loads).text == "---\ncount: 2\n---\ncount: 4\n"
