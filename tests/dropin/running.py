"""Runs programs in processes of their own, since a process has one backend for life."""

import os
import subprocess
import sys
from pathlib import Path

from dynproto import dropin

PROGRAMS = Path(__file__).parent / "programs"


def python(*arguments, on_dynproto=False, **variables):
    environment = os.environ | variables
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=dropin.environment(environment) if on_dynproto else environment,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def lines_of(program, *arguments, on_dynproto):
    """Return what one of programs/ prints after its first line, which names its backend."""
    done = python(PROGRAMS / f"{program}.py", *arguments, on_dynproto=on_dynproto)
    assert done.returncode == 0, done.stderr
    backend, *lines = done.stdout.split("\n")[:-1]
    assert backend == ("dynproto" if on_dynproto else "upb")
    assert lines
    return lines


def assert_same_on_both(program, *arguments):
    theirs, ours = (lines_of(program, *arguments, on_dynproto=each) for each in (False, True))
    assert [pair for pair in zip(theirs, ours, strict=True) if pair[0] != pair[1]][:10] == []
    return ours
