"""The mutator's speed, and how many runs it and plain byte mutation need to find a planted bug.

Usage: python -m benchmarks.mutation [MOST_RUNS]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from timeit import repeat

import dynproto
from dynproto.fuzz import Mutator

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SEEDS = range(1, 11)
MOST_RUNS = 1_000_000


def mutations_a_second() -> tuple[int, float]:
    """Return the size of a model of about 1 KB, and the rate at which it is mutated."""
    model_class = dynproto.default_pool.message_class("onnx.ModelProto")
    model = model_class.FromString((EXAMPLES / "tiny.onnx").read_bytes() * 4)
    mutator = Mutator(model_class)
    return model.ByteSize(), 2000 / min(repeat(lambda: mutator.mutate(model), number=2000))


def runs_to_find(flags: list[str], seed: int, most_runs: int) -> int | None:
    command = [sys.executable, EXAMPLES / "fuzz_planted_bug.py", *flags, "-print_final_stats=1"]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [*command, f"-seed={seed}", f"-runs={most_runs}"], cwd=folder, capture_output=True
        )
    (runs,) = re.findall(rb"stat::number_of_executed_units: (\d+)", done.stderr)
    return int(runs) if b"the planted bug" in done.stdout + done.stderr else None


def main(most_runs: int) -> None:
    size, rate = mutations_a_second()
    print(f"{rate:,.0f} mutations a second of a {size}-byte model, on the {dynproto.ENGINE} engine")
    for label, flags in (("Structured", []), ("Bytes", ["--bytes"])):
        counts = [runs_to_find(flags, seed, most_runs) for seed in SEEDS]
        found = sorted(filter(None, counts))
        listed = ", ".join(f"{count:,}" for count in found)
        print(f"{label}: {len(found)} of {len(counts)} seeds within {most_runs:,} runs: {listed}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else MOST_RUNS)
