"""Chooses a server's next call: its method, its requests, and the earlier values that they take."""

import os
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from dynproto import Descriptor, GetMessageClass, MethodDescriptor
from dynproto.fuzz._constraints.messages import NothingToBreakError, RulesOption
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._generation.message_classes import is_message
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._guidance.learning import Learner, Proposal
from dynproto.fuzz._guidance.words import Word
from dynproto.fuzz._mutation.mutator import sized_engine
from dynproto.fuzz._mutation.repair import RepairOption
from dynproto.fuzz._running.answers import Answer
from dynproto.fuzz._running.corpus import stored_inputs
from dynproto.fuzz._running.findings import save_input
from dynproto.fuzz._servers.sequences import (
    NEW,
    Link,
    Request,
    Source,
    Step,
    Values,
    is_identifier,
    kind_of,
    leaf,
    likeness,
)

_MOST_SLOTS = 200
_MOST_SLOTS_A_REQUEST = 6
_MOST_SOURCES = 60
_MOST_KEPT = 200
_LONGEST_PREFIX = 6
_LENGTHS = (2, 3, 4, 5, 6, 8, 12)
_STREAM_LENGTHS = (0, 1, 1, 2, 2, 3, 3, 4, 5, 8, 20)
_PREFIX_SHARE = 0.25
_REUSED_SHARE = 0.4
# By how alike two fields' names are.
_LINK_ODDS = (0.05, 1.0, 3.0)
_NEW_ODDS = 0.3
_UNIMPLEMENTED_ODDS = 0.02


class RequestOptions(NamedTuple):
    words: Sequence[Word]
    max_size: int | None
    max_depth: int
    rules: RulesOption
    corpus: str | os.PathLike[str] | None
    values: Mapping[str, Iterable[Any]] | None = None
    repair: RepairOption | None = None


class Call(NamedTuple):
    """A step to take. `proposals` are what its requests were before any link was filled in."""

    step: Step
    starts_sequence: bool
    proposals: tuple[Proposal, ...] = ()
    guesses: tuple[Hashable, ...] = ()

    @property
    def is_seed(self) -> bool:
        return any(each.is_seed for each in self.proposals)


class Requests:
    """What makes the requests of one method."""

    def __init__(
        self, message_type: Any, seeds: list[bytes], choices: RandomChoices, options: RequestOptions
    ) -> None:
        self.seeds = list(
            dict.fromkeys([*seeds, *stored_inputs(options.corpus, Plan(message_type))])
        )
        self.engine = sized_engine(
            message_type,
            choices,
            self.seeds,
            max_size=options.max_size,
            max_depth=options.max_depth,
            rules=options.rules,
            values=options.values,
            repair=options.repair,
        )
        # A rule that cannot be met is named before any call is made.
        self.engine.generate()
        keep = None if options.corpus is None else partial(save_input, options.corpus)
        self.learner = Learner(self.engine, choices, [options.words], keep)
        self.fields = self.engine.plan.fields
        self.slots = dict(islice(_slots(self.engine.plan.root.descriptor), _MOST_SLOTS))


def _slots(root: Descriptor) -> Iterator[tuple[str, type]]:
    """Yield the paths that can take an earlier value, the shallowest first, with their types."""
    waiting = deque([("", root)])
    while waiting:
        prefix, descriptor = waiting.popleft()
        for field in (each for each in descriptor.fields if not each.map_key):
            path = f"{prefix}{field.name}{'[0]' if field.is_repeated else ''}"
            if kind := kind_of(field):
                yield path, kind
            elif field.message_type and not field.message_type.well_known_name:
                waiting += [(f"{path}.", field.message_type)] if path.count(".") < 2 else []


