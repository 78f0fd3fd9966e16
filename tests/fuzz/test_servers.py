"""`fuzz.run_server`, on servers that keep state. All are on loopback."""

import logging
import shlex
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest

from dynproto import fuzz, tools
from tests.cli.running import call
from tests.fuzz.graded import at_first_finding
from tests.fuzz.library import POOL, Book, Library, Query, Shelf, serving

FAST = {"rate": 100_000, "timeout": 60}
BOOKS = ["CreateShelf", "CreateBook", "GetBook", "DeleteBook", "ListBooks"]


@pytest.fixture(autouse=True)
def in_a_folder_with_no_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("grpc._server"), "disabled", True)


def until_found(library, **options):
    with serving(library) as address:
        stop = at_first_finding()
        return fuzz.run_server(address, POOL, output="found", progress=stop, **FAST | options)


def names(finding):
    return [method.removeprefix("library.Library/") for method, _ in finding.calls]


def on_a_fresh_server(finding, *bugs):
    with serving(Library(*bugs, seed=1)) as address:
        return fuzz.replay(finding.file, fuzz.Server(address, POOL, rate=100_000))


@pytest.mark.parametrize("ids", ["random", "counted"])
def test_a_bug_that_needs_four_calls_is_those_calls_and_replays_with_other_ids(ids):
    (finding,) = until_found(Library("stale index", ids), methods=BOOKS).findings
    assert names(finding) == ["CreateShelf", "CreateBook", "DeleteBook", "GetBook"]
    assert finding.calls[0][1] == Shelf()
    again = on_a_fresh_server(finding, "stale index", ids)
    assert (again.cause, names(again)) == (finding.cause, names(finding))
    assert again.message.book_id != finding.message.book_id
    assert on_a_fresh_server(finding, ids) is None


def test_a_name_that_the_client_chose_is_passed_on():
    (finding,) = until_found(Library("rewritten note"), seed=1).findings
    assert names(finding) == ["PutNote", "PutNote", "GetNote"]
    assert names(on_a_fresh_server(finding, "rewritten note")) == names(finding)


def test_a_bug_that_needs_a_stream_of_three():
    (finding,) = until_found(Library("stream")).findings
    assert finding.calls == [("library.Library/Import", [Book()] * 3)]
    assert on_a_fresh_server(finding, "stream").calls == finding.calls


def test_state_that_no_value_names_still_replays():
    (finding,) = until_found(Library("any note"), methods=["PutNote", "Search"]).findings
    assert on_a_fresh_server(finding, "any note").cause == finding.cause


def test_findings_differ_by_the_servers_own_words_and_not_by_its_echoes():
    with serving(Library("keys", "echo")) as address:
        report = fuzz.run_server(address, POOL, methods=["Search"], runs=150, **FAST)
    assert sorted(each.cause.partition("application ")[2] for each in report.findings) == [
        "Input is undefined",
        "cursor",
        "shard",
    ]


def test_a_sound_server_by_reflection_and_what_was_never_reached():
    with serving(library := Library()) as address:
        report = fuzz.run_server(address, runs=250, words=["mallory"], **FAST)
    assert (report.runs, report.findings, report.trouble) == (250, [], "")
    assert report.unreached_methods == ["library.Library/Burn"]
    assert report.complaint == "NOT_FOUND: there is no book"
    assert any(name == "Search" and "mallory" in sent.text for name, sent in library.calls)
    shelves = [sent for name, sent in library.calls if name == "CreateShelf"]
    assert len(shelves) > 10
    assert max(len(shelf.theme) for shelf in shelves) <= 20


def test_rules_are_broken_on_request():
    (finding,) = until_found(Library("unchecked"), rules="break").findings
    assert (names(finding), len(finding.message.theme)) == (["CreateShelf"], 21)
    with serving(Library()) as address, pytest.raises(ValueError, match="no protovalidate rule"):
        fuzz.run_server(address, POOL, methods=["Search"], rules="break")


def test_a_rule_that_cannot_be_met_is_named_before_any_call():
    with serving(library := Library()) as address, pytest.raises(tools.RuleError, match="theme"):
        fuzz.run_server(address, POOL, methods=["CreateShelf"], rules="break", max_size=10)
    assert library.calls == []


def test_a_stream_that_is_watched_is_no_hang():
    with serving(Library("silence")) as address:
        report = fuzz.run_server(address, POOL, methods=["Watch"], runs=2, timeout=0.1)
    assert (report.findings, report.complaint) == ([], "a stream that stays open and silent")


def test_a_damaged_record_is_refused():
    Path("a.json").write_text('{"dynproto_finding": 1, "calls": [{"method": "Search"}]}')
    with serving(Library()) as address:
        done = call("fuzz", "--replay", "a.json", address)
    assert (done.status, "calls are damaged" in done.remarks) == (2, True)


