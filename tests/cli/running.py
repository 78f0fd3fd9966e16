"""Runs the command as a user does, in a pipe or on a terminal."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner

from dynproto.cli import main

MODEL = Path(__file__).parents[2] / "examples" / "tiny.onnx"
COMMAND = [sys.executable, "-m", "dynproto"]
_PERSONAL = ("NO_COLOR", "PAGER", "DYNPROTO_PAGER")


class Run(NamedTuple):
    status: int
    data: bytes
    remarks: str

    @property
    def text(self):
        return self.data.decode()


def run(*arguments, stdin=b"", **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=os.environ | environment,
    )
    assert b"Traceback" not in done.stderr
    assert b"error: unexpected" not in done.stderr
    return Run(done.returncode, done.stdout, done.stderr.decode())


def call(*arguments):
    """Run in this process, which is far quicker. It cannot be given stdin."""
    done = CliRunner().invoke(main, [*map(str, arguments)], "", catch_exceptions=False)
    assert "error: unexpected" not in done.stderr, done.stderr
    return Run(done.exit_code, done.stdout_bytes, done.stderr)


def on_terminal(*arguments, **variables):
    """Return what the terminal is sent, by stdout and stderr together."""
    ours, theirs = os.openpty()
    environment = {key: value for key, value in os.environ.items() if key not in _PERSONAL}
    command = [*COMMAND, *map(str, arguments)]
    shown = b""
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=environment | {"TERM": "xterm"} | variables
    ):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen:
            try:
                while chunk := screen.read(65536):
                    shown += chunk
            except OSError:  # How Linux says that the other end is closed.
                pass
    return shown.decode().replace("\r\n", "\n")


def saved(data, name="input"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def refused(*arguments):
    """Return the remarks of a command that must fail, and leave the folder as it was."""

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before, done = files(), call(*arguments)
    assert (done.status, files()) == (2, before), done
    return done.remarks