class Proposer:
    def __init__(
        self,
        methods: Mapping[MethodDescriptor, tuple[Any, list[bytes]]],
        choices: RandomChoices,
        options: RequestOptions,
    ) -> None:
        """`methods` gives the class of each one's requests, and its seeds."""
        self._choices = choices
        self.requests: dict[MethodDescriptor, Requests] = {}
        unbreakable = []
        for method, (message_type, seeds) in methods.items():
            own = options
            if options.corpus is not None and len(methods) > 1:
                own = options._replace(corpus=Path(options.corpus, method.full_name))
            try:
                self.requests[method] = Requests(message_type, seeds, choices, own)
            except NothingToBreakError as error:
                unbreakable.append(error)
                own = own._replace(rules="obey")
                self.requests[method] = Requests(message_type, seeds, choices, own)
        if len(unbreakable) == len(methods):
            raise unbreakable[0]
        self.plans = {method: each.engine.plan for method, each in self.requests.items()}
        self._odds = dict.fromkeys(methods, 1.0)
        self._labels = count(NEW + 1)
        self._seeds = ((m, data) for m, each in self.requests.items() for data in each.seeds)
        self._tried: Counter[Hashable] = Counter()
        self._taken: Counter[Hashable] = Counter()
        # Sequences that were the first to get some answers in a row, to start others with.
        self._kept: deque[tuple[Step, ...]] = deque(maxlen=_MOST_KEPT)
        self._outcomes: set[Hashable] = set()
        self._accepted: list[Step] = []
        self._recent: deque[Hashable] = deque(maxlen=3)
        self._prefix: list[Step] = []
        self._calls_left = 0

    @classmethod
    def of(
        cls,
        methods: Sequence[MethodDescriptor],
        seeds: Iterable[Any],
        choices: RandomChoices,
        options: RequestOptions,
    ) -> Self:
        if is_message(seeds) or not all(map(is_message, seeds := list(seeds))):
            raise TypeError("a server's seeds must be a list of messages")
        types = {method.input_type.full_name for method in methods}
        for name in {seed.DESCRIPTOR.full_name for seed in seeds} - types:
            raise ValueError(f"no method takes a {name}, which is among the seeds")
        given = {}
        for method in methods:
            own = [s for s in seeds if s.DESCRIPTOR.full_name == method.input_type.full_name]
            message_type = GetMessageClass(method.input_type)
            given[method] = message_type, Plan(message_type).types.seed_bytes(own)
        return cls(given, choices, options)

    def propose(self, values: Values) -> Call:
        """`values` are those of the sequence that is under way."""
        choices = self._choices
        if (seed := next(self._seeds, None)) is not None:
            self._begin(0)
            step = Step(seed[0], (Request(seed[1]),), next(self._labels))
            return Call(step, True, (Proposal(seed[1], is_seed=True),))
        if starts := not (self._prefix or self._calls_left):
            self._begin(choices.pick(_LENGTHS))
            if self._kept and choices.chance(_PREFIX_SHARE):
                self._prefix = list(choices.pick(self._kept))
        if self._prefix:
            return Call(self._prefix.pop(0), starts)
        self._calls_left -= 1
        (method,) = choices.generator.choices(list(self._odds), list(self._odds.values()))
        length = choices.pick(_STREAM_LENGTHS) if method.client_streaming else 1
        proposals = tuple(self._request(method) for _ in range(length))
        guesses: list[Hashable] = []
        known = {} if starts else values.known
        links = self._links(method, known, guesses)
        # The requests of a stream are mostly about one thing.
        requests = [
            Request(
                each.data,
                links if not at or choices.chance(0.7) else self._links(method, known, []),
            )
            for at, each in enumerate(proposals)
        ]
        step = Step(method, tuple(requests), next(self._labels))
        return Call(step, starts, proposals, tuple(guesses))

    def end_sequence(self) -> None:
        self._prefix, self._calls_left = [], 0

    def _begin(self, length: int) -> None:
        self._accepted, self._calls_left = [], length
        self._recent.clear()

    def _request(self, method: MethodDescriptor) -> Proposal:
        learner = self.requests[method].learner
        # Most calls only prepare for later ones, so they had better succeed.
        if self._choices.chance(_REUSED_SHARE) and (data := learner.accepted_input()) is not None:
            return Proposal(data)
        return learner.propose()

    def _links(
        self, method: MethodDescriptor, known: dict[Source, Any], guesses: list[Hashable]
    ) -> tuple[Link, ...]:
        """Weigh each choice by the names of the fields, and by how often it has been accepted."""
        random, slots = self._choices.generator, self.requests[method].slots
        origins = {step.label: step.method for step in self._accepted}
        sources = [source for source in known if source[0] in origins]
        sources = random.sample(sources, min(len(sources), _MOST_SOURCES))
        names = {leaf(at) for _, at in sources}
        paths = [p for p in slots if "." not in p or any(likeness(p, name) for name in names)]
        paths += [random.choice(list(slots))] if slots and self._choices.chance(0.2) else []
        links = {}
        for path in random.sample(paths, min(len(paths), _MOST_SLOTS_A_REQUEST)):
            options: dict[Source | None, tuple[Hashable, float]] = {
                None: ("own", 1.0 if is_identifier(path) else 4.0),
                (NEW, f"{next(self._labels)}"): ("new", _NEW_ODDS * is_identifier(path)),
            }
            for source in (each for each in sources if type(known[each]) is slots[path]):
                # An empty value seldom names anything.
                odds = _LINK_ODDS[likeness(path, source[1])] * (1 if known[source] else 0.2)
                options[source] = (origins[source[0]], source[1]), odds
            weights = [odds * self._share((method, path, way)) for way, odds in options.values()]
            (chosen,) = random.choices(list(options), weights)
            guesses.append((method, path, options[chosen][0]))
            if chosen is not None:
                links[path] = chosen
        return tuple(Link(*each) for each in links.items())

    def _share(self, guess: Hashable) -> float:
        return (self._taken[guess] + 0.5) / (self._tried[guess] + 1) + 0.02

    def obeys(self, method: MethodDescriptor, data: bytes) -> bool:
        return self.requests[method].engine.obeys(data)

    def lawful(self, call: Call, filled: Step) -> Step:
        """Take back the links of a request if they have spoilt what the rules ask of it."""
        for index, (data, links) in enumerate(filled.requests):
            if links and not self.obeys(filled.method, data):
                filled = filled.having(index, Request(call.step.requests[index].data))
        return filled

    def learn(self, call: Call, sent: Step, answer: Answer) -> None:
        method, is_accepted = sent.method, answer.kind == "accepted"
        learner = self.requests[method].learner
        for proposal, request in zip(call.proposals, sent.requests, strict=False):
            learner.learn(proposal._replace(data=request.data), answer)
        self._tried.update(call.guesses)
        self._taken.update(call.guesses if is_accepted else ())
        self._odds[method] = _UNIMPLEMENTED_ODDS if answer.source == "UNIMPLEMENTED" else 1.0
        self._recent.append((method, answer.source, any(each.links for each in sent.requests)))
        if is_accepted:
            self._accepted.append(sent)
            outcome = tuple(self._recent)
            if outcome not in self._outcomes and len(self._accepted) <= _LONGEST_PREFIX:
                self._outcomes.add(outcome)
                self._kept.append(tuple(self._accepted))
