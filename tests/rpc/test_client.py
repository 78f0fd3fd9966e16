import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from uuid import uuid4

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

import dynproto
from dynproto import json_format, rpc
from tests.rpc.servers import (
    PROTOS,
    TOKEN,
    googles_pool,
    needs_node,
    reflecting,
    serving,
    serving_on_node,
)
from tests.support.oracle import google_class
from tests.support.wire import delimited

BLIGHT = {"type_url": "type.googleapis.com/crop.Blight", "value": delimited(1, "north")}


@pytest.fixture
def client(address):
    with rpc.Client(address) as client:
        yield client


@pytest.fixture
def grpcio(on_grpcio):
    with rpc.Client(on_grpcio) as client:
        yield client


def test_the_four_kinds_of_call(client):
    reply = client.call("farm.Mill/Echo", {"storage_bins": {"a": {"unit_weight": 7}}})
    assert reply.storage_bins["a"].unit_weight == 7
    assert [each.count for each in client.call("farm.Mill/Split", {"count": 3})] == [1, 2, 3]
    assert client.call("farm.Mill/Sum", ({"count": n} for n in range(5))).count == 10
    assert [each.count for each in client.call("farm.Mill/Chat", [{"count": 4}, {}])] == [8, 0]


def test_a_conversation_goes_turn_by_turn(client):
    requests = Queue()
    replies = client.call("Chat", iter(requests.get, None))
    count = 1
    for _ in range(3):
        requests.put({"count": count})
        count = next(replies).count
    requests.put(None)
    assert (count, list(replies)) == (8, [])


def test_each_form_of_request(grpcio):
    ours = grpcio.pool.message_class("farm.Load")(seal=b"\xff", at={"seconds": 1})
    for request in (
        ours,
        ours.SerializeToString(),
        {"seal": b"\xff", "at": {"seconds": 1}},
        {"seal": "/w==", "at": "1970-01-01T00:00:01Z"},
        dynproto.load(PROTOS).message_class("farm.Load").FromString(ours.SerializeToString()),
        google_class(googles_pool(), "farm.Load").FromString(ours.SerializeToString()),
    ):
        assert grpcio.call("Echo", request) == ours
    assert grpcio.call("Echo").ByteSize() == grpcio.call("Sum").ByteSize() == 0
    assert grpcio.call("Sum", {"count": 5}).count == 5


@pytest.mark.parametrize("method", ["Echo", "Split", "Sum", "Chat"])
def test_a_wrong_request_is_refused_before_it_is_sent(grpcio, method):
    with pytest.raises(TypeError, match=r"must be a farm\.Load or a dict, got crop\.Oat"):
        grpcio.call(method, grpcio.pool.message_class("crop.Oat")())
    with pytest.raises(ValueError, match="did you mean 'count'"):
        grpcio.call(method, {"cuont": 1})


def test_a_fault_in_the_callers_stream_is_raised_and_cancels_the_call(client):
    def requests():
        yield {"count": 1}
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        client.call("Sum", requests())


def test_names(grpcio):
    echo = grpcio.pool.FindMethodByName("farm.Mill.Echo")
    for name in ("farm.Mill/Echo", "/farm.Mill/Echo", "farm.Mill.Echo", "Mill/Echo", "Echo", echo):
        assert grpcio.method(name) is echo
    assert [service.full_name for service in grpcio.services] == ["farm.Mill"]
    with pytest.raises(KeyError, match=r"did you mean 'farm\.Mill/Echo'"):
        grpcio.method("farm.Mill/Ecko")
    with pytest.raises(KeyError, match="is a service; its methods are Echo, Split"):
        grpcio.method("Mill")


def test_a_failure_carries_its_status(client):
    status = status_pb2.Status(code=3, message="too damp")
    violation = {"field": "moisture", "description": "over 14"}
    status.details.add().Pack(error_details_pb2.BadRequest(field_violations=[violation]))
    status.details.add(type_url="x/no.Such", value=b"\x08\x01")
    with pytest.raises(rpc.RpcError) as caught:
        client.call("Fail", {"count": 3, "label": "too damp", "seal": status.SerializeToString()})
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.code, error.number, error.message) == ("INVALID_ARGUMENT", 3, "too damp")
        assert error.details[0].field_violations[0].field == "moisture"
        assert error.details[1].type_url == "x/no.Such"
        assert str(error).startswith("INVALID_ARGUMENT: too damp\n  google.rpc.BadRequest {\n")


def test_the_server_is_asked_for_the_type_of_an_any(grpcio):
    status = status_pb2.Status(details=[BLIGHT]).SerializeToString()
    with pytest.raises(rpc.RpcError) as caught:
        grpcio.call("Fail", {"count": 9, "seal": status})
    assert caught.value.details[0].field == "north"


def test_an_any_in_a_reply_is_expanded(grpcio):
    info = {"type_url": "x/google.rpc.ErrorInfo", "value": delimited(1, "damp")}
    for extra, name, value in ((BLIGHT, "field", "north"), (info, "reason", "damp")):
        reply = grpcio.call("Echo", {"extra": extra})
        assert json_format.MessageToDict(reply)["extra"][name] == value


def test_damaged_details_leave_the_code_and_message(grpcio):
    with pytest.raises(rpc.RpcError, match=r"^NOT_FOUND: gone$"):
        grpcio.call("Fail", {"count": 5, "label": "gone", "seal": b"\xff"})


