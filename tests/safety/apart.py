"""Runs work that might crash in a process of its own, so that a crash is one test's failure."""

import json
import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

import dynproto

IS_SANITIZED = "libasan" in os.environ.get("LD_PRELOAD", "")
_SECONDS = 300

native_only = pytest.mark.skipif(dynproto.ENGINE != "native", reason="only native code can crash")
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks for each case")


def failures_of(module, *arguments):
    """Run a module whose main part calls `report`, and return its failures and its case count."""
    # Without the sanitizer, CPython's own checks are the best way to notice freed memory.
    environment = {"PYTHONMALLOC": "debug", **os.environ}
    command = [sys.executable, "-m", module.__name__, *map(str, arguments)]
    root = Path(__file__).parents[2]
    return json.loads(subprocess.check_output(command, env=environment, cwd=root))


def report(cases):
    """Run each of the named functions in a fork of its own, and print which did not return."""
    failures, count = [], 0
    for name, case in cases:
        count += 1
        if status := _status_of(case):
            failures.append(f"{name}: {signal.Signals(-status).name if status < 0 else 'failed'}")
    print(json.dumps([failures, count]))


def _status_of(case):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    signal.alarm(_SECONDS)
    try:
        case()
    except BaseException:  # noqa: BLE001 - a fork must never return to its parent's loop
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
