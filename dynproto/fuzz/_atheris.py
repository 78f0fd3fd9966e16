"""Runs a target under atheris, with the mutator in place of libFuzzer's own."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from types import FunctionType
from typing import Any, NoReturn, TypeVar

from dynproto import DecodeError
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.fuzz._comparisons import Comparisons
from dynproto.fuzz._constants import constants_of
from dynproto.fuzz._constraints.messages import RulesOption
from dynproto.fuzz._generation.bounds import DEFAULT_MAX_DEPTH
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._generation.domains import Bytes, Domain, EnumNumbers, Floats, Integers, Text
from dynproto.fuzz._guidance.learning import Learner, Proposal
from dynproto.fuzz._mutation.mutator import Engine
from dynproto.fuzz._mutation.repair import RepairOption
from dynproto.fuzz._running.answers import Answer
from dynproto.fuzz._running.functions import checked_rejects, finished, rejected, returned

_Message = TypeVar("_Message")
_GUIDED_SHARE = 0.7
_WANTED_SHARE = 0.5
_PLANTED_SHARE = 0.25
# How often an input is made from those that we keep, and not from libFuzzer's.
_SEED_SHARE = 0.25
_LEARNED_SHARE = 0.8
# A corpus that stays this small shows that coverage tells libFuzzer nothing.
_BLIND_CORPUS = 8
_COMPARED_SHARE = 0.5
_MOST_ASKS = 40
_LONGEST_WORD = 64
_MOST_GROWTH = 32


def run_atheris(
    message_type: type[_Message],
    target: Callable[[_Message], object],
    argv: Sequence[str] | None = None,
    *,
    max_size: int = MAX_MESSAGE_SIZE,
    max_depth: int = DEFAULT_MAX_DEPTH,
    values: Mapping[str, Iterable[Any]] | None = None,
    repair: RepairOption | None = None,
    rules: RulesOption = "obey",
    seeds: Iterable[_Message | bytes] = (),
    rejects: Iterable[type[BaseException]] = (),
) -> NoReturn:
    """Call `target` with messages until it raises or libFuzzer stops, then end the process.

    `argv` is libFuzzer's command line, `sys.argv` by default. Corpus and crash files are plain
    serialized messages. The target returns False, or raises one of `rejects`, to reject an input,
    and mutation is steered towards what it accepts. The other options are those of `Mutator`.
    """
    try:
        import atheris  # noqa: PLC0415 - an extra
    except ModuleNotFoundError as error:
        hint = "run_atheris needs the atheris extra: pip install atheris"
        raise ModuleNotFoundError(hint, name="atheris") from error

    # atheris.Mutate is only a stand-in until Fuzz replaces it.
    choices = GuidedChoices(lambda data, size: atheris.Mutate(data, size), constants_of(target))
    engine = Engine(message_type, choices, max_size, max_depth, values, repair, rules)
    hooks = Hooks(engine, choices, engine.plan.types.seed_bytes(seeds))

    @cache
    def watch_comparisons() -> None:
        """This is a stand-in too, so it can be wrapped only once the run has begun."""
        atheris._trace_cmp = choices.comparisons.watching(atheris._trace_cmp)

    if isinstance(target, FunctionType):
        atheris.instrument_func(target)
    refusals = checked_rejects(rejects)

    # Instrumented, because libFuzzer gives up if its first input covers nothing.
    def run_one(data: bytes) -> None:
        watch_comparisons()
        message = hooks.load(data)
        if message is not None:
            try:
                hooks.learn(data, returned(finished(target(message)), data))
            except refusals as error:
                hooks.learn(data, rejected(error, data))

    atheris.Setup(
        list(sys.argv if argv is None else argv),
        atheris.instrument_func(run_one),
        custom_mutator=hooks.mutate,
        custom_crossover=hooks.crossover,
    )
    atheris.Fuzz()
    sys.exit()


class GuidedChoices(RandomChoices):
    """Lets libFuzzer change scalars, since it knows what the target has compared them with."""

    def __init__(
        self, mutate_bytes: Callable[[bytes, int], bytes], constants: dict[type, list[Any]]
    ) -> None:
        super().__init__(0, constants)
        self.comparisons = Comparisons(self.constants)
        self._mutate_bytes = mutate_bytes
        self.is_guided = False  # libFuzzer's mutations work only inside its call to ours

    def scalar(self, domain: Domain) -> Any:
        value = super().scalar(domain)
        return self._guided(domain, value) if self.is_guided and self.chance(0.5) else value

    def vary(self, domain: Domain, value: Any) -> Any:
        wanted = self.comparisons.wanted.get(value)
        if wanted and type(wanted[0]) is domain.python_type and self.chance(_WANTED_SHARE):
            return domain.nearest(self.pick(wanted))
        if self.is_guided and self.chance(_GUIDED_SHARE) and not isinstance(domain, EnumNumbers):
            return self._guided(domain, value)
        return domain.vary(value, self)

    def _guided(self, domain: Domain, value: Any) -> Any:
        if self.chance(_COMPARED_SHARE) and (compared := self._compared(domain)) is not None:
            return compared
        match domain:
            case Integers():
                # Python's comparisons are traced as 64-bit ones, whatever the field's width.
                data = self._same_size((value % 2**64).to_bytes(8, "little"))
                return domain.wrap(int.from_bytes(data, "little", signed=domain.low < 0))
            case Floats():
                return domain.from_bytes(self._same_size(domain.format.pack(value)))
            case Text():
                return self._any_size(value.encode()).decode(errors="ignore")
            case Bytes():
                return self._any_size(value)
        return value

    def _compared(self, domain: Domain) -> Any:
        """Return a value that the target has compared something with, or None.

        libFuzzer does not list these, but of no bytes it can make several only by inserting one.
        """
        if not isinstance(domain, Integers | Text | Bytes):
            return None
        for _ in range(_MOST_ASKS):
            word = self._mutate_bytes(b"", _LONGEST_WORD)
            if isinstance(domain, Integers):
                if len(word) == 8 and not word.isalnum() and len(set(word)) > 1:
                    # It is inserted in either byte order.
                    orders: list[Any] = ["little", "big"]
                    numbers = [int.from_bytes(word, order, signed=True) for order in orders]
                    return domain.wrap(min(numbers, key=abs))
            elif len(set(word)) > 1 and b"\0" not in word:
                return word.decode(errors="ignore") if isinstance(domain, Text) else word
        return None

    def _same_size(self, data: bytes) -> bytes:
        return self._mutate_bytes(data, len(data)).ljust(len(data), b"\0")

    def _any_size(self, data: bytes) -> bytes:
        return self._mutate_bytes(data, len(data) + _MOST_GROWTH)


class Hooks:
    """What libFuzzer calls. A corpus may hold anything, so no input is an error."""

    def __init__(self, engine: Engine, choices: GuidedChoices, seeds: Iterable[bytes] = ()) -> None:
        self._engine = engine
        self._choices = choices
        # libFuzzer drops an input that covers nothing new, and in a native library it sees nothing.
        self._learner = Learner(engine, choices)
        self._untried = list(seeds)
        self._proposal: Proposal | None = None
        self._is_seeding = True
        self._has_seeds = self._has_rejected = False
        self._their_corpus: set[int] = set()

    def learn(self, data: bytes, answer: Answer) -> None:
        if answer.kind == "rejected":
            self._has_rejected = True
        self._has_seeds |= self._is_seeding and bool(data)
        # Until something is rejected, answers tell nothing, and coverage is the only guide.
        if data and (self._is_seeding or self._has_rejected):
            own = self._proposal if self._proposal and self._proposal.data == data else None
            self._learner.learn((own or Proposal(data))._replace(is_seed=self._is_seeding), answer)

    def load(self, data: bytes) -> Any:
        """Return the message for the target, or None if the data is not one."""
        user_class = self._engine.plan.types.user_class
        message = self._parse(data)
        if message is None:
            return None
        # libFuzzer always starts with the empty input, which no repair has seen.
        if not data or not message.IsInitialized():
            self._start(0, MAX_MESSAGE_SIZE, is_guided=False)
            return user_class.FromString(self._engine.settle(data))
        return message if type(message) is user_class else user_class.FromString(data)

    def mutate(self, data: bytes, max_size: int, seed: int) -> bytes:
        self._start(seed, max_size, is_guided=True)
        self._is_seeding = bool(self._untried)
        if self._untried:
            return self._engine.settle(self._untried.pop())[:max_size]
        if self._is_our_turn():
            return self._own_input(max_size)
        self._choices.familiar = {}
        constants = self._choices.constants
        if any(constants.values()) and self._choices.chance(_PLANTED_SHARE):
            return self._engine.plant(self._or_empty(data), constants)[:max_size]
        return self._engine.mutate(self._or_empty(data))[:max_size]

    def crossover(self, data: bytes, other: bytes, max_size: int, seed: int) -> bytes:
        self._start(seed, max_size, is_guided=False)
        self._is_seeding = False
        if len(self._their_corpus) <= _BLIND_CORPUS:
            self._their_corpus.add(hash(other))
        if self._is_our_turn():
            return self._own_input(max_size)
        return self._engine.crossover(self._or_empty(data), self._or_empty(other))[:max_size]

    def _is_our_turn(self) -> bool:
        is_blind = self._has_seeds and len(self._their_corpus) <= _BLIND_CORPUS
        if self._has_rejected or is_blind:
            return self._choices.chance(_LEARNED_SHARE)
        return self._has_seeds and self._choices.chance(_SEED_SHARE)

    def _own_input(self, max_size: int) -> bytes:
        self._proposal = self._learner.propose()
        return self._proposal.data[:max_size]

    def _start(self, seed: int, max_size: int, *, is_guided: bool) -> None:
        self._choices.generator.seed(seed)
        self._choices.is_guided = is_guided
        self._engine.size_limit = min(max_size, self._engine.bounds.max_size)

    def _parse(self, data: bytes) -> Any:
        try:
            return self._engine.plan.root.message_class.FromString(data)
        except DecodeError:
            return None

    def _or_empty(self, data: bytes) -> bytes:
        return b"" if self._parse(data) is None else data
