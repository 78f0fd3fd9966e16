"""A program in C. `tests/fuzz/run` brings the other compilers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dynproto import fuzz
from tests.fuzz.graded import Job

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="strings are read from ELF files")
needs_afl = pytest.mark.skipif("DYNPROTO_TEST_AFL" not in os.environ, reason="see tests/fuzz/run")


def compiled(folder, compiler, *flags):
    if compiler == "cc" and shutil.which(compiler) is None:
        pytest.skip("there is no C compiler")
    source = Path(__file__).with_name("job.c")
    subprocess.run([compiler, *flags, source, "-o", folder / "job"], check=True)
    return folder / "job"


def first(cause, command, **options):
    def stop(report):
        if any(each.cause == cause for each in report.findings):
            raise KeyboardInterrupt

    report = fuzz.run(Job, command, progress=stop, **options)
    return {each.cause: each.message for each in report.findings}[cause], report.branches


@pytest.mark.parametrize("compiler", ["cc", pytest.param("clang", marks=needs_afl)])
def test_a_program_gives_its_own_words(tmp_path, compiler):
    command = fuzz.Command([compiled(tmp_path, compiler, "-O2")])
    message, branches = first("SIGABRT: word", command)
    assert (message.owner, branches) == ("mallory", 0)


@needs_afl
def test_coverage_leads_through_nested_conditions(tmp_path):
    command = fuzz.Command([compiled(tmp_path, "afl-cc", "-O0")])
    assert len(first("SIGABRT: nested", command, runs=100_000)[0].steps) == 3


@needs_afl
@pytest.mark.parametrize(
    ("flags", "arguments"),
    [([], []), ([], ["{}"]), (["-DLOOPS"], [])],
    ids=["stdin", "file", "loop"],
)
def test_a_fork_server_outlives_its_inputs(tmp_path, flags, arguments):
    command = fuzz.Command([compiled(tmp_path, "afl-cc", *flags), *arguments])
    seeds = [Job(size=-123456), Job(owner="mallory", kind="long" * 9), Job(size=-1), Job(size=1)]
    report = fuzz.run(Job, command, seeds, runs=4, timeout=0.3, jobs=1)
    assert [(each.cause, each.message) for each in report.findings] == [
        ("hang", seeds[0]),
        ("SIGABRT: word", Job(owner="mallory")),
    ]
    assert report.branches > 0
    assert report.complaint == ("" if flags else "exit 3: the size is negative")
