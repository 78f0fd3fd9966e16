"""How well the fuzzer does on real programs.

Usage: python -m benchmarks.fuzzing             the share accepted, duplicates and shrinking
       python -m benchmarks.fuzzing SECONDS     what runs of that length find in the installed onnx
                                                and sentencepiece
"""

import io
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import onnx
from hypothesis import HealthCheck, given, settings

import dynproto
from dynproto import fuzz

TINY = Path(__file__).resolve().parents[1] / "examples" / "tiny.onnx"
_RUNS = 20_000
# How onnx's C++ refuses a model. A complaint that quotes bytes which are not UTF-8 is the last.
_REFUSALS = (
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
    onnx.version_converter.ConvertError,
    RuntimeError,
    ValueError,
)


def _under_atheris() -> None:
    accepted: set[bytes] = set()
    calls = 0

    def check(model: Any) -> None:
        nonlocal calls
        calls += 1
        if calls == _RUNS:
            print(len(accepted), flush=True)
        onnx.checker.check_model(model)
        accepted.add(model.SerializeToString())

    argv = ["", "-seed=1", f"-runs={_RUNS + 100}"]
    fuzz.run_atheris(onnx.ModelProto, check, argv, seeds=[TINY.read_bytes()], rejects=_REFUSALS)


def _figures() -> Iterator[tuple[str, str]]:
    seen: set[bytes] = set()

    def check_if_new(model: Any) -> bool:
        onnx.checker.check_model(model)
        count = len(seen)
        seen.add(model.SerializeToString())
        return len(seen) > count

    seeds = [TINY.read_bytes()]
    report = fuzz.run(onnx.ModelProto, check_if_new, seeds, _RUNS, jobs=1, rejects=_REFUSALS)
    yield "Distinct inputs that onnx.checker accepts, in `run`", f"{report.accepted / _RUNS:.0%}"
    command = [sys.executable, "-m", "benchmarks.fuzzing", "atheris"]
    count = int(subprocess.run(command, capture_output=True, check=True).stdout.split()[0])
    yield "The same in `run_atheris`", f"{count / _RUNS:.0%}"

    drawn: list[bytes] = []

    @settings(max_examples=500, database=None, suppress_health_check=list(HealthCheck))
    @given(fuzz.messages(onnx.ModelProto, seeds=seeds))
    def collect(model: Any) -> None:
        drawn.append(model.SerializeToString())

    collect()
    yield "Duplicates among seeded Hypothesis examples", f"{1 - len(set(drawn)) / len(drawn):.0%}"

    path = files("onnx") / "backend" / "test" / "data" / "light" / "light_densenet121.onnx"
    model, calls = onnx.ModelProto.FromString(path.read_bytes()), []
    wanted = model.graph.node[1234].output[0]

    def has_the_node(each: Any) -> bool:
        calls.append(None)
        return any(wanted in node.output for node in each.graph.node)

    fuzz.minimize(model, has_the_node)
    yield f"Calls to minimize a {model.ByteSize() // 1000} KB model to one node", str(len(calls))


def _sentencepiece() -> tuple[Any, Any, bytes]:
    import sentencepiece  # noqa: PLC0415 - only the long runs need it

    sentences = [f"the {word} sat on mat {n}" for n in range(40) for word in ("cat", "dog", "hen")]
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=trained,
        vocab_size=28,
        normalization_rule_name="identity",
        minloglevel=2,
    )

    def tokenize(model: Any) -> None:
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())
        processor.decode(processor.encode("the cat sat on 12 mats, é"))

    model_class = dynproto.load("package:sentencepiece").message_class("sentencepiece.ModelProto")
    return model_class, tokenize, trained.getvalue()


_ONNX_TARGETS = {
    "onnx.checker": onnx.checker.check_model,
    "onnx.shape_inference": onnx.shape_inference.infer_shapes,
    "onnx.version_converter": partial(onnx.version_converter.convert_version, target_version=21),
}


def _long_run(seconds: float, name: str) -> None:
    if name in _ONNX_TARGETS:
        cls, target, seed = onnx.ModelProto, _ONNX_TARGETS[name], TINY.read_bytes()
        words = {each.name for each in onnx.defs.get_all_schemas()}
    else:
        (cls, target, seed), words = _sentencepiece(), set()
    firsts: list[int] = []

    def note(report: fuzz.Report) -> None:
        firsts.extend([report.runs] * (len(report.findings) - len(firsts)))

    run = fuzz.run(
        cls, target, [seed], None, seconds=seconds, rejects=_REFUSALS, words=words, progress=note
    )
    print(f"{name}: {run.summary()}", file=sys.stderr)
    for finding, first in zip(run.findings, firsts, strict=True):
        print(
            f"| {name} | {finding.cause} | {first:,} | {finding.message.ByteSize()} |", flush=True
        )
        print(f"{finding.message!r:.600}", file=sys.stderr)


if __name__ == "__main__":
    if sys.argv[1:] == ["atheris"]:
        _under_atheris()
    elif sys.argv[1:]:
        print("| Target | Finding | After runs | Bytes |\n|---|---|--:|--:|")
        for each in sys.argv[2:] or (*_ONNX_TARGETS, "sentencepiece"):
            _long_run(float(sys.argv[1]), each)
    else:
        print("| Job | Result |\n|---|---|")
        for job, result in _figures():
            print(f"| {job} | {result} |", flush=True)
