"""The one loop: it proposes inputs, runs them, and follows up what it finds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing, suppress
from math import inf
from sys import maxsize
from time import monotonic
from typing import Any, NamedTuple, Protocol

from dynproto import FieldDescriptor
from dynproto.fuzz._running.answers import Answer, CauseKey, Causes, Failure, TargetLostError
from dynproto.fuzz._running.findings import Finding, file_name
from dynproto.fuzz._running.reports import Report

# Inputs are proposed a batch at a time, whatever the number of jobs, so a seed gives one run.
FULL_BATCH = 32
_SHRINKING_SECONDS = 60
_LEAST_OVERTIME = 1
_MOST_COMPLAINTS = 10
_LONGEST_LAST_STREAK = 20
_UNSURE = "It did not fail again when it was repeated."


class Reach(NamedTuple):
    """The fields that inputs have, those that accepted ones have set, and what else was missed."""

    fields: Sequence[FieldDescriptor]
    covered: Collection[FieldDescriptor]
    methods: Sequence[str] = ()
    lines: Mapping[str, list[int]] = {}
    branches: int = 0


class Subject(Protocol):
    """A function, a command or a server. A *case* is a tuple of its inputs, to be run in order."""

    # After so many rejections in a row, it is asked whether it still accepts anything.
    longest_streak: int

    def propose(self, most: int) -> Sequence[Any]: ...
    def start(self, batch: Sequence[Any]) -> Generator[Answer]: ...
    def learn(self, proposal: Any, answer: Answer) -> None: ...
    def outcome(self, proposal: Any, answer: Answer) -> Failure:
        """Return the answer that was just given, with the case that led to it."""

    def attempt(self, case: tuple[Any, ...]) -> Failure:
        """Run a case as far as its first finding, and return that much with the last answer."""

    def forget(self) -> None:
        """Rid the target of what earlier inputs have left in it, if that can be done."""

    def shrink(self, check: Check) -> None: ...
    def finding(self, failure: Failure, name: str) -> Finding:
        """Describe a failure, and save it under that name if findings are being kept."""

    def reach(self, *, is_final: bool) -> Reach: ...


class _OutOfTimeError(Exception):
    pass


class Check:
    """Tells a subject whether a case fails for the cause being shrunk, and keeps the last to."""

    def __init__(self, findings: Findings, key: CauseKey, deadline: float) -> None:
        self._findings, self._key, self._deadline = findings, key, deadline
        self.best = findings.failures[key]
        self._has_recurred: bool | None = None
        self.notes_others = True

    def would_fail(self, case: tuple[Any, ...]) -> Failure | None:
        if monotonic() > self._deadline:
            raise _OutOfTimeError
        failure = self._findings.subject.attempt(case)
        if not failure.answer.is_finding:
            return None
        if self.notes_others:
            self._findings.note(failure, hits=0)
        return failure if self._findings.causes.key(failure.answer) == self._key else None

    def fails(self, case: tuple[Any, ...]) -> bool:
        self.best = (failure := self.would_fail(case)) or self.best
        self._has_recurred = True if failure else self._has_recurred
        return failure is not None

    def recurs(self, case: tuple[Any, ...]) -> bool:
        """The same, for a case that is expected to."""
        if not (does_fail := self.fails(case)):
            self._has_recurred = bool(self._has_recurred)
        return does_fail

    def remark(self, note: str) -> None:
        answer = self.best.answer
        self.best = self.best._replace(answer=answer._replace(details=f"{answer.details}\n{note}"))

    @property
    def is_doubtful(self) -> bool:
        return self._has_recurred is False


class Findings:
    """What a subject has been found to fail on, by cause. Each is saved as soon as it is met."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.causes = Causes()
        self.failures: dict[CauseKey, Failure] = {}
        self._described: dict[CauseKey, Finding] = {}
        self._hits: Counter[CauseKey] = Counter()
        self.unshrunk: list[CauseKey] = []

    def note(self, failure: Failure, hits: int = 1) -> CauseKey:
        key = self.causes.key(failure.answer)
        self._hits[key] += hits
        if key not in self.failures:
            self._record(key, failure)
            self.unshrunk.append(key)
        return key

    def _record(self, key: CauseKey, failure: Failure) -> None:
        self.failures[key] = failure
        self._described[key] = self.subject.finding(failure, file_name(Answer(*key)))

    def shrink_next(self, deadline: float) -> None:
        check = Check(self, key := self.unshrunk.pop(0), deadline)
        try:
            with suppress(_OutOfTimeError):
                self.subject.shrink(check)
        finally:
            if check.is_doubtful:
                check.remark(_UNSURE)
            self._record(key, check.best)

    def listed(self) -> list[Finding]:
        return [each._replace(hits=self._hits[key] or 1) for key, each in self._described.items()]


def replay_case(subject: Subject, case: tuple[Any, ...], *, shrink: bool) -> Finding | None:
    findings = Findings(subject)
    if (failure := subject.attempt(case)).answer.is_finding:
        findings.note(failure)
        with suppress(KeyboardInterrupt, TargetLostError):
            if shrink:
                findings.shrink_next(inf)
    return next(iter(findings.listed()), None)


