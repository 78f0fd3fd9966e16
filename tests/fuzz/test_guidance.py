"""Runs that are guided by branches, comparisons and words."""

import ast
import asyncio
import difflib
import fractions
import re
import struct
import textwrap
import tomllib
from pathlib import Path

import pytest

import dynproto
from dynproto import fuzz
from tests.cli.running import call
from tests.fuzz.graded import SOURCE, TARGETS, Job, any_callable, at_first_finding


@pytest.mark.parametrize("target", [*TARGETS.values(), any_callable], ids=[*TARGETS, "A callable"])
def test_a_graded_target_is_passed(target):
    report = fuzz.run(Job, lambda job: target(job), runs=3000, progress=at_first_finding(), jobs=1)
    assert [each.cause.partition(" ")[0] for each in report.findings] == ["PlantedError"]


@pytest.mark.parametrize(
    "condition",
    [
        lambda job: re.fullmatch(r"SKU-\d{4}-[A-Z]{2}\Z", job.kind),
        lambda job: re.compile("se" + "cret[0-9]").search(job.owner),
        lambda job: f"{job.kind}/{job.owner}" == "sort/mallory",
        lambda job: job.kind.startswith("ab-") and job.kind.endswith("-yz") and len(job.kind) == 30,
        lambda job: job.body[:8] == struct.pack(">IHH", 0xCAFEBABE, 7, 513),
    ],
)
def test_other_ways_to_compare(condition):
    report = fuzz.run(
        Job, lambda job: 1 / (not condition(job)), runs=300, progress=at_first_finding()
    )
    assert condition(report.findings[0].message)


def test_nested_conditions_in_a_large_schema():
    def check(model):
        for node in (each for each in model.graph.node if each.op_type == "Resize"):
            if any(each.name == "axes" and each.i == 31337 for each in node.attribute):
                raise LookupError

    Model = dynproto.default_pool.message_class("onnx.ModelProto")
    (finding,) = fuzz.run(Model, check, runs=2000, seed=3, progress=at_first_finding()).findings
    node = {"op_type": "Resize", "attribute": [{"name": "axes", "i": 31337}]}
    assert finding.message == Model(graph={"node": [node]})


def busy(job):
    """Generators, handlers, closures and `match`, in code that others wrote."""

    async def later():
        await asyncio.sleep(0)
        return fractions.Fraction(job.size, 7).limit_denominator(3)

    text = f'a = [1, {job.size}, "b"]\n[c]\nd = 1979-05-27'
    tree = ast.parse(f"x = [y for y in range({job.size}) if y in (1, 2)]")
    results = [
        tomllib.loads(text),
        ast.unparse(tree),
        list(difflib.ndiff(text.split(), textwrap.wrap(text, 5))),
        asyncio.run(later()),
    ]
    raise LookupError(results)


def test_watching_changes_nothing():
    with pytest.raises(LookupError) as plain:
        busy(Job(size=5))
    reports = []
    fuzz.run(Job, busy, [Job(size=5)], runs=1, progress=reports.append)
    assert str(plain.value) in reports[0].findings[0].details


def has_a_secret(job):
    if hash(job.owner) == hash("mal" + "lory"):
        raise LookupError


def test_words_are_tried_where_no_comparison_shows_them():
    assert not fuzz.run(Job, has_a_secret, runs=200).findings
    (finding,) = fuzz.run(Job, has_a_secret, runs=200, words=[7, "mallory"]).findings
    assert finding.message == Job(owner="mallory")
    with pytest.raises(TypeError, match="not a single one"):
        fuzz.run(Job, has_a_secret, words="mallory")


def test_a_dictionary(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = ["\ufeff# words", "", r' first@2 = "mal\x6Cory" ', r'"a\"b\\c=é"']
    Path("words.dict").write_text("\r\n".join(lines), "utf-8")
    assert fuzz.read_dictionary("words.dict") == [b"mallory", 'a"b\\c=é'.encode()]
    Path("job.proto").write_text(SOURCE)
    command = f"fuzz -s job.proto -t Job --runs 200 --function {__name__}:has_a_secret".split()
    assert call(*command, "--dict", "words.dict").status == 1
    Path("words.dict").write_text('"fine"\nmallory\n')
    done = call(*command, "--dict", "words.dict")
    assert (done.status, "words.dict:2: " in done.remarks) == (2, True)
