"""With what Windows lacks taken away."""

import os
import signal
import subprocess
import sys

import pytest

import dynproto
from dynproto import fuzz
from dynproto.fuzz._running.processes import crash, is_crash

SCHEMA = 'syntax = "proto3"; message Jar { int32 size = 1; string label = 2; }'
TAKE_AWAY = """
import os, signal
del os.fork, os.setsid, os.killpg, os.sysconf, signal.SIGKILL, signal.SIGBUS, signal.SIGPIPE
from dynproto.__main__ import main
main()
"""
TARGET = """
import os

class Unfit(Exception):
    pass

def check(jar):
    if jar.size > 100:
        os.abort()
    if jar.size < 0:
        raise Unfit
"""


@pytest.fixture
def Jar(monkeypatch):
    for name in ("fork", "setsid", "killpg"):
        monkeypatch.delattr(os, name)
    monkeypatch.delattr(signal, "SIGKILL")
    return dynproto.load({"jar.proto": SCHEMA}).message_class("Jar")


def test_a_command(Jar):
    command = fuzz.Command(["sh", "-c", "if grep -q fig {}; then kill -SEGV $$; fi"])
    report = fuzz.run(Jar, command, seeds=[Jar(size=3, label="a fig")], runs=5)
    assert [(each.cause, each.message) for each in report.findings] == [
        ("SIGSEGV", Jar(label="fig"))
    ]
    assert fuzz.replay(Jar(), fuzz.Command(["sleep", "60"]), timeout=0.05).kind == "hang"


def test_a_function_that_cannot_be_sent(Jar):
    with pytest.raises(TypeError, match="top level of a module"):
        fuzz.run(Jar, lambda jar: None)


def test_the_commands_with_a_function(tmp_path):
    (tmp_path / "jar.proto").write_text(SCHEMA)
    (tmp_path / "target.py").write_text(TARGET)
    (tmp_path / "big.txtpb").write_text('size: 101 label: "fig"')
    options = "-s jar.proto -t Jar --function target.py:check --reject target.py:Unfit"

    def call(words):
        command = [sys.executable, "-c", TAKE_AWAY, *words.split(), *options.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    done = call("minimize big.txtpb")
    assert (done.stdout, "SIGABRT at target.py:9" in done.stderr) == ("size: 101\n", True)
    (tmp_path / "unfit.txtpb").write_text("size: -1")
    done = call("fuzz --replay unfit.txtpb")
    assert (done.stdout, done.returncode) == ("no finding\n", 0)


def test_the_status_of_a_crash_on_windows():
    assert is_crash(0xC0000005, "")
    assert crash(0xC0000005, "", b"").cause == "exception 0xc0000005"
