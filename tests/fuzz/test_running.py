"""`fuzz.run`, on functions and commands that misbehave in every way."""

import ctypes
import os
import sys
import time
from pathlib import Path

import onnx
import pytest

import dynproto
from dynproto import fuzz, text_format

SOURCE = (
    'syntax = "proto3"; message Job { string kind = 1; int32 size = 2; repeated string x = 3; }'
)
Job = dynproto.load({"job.proto": SOURCE}).message_class("Job")
TINY = Path(__file__).parents[2] / "examples" / "tiny.onnx"


def misbehave(job):
    if job.kind == "raise":
        raise LookupError(f"no such size as {job.size}, of {job.x}")
    if job.kind == "segfault":
        ctypes.string_at(0)
    if job.kind == "abort":
        os.write(2, b"check failed on line 12\n")
        os.abort()
    if job.kind == "exit":
        os._exit(3)
    if job.kind == "hang":
        time.sleep(60)
    if job.kind == "swell":
        hoard = [b"x" * 2**24 + bytes([each]) for each in range(64)]
        time.sleep(len(hoard))
    return job.size >= 0


def test_each_misbehaviour_is_one_shrunk_finding_and_the_run_goes_on():
    kinds = ["raise", "segfault", "abort", "exit"]
    seeds = [Job(kind=kind, size=size, x=["a", "b"]) for kind in kinds for size in (5, 6)]
    report = fuzz.run(Job, lambda job: misbehave(job), seeds, runs=len(seeds) + 1, jobs=2)
    assert (report.runs, report.ending) == (len(seeds) + 1, "runs")
    assert [(each.kind, each.message) for each in report.findings[:4]] == [
        ("exception", Job(kind="raise")),
        *(("crash", Job(kind=kind)) for kind in kinds[1:]),
    ]
    raised, _, aborted, exited = report.findings[:4]
    assert raised.cause.startswith("LookupError at test_running.py:")
    assert ("no such size as 0" in raised.details, raised.hits >= 2) == (True, True)
    assert aborted.cause.startswith("SIGABRT")
    assert aborted.cause.endswith("check failed on line")
    assert exited.cause == "exit 3"


def test_a_hang_is_a_finding():
    assert fuzz.replay(Job(kind="hang"), misbehave, timeout=0.2).kind == "hang"
    assert fuzz.replay(Job(kind="fine"), misbehave) is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a process's size")
def test_running_out_of_memory_is_a_finding():
    own = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20
    finding = fuzz.replay(Job(kind="swell"), misbehave, timeout=50, memory_limit=own + 100)
    assert finding.kind == "memory"


def picky(job):
    if job.size == 77:
        raise KeyError(job.kind)
    return job.size >= 0


def test_a_seed_gives_one_run_whatever_the_number_of_jobs():
    def outcome(seed, jobs):
        report = fuzz.run(Job, picky, runs=600, seed=seed, jobs=jobs)
        return report.accepted, [(each.message, each.hits) for each in report.findings]

    assert outcome(1, 1) == outcome(1, 3) != outcome(2, 1)
    assert outcome(1, 1)[1][0][0] == Job(size=77)


def test_it_learns_what_a_real_checker_accepts():
    report = fuzz.run(
        onnx.ModelProto,
        onnx.checker.check_model,
        [TINY.read_bytes()],
        runs=1500,
        rejects=[onnx.checker.ValidationError, UnicodeDecodeError],
    )
    assert report.accepted > 0.4 * report.runs
    assert 40 < report.fields_covered < report.field_count


def test_a_name_is_reused_from_elsewhere_in_the_message():
    def refers(job):
        assert job.kind not in job.x

    seeds = [Job(kind="a-name-that-chance-would-never-make", x=["other"])]
    assert fuzz.run(Job, refers, seeds, runs=200).findings


def test_an_interrupt_loses_nothing_and_the_corpus_resumes(tmp_path):
    def interrupt(report):
        if report.findings and report.runs > 100:
            raise KeyboardInterrupt

    folders = {"corpus": tmp_path / "corpus", "output": tmp_path / "found"}
    report = fuzz.run(Job, picky, runs=None, progress=interrupt, **folders)
    (finding,) = report.findings
    assert (report.ending, Job.FromString(finding.file.read_bytes())) == ("interrupt", Job(size=77))
    assert text_format.Parse(finding.file.with_suffix(".txtpb").read_text(), Job()) == Job(size=77)
    kept = len(list(folders["corpus"].iterdir()))
    (folders["corpus"] / "notes").write_bytes(b"\xff not a message")
    assert fuzz.run(Job, picky, runs=kept, **folders).fields_covered == report.fields_covered == 3


def test_what_a_target_says_stays_a_comment(tmp_path):
    def shout(job):
        raise ValueError('x\nsize: 1\r\x1b[2J\u2028kind: "y"')

    (finding,) = fuzz.run(Job, shout, runs=1, output=tmp_path).findings
    text = finding.file.with_suffix(".txtpb").read_text()
    assert (text_format.Parse(text, Job()), finding.replay) == (Job(), None)
    assert text.replace("\n", "").isprintable()


SCRIPT = """
case $(cat ${1:-} | tr -cd a-z) in
  *crash*) kill -SEGV $$ ;;
  *hang*) exec sleep 60 ;;
  *asan*) echo 'SUMMARY: AddressSanitizer: heap-buffer-overflow a.c:3 in f' >&2; exit 1 ;;
  *refuse*) echo 'not allowed' >&2; exit 4 ;;
esac
"""


@pytest.mark.parametrize("file", [[], ["{}"]], ids=["stdin", "file"])
@pytest.mark.slow
def test_a_command(file, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD", raising=False)  # A sanitizer would report the shell's crash.
    command = fuzz.Command(["sh", "-c", SCRIPT, "sh", *file])
    seeds = [Job(kind=kind, size=3) for kind in ("crash", "asan", "refuse", "fine")]
    report = fuzz.run(Job, command, seeds, runs=4)
    assert report.accepted == 1
    assert [(each.cause, each.message.kind) for each in report.findings] == [
        ("SIGSEGV", "crash"),
        ("AddressSanitizer: heap-buffer-overflow a.c:3 in f", "asan"),
    ]
    assert fuzz.replay(Job(kind="hang"), command, timeout=0.2).kind == "hang"
    command.failing_statuses = [4]
    assert fuzz.replay(seeds[2], command).cause == "exit 4: not allowed"


def test_mistakes_are_refused_before_any_run():
    with pytest.raises(TypeError, match="a target is a function"):
        fuzz.run(Job, "./program")
    with pytest.raises(TypeError, match="takes a list"):
        fuzz.Command("./program {}")
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        fuzz.run(Job, fuzz.Command(["no-such-program"]))