def test_the_rate_holds():
    with serving(Library()) as address:
        assert fuzz.run_server(address, POOL, runs=11, rate=50).seconds >= 0.2


def test_every_method_that_is_named_is_called_and_the_printed_command_replays():
    options = ["--method", "Import", "--method", "Search", "--rate", 100_000, "--runs", 40]
    with serving(library := Library("stream")) as address:
        done = call("fuzz", address, *options)
        assert (done.status, {name for name, _ in library.calls}) == (1, {"Import", "Search"})
        replay = next(line for line in done.text.splitlines() if "--replay" in line)
        again = call(*shlex.split(replay)[1:])
    assert (again.status, "the batch is full" in again.text) == (1, True)


@pytest.mark.parametrize(
    ("bug", "rules", "complaint"),
    [
        ("closed", "obey", "the library is closed"),
        ("expiry", "obey", "the token has expired"),
        ("expiry", "break", "the token has expired"),
    ],
)
@pytest.mark.parametrize("runs", [15, 150])
def test_a_server_that_turns_calls_away_is_no_success(bug, rules, complaint, runs):
    options = ["--method", "CreateShelf", "--rate", 100_000, "--runs", runs, "--rules", rules]
    with serving(Library(bug)) as address:
        done = call("fuzz", address, *options)
    assert (done.status, complaint in done.remarks) == (2, True), done.remarks


def test_an_input_that_makes_all_later_calls_hang_is_blamed():
    seeds = [Query(text="fine"), Query(text="poison"), Query()]
    with serving(Library("jam")) as address:
        method = fuzz.Method(address, "Search", POOL, restart_wait=0)
        report = fuzz.run(Query, method, seeds, timeout=1)
    assert [(each.kind, each.message) for each in report.findings] == [("hang", seeds[1])]
    assert (report.ending, "stuck" in report.trouble) == ("target lost", True)


@contextmanager
def restarting(*bugs):
    """Yield the address of a server in a process of its own, which comes back when it dies."""
    address, is_over, started = f"unix:{Path('socket').absolute()}", False, threading.Event()
    command = [sys.executable, "-m", "tests.fuzz.library", address, *bugs]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    def keep_up():
        while not is_over:
            with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as server:
                server.stdout.readline()
                started.set()
                while not is_over and server.poll() is None:
                    threading.Event().wait(0.02)

    keeper = threading.Thread(target=keep_up)
    keeper.start()
    try:
        started.wait()
        yield address
    finally:
        is_over = True
        keeper.join()


def test_a_seed_or_a_replay_that_kills_the_server_is_a_finding():
    seed = Query(text="poison")

    def stop(report):
        if report.findings:
            raise KeyboardInterrupt

    with restarting("death") as address:
        report = fuzz.run_server(address, POOL, seeds=[seed], output="found", progress=stop)
    (finding,) = report.findings
    assert (finding.cause, finding.message) == ("Search: the server died", seed)
    with restarting("death") as address:
        assert fuzz.replay(finding.file, fuzz.Server(address, POOL)).cause == finding.cause


@pytest.fixture
def no_connections(monkeypatch):
    """Even a guard that is broken then reaches nothing."""

    class ConnectedError(BaseException):
        pass

    def refuse(*arguments):
        raise ConnectedError

    for name in ("insecure_channel", "secure_channel"):
        monkeypatch.setattr(grpc, name, refuse)
    return ConnectedError


@pytest.mark.parametrize(
    "address",
    [
        "grpc://192.0.2.1:50051",
        "grpcs://shop.invalid",
        "grpc://localhost.invalid:1",
        "grpc://127.0.0.1.invalid:1",
        "grpc://localhost@shop.invalid:1",
        "grpc://[2001:db8::1]:1",
    ],
)
def test_an_address_that_is_not_loopback_is_refused(address, no_connections):
    for start in (
        lambda: fuzz.run_server(address),
        lambda: fuzz.Method(address, "Search"),
        lambda: fuzz.Server(address, is_mine="no"),
    ):
        with pytest.raises(ValueError, match="not loopback"):
            start()
    for arguments in ([address], ["--address", address, "--method", "A", "-s", address]):
        done = call("fuzz", *arguments)
        assert (done.status, "--my-server" in done.remarks) == (2, True)


def test_its_owner_may_say_so_and_loopback_needs_no_word(no_connections):
    with pytest.raises(no_connections):
        call("fuzz", "grpc://shop.invalid:1", "--my-server")
    for address in ("grpc://LOCALHOST:1", "grpcs://127.8.0.1", "grpc://[::1]:1", "unix:socket"):
        with pytest.raises(no_connections):
            fuzz.run_server(address)
