"""`fuzz.run` beside atheris on graded targets, and a command beside a bare `subprocess` loop.

Usage: python -m benchmarks.guidance [MOST_RUNS]
"""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median_low
from time import perf_counter

from dynproto import fuzz
from tests.fuzz.graded import TARGETS, Job, at_first_finding

ROOT = Path(__file__).resolve().parents[1]
SEEDS = range(1, 6)
MOST_RUNS = 20_000
_TIMED_RUNS = 10_000
_TIMED_COMMANDS = 500
_ROUNDS = 3
_UNDER_ATHERIS = """
import atheris, sys, time
from dynproto import fuzz
from tests.fuzz.graded import TARGETS, Job

def trivial(job):
    calls.append(time.perf_counter())
    if len(calls) == {timed}:
        print("rate:", len(calls) / (calls[-1] - calls[0]), flush=True)

calls = []
atheris.enabled_hooks.add("str")
fuzz.run_atheris(Job, TARGETS.get({name!r}, trivial), sys.argv)
"""


def _atheris(name: str, seed: int, runs: int) -> str:
    program = _UNDER_ATHERIS.format(name=name, timed=_TIMED_RUNS)
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"-seed={seed}", f"-runs={runs}", f"-artifact_prefix={folder}/"]
        command = [sys.executable, "-c", program, *flags, "-print_final_stats=1"]
        done = subprocess.run(command, cwd=ROOT, capture_output=True)
    return (done.stdout + done.stderr).decode(errors="replace")


def _theirs(name: str, seed: int, most: int) -> int:
    printed = _atheris(name, seed, most)
    (runs,) = re.findall(r"stat::number_of_executed_units: (\d+)", printed)
    return int(runs) if "PlantedError" in printed else most + 1


def _ours(name: str, seed: int, most: int) -> int:
    report = fuzz.run(Job, TARGETS[name], runs=most, seed=seed, progress=at_first_finding())
    return report.runs if report.findings else most + 1


def _cell(counts: list[int], most: int) -> str:
    middle, worst = (
        f"{count:,}" if count <= most else f"over {most:,}"
        for count in (median_low(counts), max(counts))
    )
    return middle if middle == worst else f"{middle} ({worst})"


def _atheris_rate() -> float:
    return float(re.findall(r"rate: (\S+)", _atheris("", 1, _TIMED_RUNS + 100))[0])


def _bare_loop() -> float:
    started = perf_counter()
    for _ in range(_TIMED_COMMANDS):
        subprocess.run(["cat"], input=b"\x10\x01", capture_output=True)
    return _TIMED_COMMANDS / (perf_counter() - started)


def _rate(target: object, runs: int) -> float:
    started = perf_counter()
    fuzz.run(Job, target, runs=runs, jobs=1)  # type: ignore[arg-type]
    return runs / (perf_counter() - started)


def main(most: int) -> None:
    print("| Runs to the bug: median (worst) | `run` | `run_atheris` |\n|---|--:|--:|")
    for name in TARGETS:
        cells = (_cell([way(name, seed, most) for seed in SEEDS], most) for way in (_ours, _theirs))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("\n| Runs a second, one job | `run` | Peer | Ratio |\n|---|--:|--:|--:|")
    function = partial(_rate, lambda job: None, _TIMED_RUNS)
    command = partial(_rate, fuzz.Command(["cat"]), _TIMED_COMMANDS)
    for job, ways in {
        "An empty function, beside `run_atheris`": (function, _atheris_rate),
        "`cat`, beside a bare `subprocess.run` loop": (command, _bare_loop),
    }.items():
        rounds = [[way() for way in ways] for _ in range(_ROUNDS)]
        ours, peer = map(max, zip(*rounds, strict=True))
        print(f"| {job} | {ours:,.0f} | {peer:,.0f} | {ours / peer:.2f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else MOST_RUNS)
