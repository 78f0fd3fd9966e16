"""How long `dynproto browse` takes to show a 90 MB model, from the start of its process.

Usage: python -m benchmarks.browsing

The peer only loads the model with `onnx`, and shows nothing.
"""

import os
import subprocess
import sys
import time

from benchmarks.timing import figure
from benchmarks.workloads import large_model_path

ROUNDS = 5


def until_shown(sign, *arguments):
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "LINES": "40"}
    start, screen = time.perf_counter(), b""
    with subprocess.Popen(
        [sys.executable, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        while sign not in screen:
            screen += os.read(ours, 1 << 16)
        seconds = time.perf_counter() - start
        process.kill()
    os.close(ours)
    return seconds


def main():
    path = str(large_model_path())
    browse = (b"torch_jit", "-m", "dynproto", "browse", path)
    jobs = {
        "onnx.load": (b"torch_jit", "-c", f"import onnx; print(onnx.load({path!r}).graph.name)"),
        "browse": browse,
        "browse --type onnx.ModelProto": (*browse, "--type", "onnx.ModelProto"),
        "browse --raw": (*browse, "--raw"),
    }
    rounds = [[until_shown(*job) for job in jobs.values()] for _ in range(ROUNDS)]
    best = list(map(min, zip(*rounds, strict=True)))
    print("| Job | Seconds | Times the speed of onnx.load |\n|---|---|---|")
    for name, seconds in zip(jobs, best, strict=True):
        print(f"| `{name}` | {seconds:.2f} | {figure(best[0] / seconds)} |")


if __name__ == "__main__":
    main()
