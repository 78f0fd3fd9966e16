"""A second process, on the engine that this one is not using. It runs this module."""

import os
import pickle
import subprocess
import sys
import traceback
from pathlib import Path

import dynproto


class OtherEngine:
    def __init__(self):
        self.name = "pure" if dynproto.ENGINE == "native" else "native"
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
            # Left to itself, dynproto takes the native engine if it is built.
            env={k: v for k, v in os.environ.items() if k != "DYNPROTO_ENGINE"}
            | ({"DYNPROTO_ENGINE": "pure"} if self.name == "pure" else {}),
        )
        self.is_available = pickle.load(self._process.stdout) == self.name

    def call(self, function, *arguments):
        pickle.dump((function, arguments), self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def close(self):
        self._process.communicate()
        assert self._process.returncode == 0


def _serve():
    reply = dynproto.ENGINE
    while True:
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        try:
            function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = function(*arguments)
        except Exception:  # noqa: BLE001 - it fails the caller's comparison, which shows it
            reply = traceback.format_exc()


if __name__ == "__main__":
    _serve()
