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

# Each job of jobs.py, with its label and its target.
JOBS = {
    "onnx_build": ("onnx: build a model with `helper`", 1.5),
    "onnx_read": ("onnx: load a model, read its nodes", 1),
    "onnx_edit": ("onnx: load, rename everything, save", 1),
    "otlp_build": ("OTLP: encode spans", 1.5),
    "otlp_read": ("OTLP: parse and read spans", 1),
    "plus_build": ("proto-plus: build", 1),
    "plus_read": ("proto-plus: parse and read fields", 1),
    "plus_to_dict": ("proto-plus: `to_dict`", 8),
    "plus_to_json": ("proto-plus: `to_json`", 30),
    "plus_from_json": ("proto-plus: `from_json`", 1),
    "small_request": ("A request of one field, there and back", 1),
    "to_json": ("`json_format.MessageToJson`", 1),
    "from_json": ("`json_format.Parse`", 1),
    "to_text": ("`text_format.MessageToString`", 1),
    "from_text": ("`text_format.Parse`", 1),
    "to_str": ("`str`", 1),
}
_ROUNDS = 21
# The last shows the fixed cost, with next to nothing to set it against.
IMPORTS = {
    "onnx": 1 / 1.3,
    "google.cloud.secretmanager": 1 / 1.3,
    "google.protobuf.empty_pb2": None,
}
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


def _print_row(label: str, target: float | None, times: list[float]) -> None:
    scale, unit = (1e3, "ms") if times[0] > 1e-4 else (1e6, "µs")
    upb, ours = (f"{figure(seconds * scale)} {unit}" for seconds in times)
    ratio = times[0] / times[1]
    verdict = "" if target is None else figure(target) + (", missed" if ratio < target else "")
    print(f"| {label} | {upb} | {ours} | {figure(ratio)} | {verdict} |", flush=True)


def main(words: list[str]) -> None:
    """With words, run only the jobs whose names hold one of them."""
    compileall.compile_dir(Path(dynproto.__file__).parent, quiet=1)
    if hasattr(os, "sched_setaffinity"):  # Both workers must meet the same core.
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    print("| Job | upb | Drop-in | Times as fast | Target |\n|---|--:|--:|--:|--:|")
    command = [sys.executable, "-m", "benchmarks.dropin.jobs"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        workers = [
            stack.enter_context(subprocess.Popen(command, env=e, **pipes)) for e in ENVIRONMENTS
        ]
        assert [worker.stdout.readline() for worker in workers] == ["False\n", "True\n"]
        for job, (label, target) in JOBS.items():
            if any(word in job for word in words or [""]):
                runs = [partial(_ask, worker, job) for worker in workers]
                _print_row(label, target, best_times(*runs, rounds=_ROUNDS))
    for module, target in IMPORTS.items() if "import" in (words or ["import"]) else ():
        runs = [partial(_import, module, environment) for environment in ENVIRONMENTS]
        _print_row(f"Start Python, `import {module}`", target, best_times(*runs))


if __name__ == "__main__":
    main(sys.argv[1:])