class Campaign:
    def __init__(
        self,
        subject: Subject,
        *,
        runs: int | None,
        seconds: float | None,
        progress: Callable[[Report], object] | None,
        expects_acceptance: bool,
    ) -> None:
        self._subject, self._progress = subject, progress
        self._findings = Findings(subject)
        self._expects_acceptance = expects_acceptance
        self._left = maxsize if runs is None else runs
        self._runs = self._accepted = 0
        self._complaints: Counter[CauseKey] = Counter()
        self._wordings: dict[CauseKey, Answer] = {}
        # The complaints since an input was last accepted, and a case that was.
        self._streak: Counter[CauseKey] = Counter()
        self._welcome: tuple[Any, ...] = ()
        self._started, self._seconds = monotonic(), inf if seconds is None else seconds
        self._deadline = self._started + self._seconds

    def run(self) -> Report:
        try:
            ending = self._loop()
            if self._streak.total() > min(self._runs // 2, _LONGEST_LAST_STREAK):
                self._expect_welcome()
            return self._report(ending)
        except KeyboardInterrupt:
            return self._report("interrupt")
        except TargetLostError as error:
            return self._report("target lost", str(error))

    def _loop(self) -> str:
        batch = self._propose()
        while batch and monotonic() < self._deadline:
            with closing(self._subject.start(batch)) as answers:
                # The next batch is made while a large one runs.
                ahead = self._propose() if len(batch) == FULL_BATCH else None
                is_spoilt = self._take(batch, answers)
            self._follow_up()
            if is_spoilt:
                self._subject.forget()
            if self._streak.total() >= self._subject.longest_streak:
                self._expect_welcome()
            batch = ahead or self._propose()
        return "time" if monotonic() >= self._deadline else "runs"

    def _propose(self) -> Sequence[Any]:
        batch = self._subject.propose(self._left) if self._left > 0 else ()
        self._left -= len(batch)
        return batch

    def _take(self, batch: Sequence[Any], answers: Generator[Answer]) -> bool:
        """Return whether the target has shown a failure that comes of the state that it is in."""
        subject, findings, is_spoilt = self._subject, self._findings, False
        for proposal, answer in zip(batch, answers, strict=True):
            self._runs += 1
            if answer.is_finding:
                key = findings.note(subject.outcome(proposal, answer))
                is_spoilt |= len(findings.failures[key].case) > 1
            elif answer.kind == "accepted":
                self._accepted += 1
                self._streak.clear()
                self._welcome = self._welcome or subject.outcome(proposal, answer).case
            else:
                answer = self._count_complaint(answer)
            subject.learn(proposal, answer)
            if monotonic() >= self._deadline:
                break
        return is_spoilt

    def _count_complaint(self, answer: Answer) -> Answer:
        """Return the answer in the words in which its reason was first given."""
        key = self._findings.causes.key(answer)
        self._complaints[key] += 1
        self._streak[key] += 1
        # The shorter an input is, the fewer of the target's own words it hides.
        if len(answer.data) <= len(self._wordings.get(key, answer).data):
            self._wordings[key] = answer._replace(trace=None)
        return answer._replace(words=key[2])

    def _follow_up(self) -> None:
        # Shrinking one finding may turn up another.
        while self._findings.unshrunk:
            self._show()
            latest = self._deadline + max(_LEAST_OVERTIME, self._seconds / 4)
            self._findings.shrink_next(min(monotonic() + _SHRINKING_SECONDS, latest))
        self._show()

    def _expect_welcome(self) -> None:
        """A target that has come to reject everything, as when a token expires, shows nothing."""
        ((usual, _),), welcome = self._streak.most_common(1), self._welcome
        self._streak.clear()
        answer = self._subject.attempt(welcome).answer if welcome else None
        if answer is not None and self._findings.causes.key(answer) == usual:
            raise TargetLostError(
                f"the target now rejects what it had accepted{_quoted(answer.cause)}"
            )

    def _show(self) -> None:
        if self._progress is not None:
            self._progress(self._report(""))

    def _report(self, ending: str, trouble: str = "") -> Report:
        reach = self._subject.reach(is_final=bool(ending))
        complaints = [
            (self._wordings[key].cause, count)
            for key, count in self._complaints.most_common(_MOST_COMPLAINTS)
        ]
        complaint = complaints[0][0] if complaints else ""
        is_over = ending in ("runs", "time")
        if is_over and self._runs and self._expects_acceptance and not self._accepted:
            trouble = f"the target accepted nothing{_quoted(complaint)}"
        elif is_over and complaint.startswith("UNAUTHENTICATED"):
            trouble = f"the server turned calls away{_quoted(complaint)}"
        missed = [field.full_name for field in reach.fields if field not in reach.covered]
        return Report(
            runs=self._runs,
            accepted=self._accepted,
            findings=self._findings.listed(),
            fields_covered=len(reach.fields) - len(missed),
            field_count=len(reach.fields),
            seconds=monotonic() - self._started,
            ending=ending,
            complaint=complaint,
            complaints=complaints,
            trouble=trouble,
            unreached_fields=missed,
            unreached_methods=reach.methods,
            unreached_lines=reach.lines,
            branches=reach.branches,
        )


def _quoted(complaint: str) -> str:
    return f" ({complaint})" if complaint else ""
