"""`run`: the loop that proposes inputs, runs them, and follows up what it finds."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any, TypeAlias

from dynproto import DecodeError
from dynproto.fuzz._constants import constants_of
from dynproto.fuzz._constraints.messages import RulesOption
from dynproto.fuzz._generation.bounds import DEFAULT_MAX_DEPTH
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._generation.message_classes import is_message, serialize
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._minimize import Minimizer
from dynproto.fuzz._mutation.mutator import Engine
from dynproto.fuzz._mutation.repair import RepairOption
from dynproto.fuzz._running.answers import Answer
from dynproto.fuzz._running.findings import Finding, Report, save_finding, save_input
from dynproto.fuzz._running.learning import Learner, Proposal
from dynproto.fuzz._running.methods import Method
from dynproto.fuzz._running.processes import Limits
from dynproto.fuzz._running.targets import Command, Function, Runner, TargetLostError

AnyTarget: TypeAlias = Callable[[Any], object] | Command | Method
_Folder: TypeAlias = str | os.PathLike[str]

# Inputs are proposed a batch at a time, whatever the number of jobs, so a seed gives one run.
_BATCH = 32
_DEFAULT_SIZE = 4096
_SHRINKING_SECONDS = 60
_SECONDS_AN_INPUT = 5
_MEMORY_MIB = 2048


def run(
    message_type: type[Any],
    target: AnyTarget,
    seeds: Iterable[Any] = (),
    runs: int | None = 10_000,
    seed: int = 0,
    *,
    seconds: float | None = None,
    jobs: int | None = None,
    rejects: Iterable[type[BaseException]] = (),
    timeout: float = _SECONDS_AN_INPUT,
    memory_limit: int = _MEMORY_MIB,
    corpus: _Folder | None = None,
    output: _Folder | None = None,
    progress: Callable[[Report], object] | None = None,
    max_size: int | None = None,
    max_depth: int = DEFAULT_MAX_DEPTH,
    values: Mapping[str, Iterable[Any]] | None = None,
    repair: RepairOption | None = None,
    rules: RulesOption = "obey",
) -> Report:
    """Fuzz a function, a Command or a Method until `runs` or `seconds` are spent.

    A function runs in other processes. It returns False, or raises one of `rejects`, to reject an
    input; any other exception, a crash, `timeout` seconds or `memory_limit` MiB is a finding.
    Inputs worth keeping go to the folder `corpus`, and findings to `output`, as they come.
    Ctrl-C ends the run, and the report is still returned.
    """
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, got {jobs}")
    plan = Plan(message_type)
    known = [*plan.types.seed_bytes(seeds), *_stored_inputs(corpus, plan)]
    if max_size is None:
        max_size = max([_DEFAULT_SIZE, *(2 * len(data) for data in known)])
    choices = RandomChoices(seed, constants_of(target))
    engine = Engine(message_type, choices, max_size, max_depth, values, repair, rules)
    with _Trial.of(engine.plan, target, rejects, timeout, memory_limit, jobs, output) as trial:
        campaign = _Campaign(trial, Learner(engine, choices), corpus, progress)
        return campaign.run(list(dict.fromkeys(known)), runs, seconds)


def replay(
    message: Any,
    target: AnyTarget,
    *,
    shrink: bool = False,
    rejects: Iterable[type[BaseException]] = (),
    timeout: float = _SECONDS_AN_INPUT,
    memory_limit: int = _MEMORY_MIB,
) -> Finding | None:
    """Run a target on one message, as `run` would, and return the finding if there is one.

    With `shrink`, its message is the smallest found that fails for the same cause.
    """
    if not is_message(message):
        raise TypeError(f"expected a message, got {type(message).__name__}")
    data = serialize(message)
    with _Trial.of(Plan(type(message)), target, rejects, timeout, memory_limit, 1, None) as trial:
        answer = trial.answer(data)
        if answer.is_finding:
            trial.note(data, answer)
            with suppress(KeyboardInterrupt, TargetLostError):
                if shrink:
                    trial.shrink(data, answer, inf)
        return next(iter(trial.findings.values()), None)


def _stored_inputs(corpus: _Folder | None, plan: Plan) -> Iterator[bytes]:
    """A corpus may be shared with another fuzzer, so what is no message is passed over."""
    for path in sorted(Path(corpus).glob("*")) if corpus is not None else ():
        if path.is_file() and not path.name.startswith("."):
            with suppress(DecodeError):
                yield from plan.types.seed_bytes([path.read_bytes()])


class _OutOfTimeError(Exception):
    pass


class _Trial:
    """A target that is running, and what it has been found to fail on."""

    def __init__(
        self, plan: Plan, runner: Runner, save: Callable[[Finding, bytes], Finding]
    ) -> None:
        self.plan, self.runner, self._save = plan, runner, save
        self.findings: dict[tuple[str, str], Finding] = {}

    @staticmethod
    @contextmanager
    def of(
        plan: Plan,
        target: AnyTarget,
        rejects: Iterable[type[BaseException]],
        timeout: float,
        memory_limit: int,
        jobs: int | None,
        output: _Folder | None,
    ) -> Iterator[_Trial]:
        subject = target if isinstance(target, Command | Method) else Function(target, rejects)

        def save(finding: Finding, data: bytes) -> Finding:
            if output is None:
                return finding
            return save_finding(Path(output), finding, data, plan, subject._arguments())

        # One core is left to propose inputs, unless a process is started for each.
        cores = max(1, (os.cpu_count() or 1) - isinstance(subject, Function))
        limits = Limits(timeout, memory_limit << 20)
        with subject._running(plan.types.parse, limits, jobs or cores) as runner:
            yield _Trial(plan, runner, save)

    def answer(self, data: bytes) -> Answer:
        (answer,) = self.runner.start([data])
        return answer

    def note(self, data: bytes, answer: Answer) -> bool:
        """Count a failure. Return whether its cause is new."""
        known = self.findings.get(answer[:2])
        if known is None:
            self._record(data, answer, 1)
        else:
            self.findings[answer[:2]] = known._replace(hits=known.hits + 1)
        return known is None

    def _record(self, data: bytes, answer: Answer, hits: int) -> None:
        finding = Finding(
            answer.kind, answer.cause, self.plan.types.parse(data), answer.details, hits
        )
        self.findings[answer[:2]] = self._save(finding, data)

    def shrink(self, data: bytes, answer: Answer, deadline: float) -> None:
        def still_fails(smaller: bytes) -> bool:
            nonlocal answer
            if monotonic() > deadline:
                raise _OutOfTimeError
            other = self.answer(smaller)
            if is_same := other[:2] == answer[:2]:
                answer = other
            elif other.is_finding and other[:2] not in self.findings:
                self._record(smaller, other, 1)
            return is_same

        minimizer = Minimizer(self.plan, data, still_fails)
        try:
            with suppress(_OutOfTimeError):
                minimizer.run()
        finally:
            self._record(minimizer.best, answer, self.findings[answer[:2]].hits)


class _Campaign:
    def __init__(
        self,
        trial: _Trial,
        learner: Learner,
        corpus: _Folder | None,
        progress: Callable[[Report], object] | None,
    ) -> None:
        self._trial, self._learner, self._corpus, self._progress = trial, learner, corpus, progress
        self._runs = self._accepted = 0
        self._complaint = ""
        self._fields = set(trial.plan.fields)
        self._started = monotonic()

    def run(self, seeds: list[bytes], runs: int | None, seconds: float | None) -> Report:
        try:
            return self._report(self._loop(seeds, runs, inf if seconds is None else seconds))
        except KeyboardInterrupt:
            return self._report("interrupt")
        except TargetLostError:
            return self._report("target lost")

    def _loop(self, seeds: list[bytes], runs: int | None, seconds: float) -> str:
        for start in range(0, len(seeds[:runs]), _BATCH):
            given = [Proposal(data) for data in seeds[:runs][start : start + _BATCH]]
            self._take(given, self._trial.runner.start([each.data for each in given]), is_seed=True)
        left = None if runs is None else max(0, runs - self._runs)
        proposals = islice(iter(self._learner.propose, None), left)
        batch = list(islice(proposals, _BATCH))
        while batch:
            if monotonic() - self._started >= seconds:
                return "time"
            answers = self._trial.runner.start([each.data for each in batch])
            # The next batch is made while this one runs.
            running, batch = batch, list(islice(proposals, _BATCH))
            self._take(running, answers, is_seed=False)
        return "runs"

    def _take(self, batch: list[Proposal], answers: Iterator[Answer], *, is_seed: bool) -> None:
        shrunk = set(self._trial.findings)
        for proposal, answer in zip(batch, answers, strict=True):
            self._runs += 1
            self._accepted += answer.kind == "accepted"
            if answer.kind == "rejected":
                self._complaint = answer.cause
            if answer.is_finding:
                self._trial.note(proposal.data, answer)
            if self._learner.learn(proposal, answer, is_seed=is_seed) and self._corpus is not None:
                save_input(Path(self._corpus), proposal.data)
        # Shrinking one finding may turn up another.
        while new := [cause for cause in self._trial.findings if cause not in shrunk]:
            shrunk.add(new[0])
            finding = self._trial.findings[new[0]]
            answer = Answer(finding.kind, finding.cause, finding.details)
            self._show()
            self._trial.shrink(serialize(finding.message), answer, monotonic() + _SHRINKING_SECONDS)
        self._show()

    def _show(self) -> None:
        if self._progress is not None:
            self._progress(self._report(""))

    def _report(self, ending: str) -> Report:
        findings = list(self._trial.findings.values())
        covered, seconds = len(self._learner.covered & self._fields), monotonic() - self._started
        return Report(
            self._runs,
            self._accepted,
            findings,
            covered,
            len(self._fields),
            seconds,
            ending,
            self._complaint,
        )