def test_a_stream_that_fails_gives_its_replies_first(client):
    replies = client.call("Split", {"count": 2, "label": "jam"})
    assert [next(replies).count, next(replies).count] == [1, 2]
    with pytest.raises(rpc.RpcError, match="ABORTED: jammed"):
        next(replies)


def test_metadata_goes_both_ways(on_grpcio):
    with rpc.Client(on_grpcio, metadata={"X-A": "1", "x-b": "2"}) as client:
        call = client.start("Echo", metadata=[("x-b", "3\n"), ("x-c-bin", b"\0\xff")])
        assert len(list(call)) == 1
        assert dict(call.headers) == {"x-a": "1", "x-b": "3", "x-c-bin": b"\0\xff"}
        assert call.trailers == (("x-done", "yes"),)


def test_a_deadline(grpcio):
    with pytest.raises(rpc.RpcError) as caught:
        grpcio.call("Echo", {"label": "stall"}, timeout=0.05)
    assert caught.value.code == "DEADLINE_EXCEEDED"


def test_an_error_does_not_repeat_a_secret(grpcio):
    with pytest.raises(rpc.RpcError, match=r"UNAUTHENTICATED: bad \[hidden\]; check") as caught:
        grpcio.call("Fail", {"count": 16, "label": f"bad {TOKEN[7:]}"}, metadata={"auth": TOKEN})
    assert TOKEN[7:] not in repr(caught.value)
    assert caught.value.message == f"bad {TOKEN[7:]}"


@pytest.mark.parametrize("method", ["call", "start"])
def test_a_long_status_keeps_its_code(grpcio, method):
    with pytest.raises(rpc.RpcError) as caught:
        list(
            getattr(grpcio, method)(
                "Fail", {"count": 5, "label": "x" * 20_000, "seal": bytes(10**5)}
            )
        )
    assert (caught.value.code, len(caught.value.message)) == ("NOT_FOUND", 20_000)


def test_a_socket_in_a_deep_folder(tmp_path, monkeypatch):
    (deep := tmp_path / ("d" * 110)).mkdir()
    monkeypatch.chdir(deep)
    with serving(reflecting(), socket="till.sock") as address:
        for each in (address, f"unix:{deep}/till.sock"):
            with rpc.Client(each) as client:
                assert client.call("Echo", {"count": 1}).count == 1


@pytest.mark.skipif(sys.platform != "linux", reason="abstract sockets are Linux's")
def test_an_abstract_socket():
    with serving(reflecting(), socket=f"dynproto/{uuid4()}", scheme="unix-abstract") as address:
        assert dynproto.load(address).FindServiceByName("farm.Mill")


def test_a_given_pool_and_channel_need_no_reflection():
    with serving({}) as address, grpc.insecure_channel(address.removeprefix("grpc://")) as channel:
        for _ in range(2):  # Closing a client leaves the caller's channel open.
            with rpc.Client(channel, dynproto.load(PROTOS)) as client:
                assert client.call("Echo", {"count": 1}).count == 1
        with pytest.raises(ValueError, match="closed"):
            client.call("Echo")


def test_a_server_that_has_gone(tmp_path):
    with rpc.Client(f"unix:{tmp_path}/gone", dynproto.load(PROTOS)) as client:
        for method in ("Echo", "Sum"):
            with pytest.raises(rpc.RpcError, match=r"UNAVAILABLE: .*nothing is listening"):
                client.call(method)


def test_a_unary_method_must_reply_once(on_grpcio):
    sources = {"m.proto": "package farm; message L {optional int32 n = 2;}"}
    sources["m.proto"] += "service Mill { rpc Split(L) returns (L); }"
    with rpc.Client(on_grpcio, dynproto.load(sources)) as client:
        for count, fault in ((0, "no reply"), (2, "more than one reply")):
            with pytest.raises(rpc.RpcError, match=fault):
                list(client.start("Split", {"n": count}))


def test_threads_share_a_client(grpcio):
    with ThreadPoolExecutor(4) as threads:
        counts = threads.map(lambda n: grpcio.call("Echo", {"count": n}).count, range(20))
        assert list(counts) == list(range(20))


def test_describing():
    with rpc.Client("unix:unused", dynproto.load(PROTOS)) as client:
        assert "  rpc Chat(stream farm.Load) returns (stream farm.Load);\n" in client.describe()
        text = client.describe("Echo")
    assert text.startswith("// Gives back what it is given.\nrpc Echo(farm.Load) returns")
    assert "  map<string, crop.Oat> storage_bins = 3;\n" in text
    assert "  oneof route {\n    string road = 8;\n    uint64 river = 9;\n  }\n" in text
    assert "  optional double moisture = 10;\n" in text
    assert text.endswith("enum crop.Grade {\n  GRADE_UNSPECIFIED = 0;\n  FINE = 1;\n}\n")


@needs_node
def test_node_with_its_default_names():
    with serving_on_node() as address, rpc.Client(address) as client:
        request = {"storageBins": {"a": {"unitWeight": "7"}}, "at": "2020-01-01T00:00:00Z"}
        request |= {"notes": {"a": [1.5, None]}, "lot": 3, "moisture": 0.0, "river": "5"}
        assert json_format.MessageToDict(client.call("Echo", request)) == request
