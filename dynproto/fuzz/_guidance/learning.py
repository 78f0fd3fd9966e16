"""Steers mutation by answers and traces: which inputs to start from, and which edits pay."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from dynproto import FieldDescriptor, tools
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._generation.places import parse
from dynproto.fuzz._guidance.leads import Leads, Matches
from dynproto.fuzz._guidance.traces import Trace, branch_of
from dynproto.fuzz._guidance.words import Word
from dynproto.fuzz._mutation.mutator import Engine
from dynproto.fuzz._running.answers import Answer, CauseKey

_MOST_ACCEPTED = 500
_MOST_ANSWERS = 1000
_MOST_REMEMBERED = 1 << 20
_MOST_VALUES_READ = 2000
_LONGEST_WORD = 200
_TRIES = 12
_DRAWS = 6
# Going round a loop more often promises less than a new branch does.
_LOOP_WEIGHT = 8
# An edit that is always rejected is still made this often, since a bug may lie just past a check.
_LEAST_ODDS = 0.2
_CROSSOVER_SHARE = 0.04
_SECOND_EDIT_SHARE = 0.15
_REJECTED_PARENT_SHARE = 0.12
_LANDMARK_SHARE = 0.4
_GUIDED_LANDMARK_SHARE = 0.75
_GENERATED_SHARE = 0.3
_LEAD_SHARE = 0.8
_SECOND_TRY_SHARE = 0.1
_WORD_SHARE = 0.3
_MENDED_SHARE = 0.3


class Proposal(NamedTuple):
    """`edit` is what made it from an accepted input, if just one did.

    `matches` are the comparisons that its parent satisfied, and that it should too.
    """

    data: bytes
    edit: Hashable = None
    matches: Matches | None = None
    is_seed: bool = False


class Learner:
    """Keeps the inputs that were accepted, and those that were the first to get some answer.

    A *landmark* is a seed, an input that was the first to take a branch, or an accepted one that
    was the first to set a field or to get an answer. Those are kept for good; other accepted inputs
    make way for newer ones. Each of `vocabularies` is drawn on as often, however long it is.
    `save` is given each input that shows something new.
    """

    def __init__(
        self,
        engine: Engine,
        choices: RandomChoices,
        vocabularies: Sequence[Sequence[Word]] = (),
        save: Callable[[bytes], object] | None = None,
    ) -> None:
        self.engine, self._choices, self._save = engine, choices, save
        self._vocabularies = [self._in_turn(words) for words in vocabularies if words]
        self._leads = Leads(engine, choices)
        self._hits: Counter[int] = Counter()
        self.branches: set[int] = set()
        # For a landmark, a feature that it was the first to show, and what each hit of that weighs.
        self._claims: dict[bytes, tuple[int, int]] = {}
        self._matches: dict[bytes, Matches] = {}
        self._picks: Counter[bytes] = Counter()
        self._landmarks: list[bytes] = []
        self._accepted: list[bytes] = []
        self._rejected: list[bytes] = []
        self._answers: set[CauseKey] = set()
        self._seen: set[int] = set()
        self._tried: Counter[Hashable] = Counter()
        self._taken: Counter[Hashable] = Counter()
        self._fields_at: dict[str, list[FieldDescriptor]] = {}
        self._words_in = lru_cache(maxsize=2 * _MOST_ACCEPTED)(self._read_words)
        self.covered: set[FieldDescriptor] = set()

    def propose(self) -> Proposal:
        """Return an input that has not been tried, unless none can be found."""
        for _ in range(_TRIES):
            proposal = self._candidate()
            odds = (self._taken[proposal.edit] + 1) / (self._tried[proposal.edit] + 1)
            if hash(proposal.data) not in self._seen and self._choices.chance(odds + _LEAST_ODDS):
                break
        if len(self._seen) >= _MOST_REMEMBERED:
            self._seen.clear()
        self._seen.add(hash(proposal.data))
        return proposal

    def learn(self, proposal: Proposal, answer: Answer) -> bool:
        """Take in an answer. Return whether the input showed something new."""
        data, is_accepted = proposal.data, answer.kind == "accepted"
        is_seed = proposal.is_seed
        self._seen.add(hash(data))
        if proposal.edit is not None:
            self._tried[proposal.edit] += 1
            self._taken[proposal.edit] += is_accepted
        is_new = answer.cause_key not in self._answers and len(self._answers) < _MOST_ANSWERS
        if is_new:
            self._answers.add(answer.cause_key)
        if answer.is_finding:
            return False
        goes_further = answer.trace is not None and self._follow(proposal, answer.trace)
        if is_accepted:
            is_new |= self._covers_more(data)
            self._keep(data)
        elif is_new or is_seed:
            self._rejected.append(data)
        if goes_further or (is_accepted and (is_new or is_seed)):
            self._landmarks.append(data)
        if (is_new or goes_further) and self._save is not None:
            self._save(data)
        return is_new or goes_further

    def accepted_input(self) -> bytes | None:
        return self._choices.pick(self._accepted) if self._accepted else None

    def _follow(self, proposal: Proposal, trace: Trace) -> bool:
        """Return whether the input took a branch that none had."""
        new = sorted(each for each in trace.features if each not in self._hits)
        self._hits.update(trace.features)
        former = proposal.matches or {}
        matches = self._leads.note(proposal.data, trace.comparisons, former, is_new=bool(new))
        if new:
            untaken = [each for each in new if branch_of(each) not in self.branches]
            self.branches.update(map(branch_of, new))
            self._claims[proposal.data] = (untaken or new)[-1], 1 if untaken else _LOOP_WEIGHT
            self._matches[proposal.data] = matches
        return bool(new)

    def _keep(self, data: bytes) -> None:
        if len(self._accepted) < _MOST_ACCEPTED:
            self._accepted.append(data)
        else:
            self._accepted[self._choices.below(_MOST_ACCEPTED)] = data

    def _candidate(self) -> Proposal:
        choices = self._choices
        if choices.chance(_LEAD_SHARE) and (made := self._leads.next()):
            return Proposal(made.data, matches=made.matches)
        if self._landmarks and not (self._rejected and choices.chance(_REJECTED_PARENT_SHARE)):
            parent = self._parent()
            if choices.chance(_CROSSOVER_SHARE):
                return Proposal(self.engine.crossover(parent, self._parent()), "crossover")
            if choices.chance(_SECOND_TRY_SHARE) and (data := self._leads.second_try(parent)):
                return Proposal(data, matches=self._matches.get(parent))
            matches = self._matches.get(parent) if choices.chance(_MENDED_SHARE) else None
            if (worded := self._worded(parent)) is not None:
                return Proposal(worded, matches=matches)
            data = self._edited(parent)
            if choices.chance(_SECOND_EDIT_SHARE):
                return Proposal(self._edited(data, parent), "two edits", matches)
            return Proposal(data, self.engine.editor.last_edit, matches)
        if not self._rejected or (not self._accepted and choices.chance(_GENERATED_SHARE)):
            return Proposal(self.engine.generate())
        # A later answer is likely to come from a later check.
        latest = max(choices.below(len(self._rejected)) for _ in range(2))
        parent = self._rejected[latest]
        return Proposal(self._worded(parent) or self._edited(parent))

    def _parent(self) -> bytes:
        choices = self._choices
        share = _GUIDED_LANDMARK_SHARE if self.branches else _LANDMARK_SHARE
        if self._accepted and not choices.chance(share):
            return choices.pick(self._accepted)
        if not self.branches:
            return choices.pick(self._landmarks)
        drawn = [choices.pick(self._landmarks) for _ in range(_DRAWS)]
        parent = min(drawn + self._landmarks[-1:], key=self._wear)
        self._picks[parent] += 1
        return parent

    def _wear(self, landmark: bytes) -> int:
        """The most is to be found behind the branches that are seldom taken."""
        claim, weight = self._claims.get(landmark, (0, _LOOP_WEIGHT))
        return (self._picks[landmark] + self._hits[claim]) * weight

    def _worded(self, data: bytes) -> bytes | None:
        if not (self._vocabularies and self._choices.chance(_WORD_SHARE)):
            return None
        edit = self._leads.survey(data).with_word(next(self._choices.pick(self._vocabularies)))
        return None if edit is None else self.engine.apply(edit, data)

    def _in_turn(self, words: Sequence[Word]) -> Iterator[Word]:
        while True:
            yield from self._choices.generator.sample(words, len(words))

    def _edited(self, data: bytes, origin: bytes | None = None) -> bytes:
        self._choices.familiar = self._words_in(data if origin is None else origin)
        return self.engine.mutate(data)

    def _read_words(self, data: bytes) -> dict[type, list[Any]]:
        """Return a message's values by type, since real formats refer to their own names."""
        words: dict[type, dict[Any, None]] = {str: {}, bytes: {}, int: {}}
        values = tools.walk(parse(self.engine.plan.root, data))
        for _, _, value in islice(values, _MOST_VALUES_READ):
            if type(value) is int or (type(value) in words and len(value) <= _LONGEST_WORD):
                words[type(value)][value] = None
        return {kind: list(found) for kind, found in words.items()}

    def _covers_more(self, data: bytes) -> bool:
        if self.covered.issuperset(self.engine.plan.fields):
            return False
        root, before = self.engine.plan.root, len(self.covered)
        for path in tools.sizes(parse(root, data)):
            if path not in self._fields_at:
                steps = tools.Path(root.descriptor, path).steps if path else ()
                self._fields_at[path] = [step.field for step in steps if step.field is not None]
                self.covered.update(self._fields_at[path])
        return len(self.covered) > before
