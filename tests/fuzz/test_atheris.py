import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

import dynproto
from dynproto import tools

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("atheris"), reason="no atheris")

EXAMPLE = Path(__file__).parents[2] / "examples" / "fuzz_planted_bug.py"
SCHEMA = {
    "a.proto": 'syntax = "proto3"; message Job { string kind = 1; repeated Step steps = 2; }'
    "message Step { string name = 1; int64 count = 2; }"
}
# With `eval`, the values are not among the target's literals, and libFuzzer has to supply them.
PROGRAM = f"""
import dynproto

Job = dynproto.load({SCHEMA!r}).message_class("Job")
wanted = eval("['batch', 'sort', 31337]")

def check(job):
    if job.kind == {{}}:
        for step in job.steps:
            if step.name == {{}}:
                assert step.count != {{}}, "the planted bug"

dynproto.fuzz.run_atheris(Job, check)
"""


@pytest.mark.parametrize(
    "values", [["'batch'", "'sort'", "31337"], ["wanted[0]", "wanted[1]", "wanted[2]"]], ids=str
)
def test_a_bug_behind_three_conditions_is_found(tmp_path, values):
    program = PROGRAM
    for value in values:
        program = program.replace("{}", value, 1)
    (tmp_path / "program.py").write_text(program)
    command = [sys.executable, "program.py", "-seed=1", "-runs=300000"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert b"AssertionError: the planted bug" in done.stdout + done.stderr
    (crash,) = tmp_path.glob("crash-*")
    job = dynproto.load(SCHEMA).message_class("Job").FromString(crash.read_bytes())
    assert (job.kind, 31337 in tools.select(job, "steps[*].count")) == ("batch", True)


@pytest.mark.parametrize("flags", [[], ["--bytes"]])
def test_the_example_runs(tmp_path, flags):
    command = [sys.executable, EXAMPLE, *flags, "-seed=1", "-runs=200"]
    assert b"Done 200 runs" in subprocess.run(command, cwd=tmp_path, capture_output=True).stderr


NATIVE_TARGET = """
import onnx, sys
from dynproto import fuzz

accepted = set()

def check(model):
    try:
        onnx.checker.check_model(model)
    except (onnx.checker.ValidationError, UnicodeError):
        REFUSAL
    accepted.add(model.SerializeToString())
    if len(accepted) == 600:
        print("enough", file=sys.stderr)

fuzz.run_atheris(onnx.ModelProto, check, rejects=[onnx.checker.ValidationError, UnicodeError])
"""


@pytest.mark.parametrize("refusal", ["raise", "return False", "return None"])
@pytest.mark.slow
def test_a_seed_is_kept_though_a_native_library_gives_no_coverage(tmp_path, refusal):
    (tmp_path / "program.py").write_text(NATIVE_TARGET.replace("REFUSAL", refusal))
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "seed").write_bytes(EXAMPLE.with_name("tiny.onnx").read_bytes())
    command = [sys.executable, "program.py", "corpus", "-seed=1", "-runs=3000"]
    assert b"enough" in subprocess.run(command, cwd=tmp_path, capture_output=True).stderr
