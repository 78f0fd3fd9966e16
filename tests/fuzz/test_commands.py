"""`dynproto fuzz`, `minimize` and `generate`, on the example's three kinds of target."""

import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import dynproto
from dynproto import fuzz, rpc, text_format
from tests.cli.running import call, on_terminal, run

EXAMPLE = Path(__file__).parents[2] / "examples" / "fuzzing"
POOL = dynproto.load(EXAMPLE / "till.proto")
Order = POOL.message_class("shop.Order")
ORDER = ["-s", "till.proto", "-t", "Order"]
FUNCTION = ["--function", "till.py:total", "--reject", "till.py:BadOrderError"]
FAILING = 'items { name: "fig" cents: 5 } items { name: "yam" count: 2 } coupon: "fig"'


@pytest.fixture(autouse=True)
def beside_the_example(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "a folder's name"))
    Path("seed.txtpb").write_text('items { name: "fig" cents: 5 count: 1 } coupon: "fig"')
    Path("failing.txtpb").write_text(FAILING)


def check_finding(done, cause):
    """The bug is saved shrunk, and its command shows it again."""
    assert (done.status, done.text.count(cause)) == (1, 1), done.remarks
    (file,) = Path("findings").glob("*.binpb")
    order = Order.FromString(file.read_bytes())
    assert order == Order(items=[{"name": order.coupon}], coupon=order.coupon)
    replay = next(line for line in done.text.splitlines() if "--replay" in line)
    again = run(*shlex.split(replay)[1:])
    assert (again.status, cause in again.text) == (1, True), again.remarks


def test_a_function_with_no_seed():
    check_finding(run("fuzz", *ORDER, *FUNCTION, "--runs", 1500), "ZeroDivisionError at till.py")


def test_a_command():
    program = ["--", sys.executable, "till.py", "{}"]
    Path("near.txtpb").write_text('items { name: "f" } coupon: "f"')
    done = run(
        "fuzz", *ORDER, "--seeds", "seed.txtpb", "--seeds", "near.txtpb", "--runs", 2, *program
    )
    check_finding(done, "exit 1: ZeroDivisionError")
    assert "50% accepted" in done.text


@contextmanager
def serving(*arguments):
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            yield f"grpc://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def test_a_grpc_method():
    with serving("till.py", "--serve", "0") as address:
        target = ["--address", address, "--method", "Total", "--rate", 2000]
        done = run("fuzz", "-s", "till.proto", "--seeds", "seed.txtpb", *target, "--runs", 200)
        check_finding(done, "UNKNOWN: Exception calling application")
        report = fuzz.run(Order, fuzz.Method(address, "Total", POOL, rate=50), [Order()], runs=11)
        assert report.seconds >= 0.2
    with pytest.raises(rpc.RpcError, match="UNAVAILABLE"):
        fuzz.run(Order, fuzz.Method(address, "Total", POOL))


def test_a_server_that_dies_is_a_finding():
    program = (
        "import os, till; till.total = lambda o: os._exit(1) if o.coupon else 0; till.serve(0)"
    )
    with serving("-c", program) as address:
        method = fuzz.Method(address, "Total", POOL, restart_wait=0.3)
        report = fuzz.run(Order, method, [Order(), Order(coupon="fig")], runs=50)
    assert report.ending == "target lost"
    assert [(each.cause, each.message.coupon) for each in report.findings] == [
        ("the server died", "fig")
    ]


def test_no_finding_is_success_and_a_terminal_sees_progress():
    target = ["--function", "builtins:repr", "--seconds", 0.5]
    assert "% accepted, 5 of 5 fields, 0 findings\r" in on_terminal("fuzz", *ORDER, *target)
    assert run("fuzz", *ORDER, *FUNCTION, "--replay", "seed.txtpb")[:2] == (0, b"no finding\n")
    assert not Path("findings").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (ORDER, "Give one target"),
        (FUNCTION, "Missing option '--type' or '--class'"),
        ([*ORDER, "--function", "till.py:totl"], "cannot find till.py:totl"),
        ([*ORDER, "--function", "till.py:POOL"], "is not a function"),
        ([*ORDER, *FUNCTION, "--method", "Total"], "needs the address"),
        ([*ORDER, "--", "./absent"], "./absent: no such program"),
    ],
)
def test_mistakes(arguments, complaint):
    done = run("fuzz", *arguments)
    assert (done.status, complaint in done.remarks) == (2, True), done.remarks


def test_minimize_keeps_the_form_of_its_input():
    done = run("minimize", "failing.txtpb", *ORDER, *FUNCTION, "-o", "small.txtpb")
    assert done.status == 0, done.remarks
    smallest = Order(items=[{"name": "fig"}], coupon="fig")
    assert text_format.Parse(Path("small.txtpb").read_text(), Order()) == smallest
    done = run("minimize", "seed.txtpb", *ORDER, *FUNCTION, "-o", "small.txtpb")
    assert (done.status, "does not fail" in done.remarks) == (2, True)
    assert text_format.Parse(Path("small.txtpb").read_text(), Order()) == smallest


def test_generate_varies_seeds():
    assert call("generate", *ORDER, "--seeds", "failing.txtpb", "-n", 30, "-o", "made").status == 0
    made = [Order.FromString(path.read_bytes()) for path in Path("made").iterdir()]
    assert len(made) == 30
    assert sum(order.coupon == "fig" for order in made) > 10


def test_a_run_in_which_nothing_is_accepted_is_no_success():
    done = run("fuzz", *ORDER, "--runs", 3, "--", "sh", "-c", "echo stale token >&2; exit 3")
    assert (done.status, "accepted nothing (exit 3: stale token)" in done.remarks) == (2, True)
