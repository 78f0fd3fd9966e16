"""Steers mutation by a target's answers alone: which inputs to start from, and which edits pay."""

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from dynproto import FieldDescriptor, tools
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._generation.places import parse
from dynproto.fuzz._mutation.mutator import Engine
from dynproto.fuzz._running.answers import Answer

_MOST_ACCEPTED = 500
_MOST_ANSWERS = 1000
_MOST_REMEMBERED = 1 << 20
_MOST_VALUES_READ = 2000
_LONGEST_WORD = 200
_TRIES = 12
# An edit that is always rejected is still made this often, since a bug may lie just past a check.
_LEAST_ODDS = 0.2
_CROSSOVER_SHARE = 0.04
_SECOND_EDIT_SHARE = 0.15
_REJECTED_PARENT_SHARE = 0.12
_LANDMARK_SHARE = 0.4
_GENERATED_SHARE = 0.3


class Proposal(NamedTuple):
    """`edit` is what made it from an accepted input, if just one did."""

    data: bytes
    edit: Hashable = None


class Learner:
    """Keeps the inputs that were accepted, and those that were the first to get some answer.

    A *landmark* is a seed, or an accepted input that was the first to set a field or to get an
    answer. Those are kept for good; other accepted inputs make way for newer ones.
    """

    def __init__(self, engine: Engine, choices: RandomChoices) -> None:
        self._engine, self._choices = engine, choices
        self._landmarks: list[bytes] = []
        self._accepted: list[bytes] = []
        self._rejected: list[bytes] = []
        self._answers: set[tuple[str, str]] = set()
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

    def learn(self, proposal: Proposal, answer: Answer, *, is_seed: bool = False) -> bool:
        """Take in an answer. Return whether the input showed something new."""
        data, is_accepted = proposal.data, answer.kind == "accepted"
        self._seen.add(hash(data))
        if proposal.edit is not None:
            self._tried[proposal.edit] += 1
            self._taken[proposal.edit] += is_accepted
        is_new = answer[:2] not in self._answers and len(self._answers) < _MOST_ANSWERS
        if is_new:
            self._answers.add(answer[:2])
        if is_accepted:
            is_new |= self._covers_more(data)
            self._keep(data, is_landmark=is_new or is_seed)
        elif (is_new or is_seed) and not answer.is_finding:
            self._rejected.append(data)
        return is_new and not answer.is_finding

    def _keep(self, data: bytes, *, is_landmark: bool) -> None:
        if is_landmark:
            self._landmarks.append(data)
        if len(self._accepted) < _MOST_ACCEPTED:
            self._accepted.append(data)
        else:
            self._accepted[self._choices.below(_MOST_ACCEPTED)] = data

    def _candidate(self) -> Proposal:
        choices = self._choices
        if self._accepted and not (self._rejected and choices.chance(_REJECTED_PARENT_SHARE)):
            kept = self._landmarks if choices.chance(_LANDMARK_SHARE) else self._accepted
            parent = choices.pick(kept)
            if choices.chance(_CROSSOVER_SHARE):
                return Proposal(self._engine.crossover(parent, choices.pick(kept)), "crossover")
            data = self._edited(parent)
            if choices.chance(_SECOND_EDIT_SHARE):
                return Proposal(self._edited(data, parent), "two edits")
            return Proposal(data, self._engine.editor.last_edit)
        if not self._rejected or (not self._accepted and choices.chance(_GENERATED_SHARE)):
            return Proposal(self._engine.generate())
        # A later answer is likely to come from a later check.
        latest = max(choices.below(len(self._rejected)) for _ in range(2))
        return Proposal(self._edited(self._rejected[latest]))

    def _edited(self, data: bytes, origin: bytes | None = None) -> bytes:
        self._choices.familiar = self._words_in(data if origin is None else origin)
        return self._engine.mutate(data)

    def _read_words(self, data: bytes) -> dict[type, list[Any]]:
        """Return a message's values by type, since real formats refer to their own names."""
        words: dict[type, dict[Any, None]] = {str: {}, bytes: {}, int: {}}
        values = tools.walk(parse(self._engine.plan.root, data))
        for _, _, value in islice(values, _MOST_VALUES_READ):
            if type(value) is int or (type(value) in words and len(value) <= _LONGEST_WORD):
                words[type(value)][value] = None
        return {kind: list(found) for kind, found in words.items()}

    def _covers_more(self, data: bytes) -> bool:
        root, before = self._engine.plan.root, len(self.covered)
        for path in tools.sizes(parse(root, data)):
            if path not in self._fields_at:
                steps = tools.Path(root.descriptor, path).steps if path else ()
                self._fields_at[path] = [step.field for step in steps if step.field is not None]
                self.covered.update(self._fields_at[path])
        return len(self.covered) > before
