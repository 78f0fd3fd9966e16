"""Chooses the comparisons to act on: the new ones, the rare ones, and those that an edit spoilt."""

from collections import Counter, deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._guidance.substitution import Edit, Survey
from dynproto.fuzz._guidance.traces import Comparison, Relation
from dynproto.fuzz._mutation.mutator import Engine

# What both sides were, for each comparison that an input satisfied.
Matches: TypeAlias = dict[int, Any]

_MOST_LEADS = 256
_MOST_COMPARISONS = 64
_MOST_EDITS = 8
_MOST_GUESSES = 3
_MOST_CONSTANTS = 500
_MOST_SURVEYS = 64
_MOST_COUNTED = 1 << 18


class Substitute(NamedTuple):
    """`matches` are those of the input that it was made from."""

    data: bytes
    matches: Matches


class Leads:
    """The latest lead is followed first, since it is likely to be the deepest."""

    def __init__(self, engine: Engine, choices: RandomChoices) -> None:
        self._engine, self._choices = engine, choices
        self._met: Counter[tuple[int, bool]] = Counter()
        self._waiting: deque[Iterator[Substitute]] = deque(maxlen=_MOST_LEADS)
        self._open: dict[bytes, list[Comparison]] = {}
        self.survey = lru_cache(maxsize=_MOST_SURVEYS)(self._survey)

    def note(
        self, data: bytes, comparisons: tuple[Comparison, ...], former: Matches, *, is_new: bool
    ) -> Matches:
        """Take in what an input was compared with. `former` are its parent's matches."""
        matches, unmet, due, spoilt = {}, [], [], []
        if len(self._met) > _MOST_COUNTED:
            self._met.clear()
        for comparison in comparisons:
            site, relation, left, right = comparison
            if type(left) is type(right) and left == right:
                matches[site] = left
                if relation != "order":
                    continue
            elif site in former and relation == "equal":
                # As with a checksum, one side has moved, and the message still holds the other.
                spoilt += [(site, relation, *each) for each in _moved(former[site], left, right)]
            # A default could have come from many fields, so it is counted apart.
            self._met[key := (site, bool(left and right))] += 1
            count = self._met[key]
            unmet.append((count, comparison))
            if count & count - 1 == 0 or (is_new and self._choices.chance(0.25)):
                due.append((count, comparison))
        if is_new and unmet:
            self._open[data] = _rarest(unmet)
        if due:
            self._waiting.append(self._follow(data, _rarest(due), matches))
        if spoilt:
            self._waiting.append(self._mend(data, spoilt[0], former))
        return matches

    def next(self) -> Substitute | None:
        while self._waiting:
            if (made := next(self._waiting[-1], None)) is not None:
                return made
            self._waiting.pop()
        return None

    def second_try(self, data: bytes) -> bytes | None:
        """Act on a comparison of an input that was kept, since a lead tries only some edits."""
        if (unmet := self._open.get(data)) is None:
            return None
        choices, survey = self._choices, self.survey(data)
        _, relation, left, right = unmet[min(choices.below(len(unmet)) for _ in range(2))]
        if choices.chance(0.5):
            relation, left, right = _reversed(relation), right, left
        ways = [
            each
            for each in (survey.exact(relation, left, right), survey.guessed(left, right))
            if each
        ]
        return self._engine.apply(choices.pick(choices.pick(ways)), data) if ways else None

    def _survey(self, data: bytes) -> Survey:
        return Survey(self._engine.bounds.root(data), self._engine.editor.builder)

    def _follow(self, data: bytes, due: list[Comparison], matches: Matches) -> Iterator[Substitute]:
        survey = self.survey(data)
        for _, relation, left, right in due:
            edits = survey.exact(relation, left, right)
            back = survey.exact(_reversed(relation), right, left)
            self._remember(right if edits or not back else left)
            guesses = []
            if not (edits or back) or not (left and right):
                guesses = survey.guessed(left, right) + survey.guessed(right, left)
            for edit in self._some(edits + back, _MOST_EDITS) + self._some(guesses, _MOST_GUESSES):
                yield Substitute(self._engine.apply(edit, data), matches)

    def _mend(self, data: bytes, spoilt: Comparison, former: Matches) -> Iterator[Substitute]:
        others = {site: value for site, value in former.items() if site != spoilt[0]}
        for edit in self._some(self.survey(data).exact(*spoilt[1:]), _MOST_GUESSES):
            yield Substitute(self._engine.apply(edit, data), others)

    def _some(self, edits: list[Edit], most: int) -> list[Edit]:
        return edits if len(edits) <= most else self._choices.generator.sample(edits, most)

    def _remember(self, value: Any) -> None:
        if type(value) is str:
            value = value.encode(errors="ignore").decode()
        known = self._choices.constants.setdefault(type(value), [])
        if value and value not in known and len(known) < _MOST_CONSTANTS:
            known.append(value)


def _rarest(counted: list[tuple[int, Comparison]]) -> list[Comparison]:
    """Of those that are equally rare, the last to be made comes first."""
    counted.reverse()
    return [each for _, each in sorted(counted, key=lambda pair: pair[0])[:_MOST_COMPARISONS]]


def _reversed(relation: Relation) -> Relation:
    """In `field in "text"`, the field is what is looked for."""
    return relation if relation == "order" else "equal"


def _moved(former: Any, left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    for stayed, moved in ((left, right), (right, left)):
        if type(stayed) is type(former) and stayed == former:
            yield stayed, moved
