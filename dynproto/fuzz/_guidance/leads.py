"""Chooses the comparisons to act on: the new ones, the rare ones, and those that an edit spoilt."""

from collections import Counter, deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from dynproto.fuzz._constraints.patterns import Sampler, compile_pattern
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._guidance.substitution import Edit, Survey
from dynproto.fuzz._guidance.traces import Comparison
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
_STRETCH = 4


class Substitute(NamedTuple):
    """`matches` are those of the input that it was made from."""

    data: bytes
    matches: Matches


class Leads:
    """The latest lead is followed first, since it is likely to be the deepest."""

    def __init__(self, engine: Engine, choices: RandomChoices) -> None:
        self._engine, self._choices = engine, choices
        self._met: Counter[tuple[int, bool]] = Counter()
        self._gaps: dict[int, int] = {}
        self._waiting: deque[Iterator[Substitute]] = deque(maxlen=_MOST_LEADS)
        self._unmet: dict[bytes, list[Comparison]] = {}
        self.survey = lru_cache(maxsize=_MOST_SURVEYS)(self._survey)

    def note(
        self, data: bytes, comparisons: tuple[Comparison, ...], former: Matches, *, is_new: bool
    ) -> Matches:
        """Take in what an input was compared with. `former` are its parent's matches."""
        matches, unmet, due, spoilt = {}, [], [], []
        if len(self._met) > _MOST_COUNTED:
            self._met.clear()
            self._gaps.clear()
        for comparison in comparisons:
            site, relation, left, right, _ = comparison
            if type(left) is type(right) and left == right:
                matches[site] = left
                if relation != "order":
                    continue
            elif site in former and relation == "equal":
                # As with a checksum, one side has moved, and the message still holds the other.
                spoilt += [(site, *each) for each in _moved(former[site], left, right)]
            # A default could have come from many fields, so it is counted apart.
            self._met[key := (site, bool(left and right))] += 1
            count = self._met[key]
            unmet.append((count, comparison))
            is_nearer = relation == "equal" and self._is_nearer(site, left, right)
            if is_nearer or count & count - 1 == 0 or (is_new and self._choices.chance(0.25)):
                due.append((count, comparison))
        if is_new and unmet:
            self._unmet[data] = _rarest(unmet)
        if due:
            self._waiting.append(self._follow(data, _rarest(due), matches))
        if spoilt:
            self._waiting.append(self._mend(data, former, *spoilt[0]))
        return matches

    def _is_nearer(self, site: int, left: Any, right: Any) -> bool:
        """A guess that has halved the gap between two numbers is worth another."""
        if type(left) is not int or type(right) is not int:
            return False
        gap, least = abs(left - right).bit_length(), self._gaps.get(site, 0)
        self._gaps[site] = min(gap, least or gap)
        return gap < least

    def next(self) -> Substitute | None:
        while self._waiting:
            if (made := next(self._waiting[-1], None)) is not None:
                return made
            self._waiting.pop()
        return None

    def second_try(self, data: bytes) -> bytes | None:
        """Act on a comparison of an input that was kept, since a lead tries only some edits."""
        choices, unmet = self._choices, self._unmet.get(data)
        if unmet is None:
            return None
        comparison = unmet[min(choices.below(len(unmet)) for _ in range(2))]
        edits = self._edits(self.survey(data), comparison, guesses_anyway=True)
        return self._engine.apply(choices.pick(edits), data) if edits else None

    def _survey(self, data: bytes) -> Survey:
        return Survey(self._engine.bounds.root(data), self._engine.editor.builder)

    def _follow(self, data: bytes, due: list[Comparison], matches: Matches) -> Iterator[Substitute]:
        survey = self.survey(data)
        for comparison in due:
            for edit in self._edits(survey, comparison):
                yield Substitute(self._engine.apply(edit, data), matches)

    def _edits(
        self, survey: Survey, comparison: Comparison, *, guesses_anyway: bool = False
    ) -> list[Edit]:
        """The field that was read last is the likeliest to have been compared, so it is first."""
        _, relation, left, right, field = comparison
        if relation == "list":
            return self._some(survey.only(field).first_elements(), _MOST_EDITS)
        if relation == "pattern":
            sampler = _sampler(right) if type(right) is str else None
            relation, right = "equal", sampler.sample(self._choices, _STRETCH) if sampler else right
        # In `field in "text"`, the field is what is looked for.
        ways = (relation, left, right), (relation if relation == "order" else "equal", right, left)
        forth, back = (survey.exact(*way) for way in ways)
        self._remember(right if forth or not back else left)
        named, chosen = survey.only(field), self._some(forth + back, _MOST_EDITS)
        if len(forth + back) > _MOST_EDITS:
            likeliest = [edit for way in ways for edit in named.exact(*way)]
            many = survey.wholesale(*ways[0 if forth else 1])
            chosen = likeliest[:_MOST_EDITS] + self._some(many, _MOST_GUESSES) + chosen
        if guesses_anyway or not chosen or not (left and right):
            for part in (named, survey):
                guesses = part.guessed(left, right) + part.guessed(right, left)
                chosen += self._some(guesses, _MOST_GUESSES)
        return chosen

    def _mend(
        self, data: bytes, former: Matches, site: int, stayed: Any, moved: Any
    ) -> Iterator[Substitute]:
        others = {each: value for each, value in former.items() if each != site}
        for edit in self._some(self.survey(data).exact("equal", stayed, moved), _MOST_GUESSES):
            yield Substitute(self._engine.apply(edit, data), others)

    def _some(self, edits: list[Edit], most: int) -> list[Edit]:
        return edits if len(edits) <= most else self._choices.generator.sample(edits, most)

    def _remember(self, value: Any) -> None:
        if type(value) is str:
            value = value.encode(errors="ignore").decode()
        known = self._choices.constants.setdefault(type(value), [])
        if value and value not in known and len(known) < _MOST_CONSTANTS:
            known.append(value)


@lru_cache(maxsize=_MOST_SURVEYS)
def _sampler(pattern: str) -> Sampler | None:
    """Most of Python's patterns mean the same to RE2, which free-threaded Python lacks."""
    try:
        compile_pattern(pattern := pattern.replace(r"\Z", r"\z"))
    except ValueError:
        return None
    return Sampler(pattern)


def _rarest(counted: list[tuple[int, Comparison]]) -> list[Comparison]:
    """Of those that are equally rare, the last to be made comes first."""
    counted.reverse()
    return [each for _, each in sorted(counted, key=lambda pair: pair[0])[:_MOST_COMPARISONS]]


def _moved(former: Any, left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    for stayed, moved in ((left, right), (right, left)):
        if type(stayed) is type(former) and stayed == former:
            yield stayed, moved
