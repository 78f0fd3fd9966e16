"""A function or a command under test: its inputs, and how a failure is made small and sure."""

from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import islice

from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._guidance.learning import Learner, Proposal
from dynproto.fuzz._guidance.lines import unreached_lines
from dynproto.fuzz._minimize import Minimizer, shorten
from dynproto.fuzz._running.answers import Answer, Failure
from dynproto.fuzz._running.campaign import FULL_BATCH, Check, Reach
from dynproto.fuzz._running.commands import Launcher
from dynproto.fuzz._running.findings import Finding, Saver
from dynproto.fuzz._running.workers import Workers

_SMALLEST_BATCH = 2
_LONGEST_STREAK = 300


class Program:
    """Its cases are tuples of serialized messages: one, unless the target keeps state."""

    longest_streak = _LONGEST_STREAK

    def __init__(self, plan: Plan, runner: Workers | Launcher, saver: Saver | None = None) -> None:
        self._plan, self._runner, self._saver = plan, runner, saver
        self._lines: set[tuple[str, int]] = set()
        self._fields = plan.fields
        self._runs_since_news = 0
        self._is_fresh = False
        self._obeys: Callable[[bytes], bool] = lambda data: True

    def teach(self, learner: Learner, seeds: Iterable[bytes]) -> None:
        """Give it what it needs to propose inputs."""
        self._learner, self._obeys = learner, learner.engine.obeys
        self._seeds = iter([Proposal(data, is_seed=True) for data in seeds])

    def propose(self, most: int) -> list[Proposal]:
        # While a trace shows progress, each answer is worth waiting for.
        if self._runner.is_guided:
            most = min(most, _SMALLEST_BATCH + self._runs_since_news // 4)
        count = min(most, FULL_BATCH)
        return list(islice(self._seeds, count)) or [self._learner.propose() for _ in range(count)]

    def start(self, batch: Sequence[Proposal]) -> Generator[Answer]:
        return self._runner.start([each.data for each in batch])

    def learn(self, proposal: Proposal, answer: Answer) -> None:
        self._runs_since_news = (
            0 if self._learner.learn(proposal, answer) else self._runs_since_news + 1
        )
        if answer.trace is not None:
            self._lines.update(answer.trace.lines)

    def outcome(self, proposal: Proposal, answer: Answer) -> Failure:
        return Failure((proposal.data,), answer)

    def attempt(self, case: tuple[bytes, ...]) -> Failure:
        if self._is_fresh:
            self.forget()
        for index, data in enumerate(case):
            if (answer := self._runner.answer(data)).is_finding:
                return Failure(case[: index + 1], answer)
        return Failure(case, answer)

    def forget(self) -> None:
        if isinstance(self._runner, Workers):
            self._runner.restart()

    def shrink(self, check: Check) -> None:
        """A new process for each try is slow, so that is done only if the target keeps state."""
        case = check.best.case
        past = self._runner.before(case[-1]) if isinstance(self._runner, Workers) else ()
        self._is_fresh = True
        try:
            if not check.recurs(case) and not (past and check.recurs(case := (*past, *case))):
                return
            if len(case) == 1:
                self._is_fresh = False
                smallest = self._simplest(case, 0, check)
                self._is_fresh = True
                if smallest == case or check.fails(smallest) or not check.fails(case):
                    return
            case = shorten(case, lambda fewer: bool(fewer) and check.fails(fewer))
            for index in range(len(case)):
                case = self._simplest(case, index, check)
        finally:
            self._is_fresh = False
            self.forget()

    def _simplest(self, case: tuple[bytes, ...], index: int, check: Check) -> tuple[bytes, ...]:
        def having(data: bytes) -> tuple[bytes, ...]:
            return (*case[:index], data, *case[index + 1 :])

        def fails(data: bytes) -> bool:
            return (is_unruly or self._obeys(data)) and check.fails(having(data))

        is_unruly = not self._obeys(case[index])
        return having(Minimizer(self._plan, case[index], fails).run())

    def finding(self, failure: Failure, name: str) -> Finding:
        """Of several inputs, the first is to blame: the last only shows what it has left behind."""
        case, answer, _ = failure
        messages = [self._plan.types.parse(data) for data in case]
        calls = tuple(("", each) for each in messages) if len(case) > 1 else ()
        finding = Finding(answer.kind, answer.cause, messages[0], answer.details, calls=calls)
        return self._saver.save_inputs(finding, name, self._plan, case) if self._saver else finding

    def reach(self, *, is_final: bool) -> Reach:
        lines = unreached_lines(self._lines) if is_final else {}
        return Reach(
            self._fields, self._learner.covered, lines=lines, branches=len(self._learner.branches)
        )
