"""The figures that need a process of their own: starting, the pure engines, and memory."""

import compileall
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from timeit import Timer
from typing import Any

import dynproto
import embedded_descriptors
from benchmarks import libraries, rows, workloads
from benchmarks.timing import Result, best_times, compare

_PURE = {"DYNPROTO_ENGINE": "pure", "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}


def _apart(function: Callable[..., Any], *arguments: Any, **environment: str) -> Any:
    """Call a function of this module in a new process."""
    done = subprocess.run(
        [sys.executable, "-m", __name__],
        input=pickle.dumps((function.__name__, arguments)),
        stdout=subprocess.PIPE,
        env=os.environ | environment,
        check=True,
    )
    return pickle.loads(done.stdout)


def first_message() -> Iterator[Result]:
    # pip compiled the peer's files, and an editable install has not compiled ours.
    for package in (dynproto, embedded_descriptors):
        compileall.compile_dir(package.__path__[0], quiet=1)
    write = "(seconds=1).SerializeToString()"
    ours = f"import dynproto as d; d.default_pool.message_class('google.protobuf.Timestamp'){write}"
    theirs = f"from google.protobuf.timestamp_pb2 import Timestamp; Timestamp{write}"
    commands = [[sys.executable, "-c", code] for code in (ours, theirs)]
    timers = [Timer(partial(subprocess.run, each, check=True)).timeit for each in commands]
    our_time, their_time = best_times(*timers, rounds=30)
    yield Result("Start Python, write a message", "Google", {"start": their_time / our_time})


def _pure_results() -> list[Result]:
    return list(compare(rows.PURE, workloads.canonical()))


def pure_engines() -> list[Result]:
    return _apart(_pure_results, **_PURE)


def _status(name: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(name))


def _peak_growth(library: str, workload: workloads.Workload, path: str, statement: str) -> int:
    names = {**getattr(libraries, library)(workload), **rows.HELPERS, "path": Path(path)}
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _status("VmRSS")
    exec(statement, names)
    return _status("VmHWM") - before


def memory(folder: Path) -> Iterator[tuple[str, float, float]]:
    """Yield the peak growth of a process, in sizes of the file that it reads, for us and upb."""
    parse = "m = parse(path.read_bytes())"
    cases = [
        (each, "list its nodes", f"{parse}; [node.op_type for node in m.graph.node]")
        for each in workloads.large()
    ]
    largest = sorted(workloads.canonical(), key=lambda workload: -len(workload.data))[:4]
    cases += [
        (each, "one pass over every field", f"{parse}; read_all(m)")
        for each in [cases[0][0], *largest]
    ]
    for workload, job, statement in cases:
        path = folder / "input"
        path.write_bytes(workload.data)
        ours, theirs = (
            _apart(_peak_growth, library, workload._replace(data=b""), str(path), statement)
            for library in ("ours", "google")
        )
        yield f"{workload.name}: {job}", ours / len(workload.data), theirs / len(workload.data)


def wide_memory() -> tuple[str, float, float]:
    """Return the growth of a process for each message of a wide type that it reads and keeps."""
    count, workload = 50_000, workloads.wide()
    statement = f"kept = [parse({workload.data!r}) for _ in range({count})]; [m.f250 for m in kept]"
    ours, theirs = (
        _apart(_peak_growth, library, workload, "", statement) for library in ("ours", "google")
    )
    return workload.name, ours / count, theirs / count


if __name__ == "__main__":
    name, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(globals()[name](*arguments), sys.stdout.buffer)
