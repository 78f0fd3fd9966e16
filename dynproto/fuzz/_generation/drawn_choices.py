"""Choices that Hypothesis draws, and can therefore shrink."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from hypothesis import strategies as st

from dynproto.fuzz._generation.choices import Choices, RandomChoices
from dynproto.fuzz._generation.domains import TEXT, Bytes, Domain, Floats, Integers, Text

SALTS = st.binary(min_size=4, max_size=4)
_ODDS = 50
# sampled_from is uniform, while integers favours the ends of its range.
_MOST_SAMPLED = 2**16


class DrawnChoices(Choices):
    def __init__(self, draw: st.DrawFn) -> None:
        self.draw = draw
        # One strategy serves every loop, since making one costs more than drawing from it.
        self._turns: list[tuple[float, Callable[[], object]]] = []
        self._turn = _turn(self._turns.pop)

    def below(self, count: int) -> int:
        return self.draw(_below(count)) if count > 1 else 0

    def chance(self, probability: float) -> bool:
        return _chance(self.draw, probability)

    def repeat(self, step: Callable[[], object], first: float, again: float) -> None:
        self._turns.append((first, step))
        while self.draw(self._turn):
            self._turns.append((again, step))

    def scalar(self, domain: Domain) -> Any:
        if isinstance(domain, Integers | Floats | Text | Bytes):
            return self.draw(_scalars(domain))
        return domain.draw(self)


class SaltedChoices(RandomChoices):
    """One drawn number stands for the decisions, and only new scalars are drawn.

    Hypothesis makes examples by copying draws within earlier ones. Where each decision is a draw,
    many a copy decides the same, and the example comes again.
    """

    def __init__(self, salt: bytes, drawn: DrawnChoices) -> None:
        super().__init__(int.from_bytes(salt))
        self._drawn = drawn

    def scalar(self, domain: Domain) -> Any:
        return self._drawn.scalar(domain)


def _chance(draw: st.DrawFn, probability: float) -> bool:
    """Zero is False and one is True, so that the shrinker finds both without a search."""
    return 0 < draw(_below(_ODDS)) <= round(probability * _ODDS)


@st.composite
def _turn(draw: st.DrawFn, next_turn: Callable[[], tuple[float, Callable[[], object]]]) -> bool:
    """The decision and the step are one draw, so that the shrinker can delete them together."""
    probability, step = next_turn()
    if is_taken := _chance(draw, probability):
        step()
    return is_taken


@lru_cache(maxsize=1024)
def _below(count: int) -> st.SearchStrategy[int]:
    return st.sampled_from(range(count)) if count <= _MOST_SAMPLED else st.integers(0, count - 1)


@lru_cache(maxsize=64)
def _scalars(domain: Domain) -> st.SearchStrategy[Any]:
    ordinary: st.SearchStrategy[Any]
    match domain:
        case Integers():
            ordinary = st.integers(domain.low, domain.high)
        case Floats():
            special = not domain.finite
            width: Any = domain.bits
            ordinary = st.floats(width=width, allow_nan=special, allow_infinity=special)
        case Text():
            ordinary = st.text()
        case _:
            ordinary = st.binary()
    return ordinary | st.sampled_from(domain.boundaries)


def warm_up() -> None:
    """Build Hypothesis's Unicode tables now: inside a draw, they would fail its health check."""
    _scalars(TEXT).validate()
