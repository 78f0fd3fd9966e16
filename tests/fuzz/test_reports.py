"""A report can be trusted, and what it saves can be replayed."""

import shlex
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

import dynproto
from dynproto import fuzz, records
from tests.cli.running import call, refused

SOURCE = 'syntax = "proto3"; message Jar { int32 size = 1; string label = 2; bytes lid = 3; }'
Jar = dynproto.load({"jar.proto": SOURCE}).message_class("Jar")
JAR = ["-s", "jar.proto", "-t", "Jar"]
# Each process that runs a target has its own.
seen = []


@pytest.fixture(autouse=True)
def beside_the_schema(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("jar.proto").write_text(SOURCE)


async def awaited(jar):
    raise KeyError


def yields(jar):
    yield
    raise KeyError


@pytest.mark.parametrize("target", [awaited, yields, lambda jar: awaited(jar)])
def test_a_body_that_calling_does_not_run_is_run(target):
    (finding,) = fuzz.run(Jar, target, runs=3).findings
    assert finding.cause.startswith("KeyError at test_reports.py")


@pytest.mark.parametrize(
    "words",
    [
        lambda jar: f"Input {jar.label} is undefined",
        lambda jar: f"{jar.label!r} and {jar.lid!r} of size {jar.size} are undefined",
    ],
)
def test_an_error_that_quotes_the_input_is_one_finding(words):
    def spelt_here(jar):
        raise LookupError(f"Input {jar.label.title()[::-1]} is undefined")

    def spelt_elsewhere(jar):
        raise LookupError(words(jar))

    for target in (spelt_here, spelt_elsewhere):
        assert [each.hits for each in fuzz.run(Jar, target, runs=400).findings] == [400]


def test_two_errors_of_one_line_are_two_findings():
    report = fuzz.run(Jar, lambda jar: {}["cursor" if jar.size else "shard"], runs=50)
    assert sorted(each.cause.rpartition(" ")[2] for each in report.findings) == ["cursor", "shard"]


def test_errors_in_one_wrapper_differ_by_their_causes():
    def wraps(jar):
        try:
            return [].pop() if jar.size else 1 / 0
        except (IndexError, ZeroDivisionError) as error:
            raise RuntimeError(f"it failed: {error}") from error

    assert sorted(
        each.cause.partition(" at ")[0] for each in fuzz.run(Jar, wraps, runs=50).findings
    ) == ["RuntimeError from IndexError", "RuntimeError from ZeroDivisionError"]


def test_a_slow_first_call_is_no_hang():
    def loads_a_model(jar):
        time.sleep(0 if seen else 0.6)
        seen.append(jar)

    report = fuzz.run(Jar, loads_a_model, [Jar(size=1), Jar(size=2)], runs=2, timeout=0.5, jobs=1)
    assert (report.findings, report.accepted) == ([], 2)


def test_an_input_that_spoils_later_calls_is_blamed():
    def spoils(jar):
        if seen:
            raise LookupError
        seen.extend([jar] if jar.label == "poison" else [])

    seeds = [Jar(size=1), Jar(size=2, label="poison"), Jar(size=3)]
    (finding,) = fuzz.run(Jar, spoils, seeds, runs=3, jobs=1, output="found").findings
    assert (finding.message, finding.calls) == (
        Jar(label="poison"),
        (("", finding.message), ("", Jar())),
    )
    assert fuzz.replay(finding.file, spoils, message_type=Jar).cause == finding.cause


def test_an_input_that_makes_later_calls_hang_is_blamed():
    def jams(jar):
        time.sleep(60 if seen else 0)
        seen.extend([jar] if jar.size == 2 else [])

    (finding,) = fuzz.run(Jar, jams, [Jar(size=2), Jar()], runs=2, jobs=1, timeout=0.2).findings
    assert (finding.kind, finding.message) == ("hang", Jar(size=2))


@pytest.mark.parametrize("target", [lambda jar: time.sleep(0.2), fuzz.Command(["sleep", "0.2"])])
def test_time_ends_a_run_between_any_two_inputs(target):
    report = fuzz.run(Jar, target, seconds=0.5, jobs=1)
    assert (report.ending, report.runs <= 3) == ("time", True)


def expires(jar):
    seen.append(jar)
    if len(seen) > 5:
        raise PermissionError("the token has expired")


@pytest.mark.parametrize("runs", [20, 2000])
def test_a_target_that_stops_accepting_is_no_success(runs):
    target = ["--function", f"{__name__}:expires", "--reject", "PermissionError", "--jobs", 1]
    done = call("fuzz", *JAR, *target, "--runs", runs)
    assert (done.status, "the token has expired" in done.remarks) == (2, True)


def naps(jar):
    time.sleep(3)


def test_the_printed_command_has_the_limits_that_mattered():
    done = call("fuzz", *JAR, "--function", f"{__name__}:naps", "--timeout", 0.02, "--runs", 1)
    replay = next(line for line in done.text.splitlines() if "--replay" in line)
    assert call(*shlex.split(replay)[1:]).text.startswith("hang\n")
    (file,) = fuzz.saved_findings("findings")
    assert fuzz.replay(file, naps, message_type=Jar).kind == "hang"


def picky(jar):
    if jar.lid:
        raise ValueError(f"the lid {jar.lid!r} does not fit")
    if jar.size == 77:
        raise KeyError("<\x1b\0&\ud800>")
    if len(jar.label) < 0:
        return "never"
    return None


def test_a_report_says_what_was_never_reached():
    report = fuzz.run(Jar, picky, runs=300, rejects=[ValueError])
    rejected = report.runs - report.accepted - report.findings[0].hits
    assert report.complaints == [("ValueError: the lid does not fit", rejected)]
    assert report.unreached_fields == ["Jar.lid"]
    missed = set(report.unreached_lines[__file__]) & set(
        range(first := picky.__code__.co_firstlineno, first + 8)
    )
    assert missed == {first + 6}


def test_junit_xml():
    target = ["--function", f"{__name__}:picky", "--reject", "ValueError"]
    done = call("fuzz", *JAR, *target, "--runs", 100, "--junit", "report.xml")
    (suite,) = ElementTree.parse("report.xml").getroot()
    assert (done.status, suite.get("tests"), suite.get("failures")) == (1, "2", "1")
    assert "dynproto fuzz --replay" in suite.find("testcase/failure").text
    assert "never reached: fields: Jar.lid" in suite.find("testcase/system-out").text
    assert call("fuzz", *JAR, "--runs", 2, "--junit", "report.xml", "--", "false").status == 2
    error = ElementTree.parse("report.xml").find("testsuite/testcase/error")
    assert error.get("message") == "the target accepted nothing (exit 1)"


def test_saved_findings_replay_with_or_without_their_records():
    fuzz.run(Jar, picky, runs=100, rejects=[ValueError], output="found")
    # As the first release saved one.
    Path("found/exception-0123456789.binpb").write_bytes(b"\x08\x4d")
    Path("found/exception-0123456789.txtpb").write_text("# KeyError\nsize: 77\n")
    Path("found/notes.json").write_text("[]")
    files = fuzz.saved_findings("found")
    assert [fuzz.replay(f, picky, message_type=Jar).message for f in files] == [Jar(size=77)] * 2
    assert [fuzz.replay(f, repr, message_type=Jar) for f in files] == [None, None]


def test_a_finding_of_version_1_replays():
    Path("finding.json").write_text(
        '{"dynproto_finding": 1, "cause": "KeyError", "timeout": 5, "memory_limit": 2048,'
        ' "type": "Jar", "inputs": ["CE0="]}'
    )
    assert fuzz.replay("finding.json", picky, message_type=Jar).message == Jar(size=77)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("[]", "is not a saved finding"),
        ('{"dynproto_finding": 1, "inp', "cannot be read"),
        ('{"dynproto_finding": 1, "inputs": []}', "neither inputs nor calls"),
        ('{"dynproto_finding": 2}', "a later release"),
        ('{"dynproto_finding": 1, "type": "Pot", "inputs": [""]}', "for Pot, not Jar"),
    ],
)
def test_a_file_that_cannot_be_replayed_is_no_pass(content, complaint):
    Path("finding.json").write_text(content)
    with pytest.raises(ValueError, match=complaint):
        fuzz.replay("finding.json", picky, message_type=Jar)


def test_a_corpus_is_written_as_files_or_as_a_stream():
    assert fuzz.write_corpus(Jar, "corpus", 20, seed=3) == 20
    assert fuzz.write_corpus(Jar, "all.binpb", 20, seed=3, framing="varint") == 20
    streamed = {each.SerializeToString() for each in records.read(Jar, "all.binpb", "varint")}
    assert {path.read_bytes() for path in Path("corpus").iterdir()} == streamed
    assert len(streamed) == 20


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["generate", *JAR, "-o", "memory://jars"], "is a URL"),
        (["generate", *JAR, "-o", "jars.yaml"], "--framing"),
        (["fuzz", *JAR, "--function", "repr", "--corpus", "memory://jars"], "is a URL"),
        (["fuzz", *JAR, "--function", "repr", "-o", "memory://jars"], "is a URL"),
    ],
)
def test_what_is_no_folder_is_refused(arguments, complaint):
    assert complaint in refused(*arguments)
