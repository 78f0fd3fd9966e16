"""`python -m benchmarks.dropin` prints how many times as fast programs are with the drop-in."""

import compileall
import os
import resource
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import dynproto
from benchmarks.timing import best_times, figure
from dynproto import dropin

# Each job of jobs.py, with its label.
JOBS = {
    "onnx_build": "onnx: build a model with `helper`",
    "onnx_read": "onnx: load a model, read its nodes",
    "onnx_edit": "onnx: load, rename everything, save",
    "otlp_build": "OTLP: encode spans",
    "otlp_read": "OTLP: parse and read spans",
    "plus_build": "proto-plus: build",
    "plus_read": "proto-plus: parse and read fields",
    "plus_to_dict": "proto-plus: `to_dict`",
    "plus_to_json": "proto-plus: `to_json`",
    "plus_from_json": "proto-plus: `from_json`",
    "small_request": "A request of one field, there and back",
    "to_json": "`json_format.MessageToJson`",
    "from_json": "`json_format.Parse`",
    "to_text": "`text_format.MessageToString`",
    "from_text": "`text_format.Parse`",
    "to_str": "`str`",
}
_ROUNDS = 21
# The last shows the fixed cost, with next to nothing to set it against.
IMPORTS = ["onnx", "google.cloud.secretmanager", "google.protobuf.empty_pb2"]
ENVIRONMENTS = (dict(os.environ), dropin.environment())


def _ask(worker: subprocess.Popen, job: str, count: int) -> float:
    print(job, count, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def _import(module: str, environment: dict[str, str], count: int) -> float:
    """Return the CPU seconds of whole processes, which NumPy's idle threads must not swell."""
    environment = environment | {"OPENBLAS_NUM_THREADS": "1"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for _ in range(count):
        subprocess.run([sys.executable, "-c", f"import {module}"], env=environment, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _print_row(label: str, times: list[float]) -> None:
    scale, unit = (1e3, "ms") if times[0] > 1e-4 else (1e6, "µs")
    upb, ours = (f"{figure(seconds * scale)} {unit}" for seconds in times)
    ratio = times[0] / times[1]
    print(f"| {label} | {upb} | {ours} | {figure(ratio)} |", flush=True)


def main(words: list[str]) -> None:
    """With words, run only the jobs whose names hold one of them."""
    compileall.compile_dir(Path(dynproto.__file__).parent, quiet=1)
    if hasattr(os, "sched_setaffinity"):  # Both workers must meet the same core.
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print("| Job | upb | Drop-in | Times as fast |\n|---|--:|--:|--:|")
    command = [sys.executable, "-m", "benchmarks.dropin.jobs"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        workers = [
            stack.enter_context(subprocess.Popen(command, env=e, **pipes)) for e in ENVIRONMENTS
        ]
        assert [worker.stdout.readline() for worker in workers] == ["False\n", "True\n"]
        for job, label in JOBS.items():
            if any(word in job for word in words or [""]):
                runs = [partial(_ask, worker, job) for worker in workers]
                _print_row(label, best_times(*runs, rounds=_ROUNDS))
    for module in IMPORTS if "import" in (words or ["import"]) else ():
        runs = [partial(_import, module, environment) for environment in ENVIRONMENTS]
        _print_row(f"Start Python, `import {module}`", best_times(*runs))


if __name__ == "__main__":
    main(sys.argv[1:])
