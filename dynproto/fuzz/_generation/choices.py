"""The source of every decision, so that one generator serves a seed, Hypothesis and libFuzzer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

if TYPE_CHECKING:
    from dynproto.fuzz._generation.domains import Domain

_Option = TypeVar("_Option")
_FLOAT_PRECISION = 2**32
_FAMILIAR_SHARE = 0.4
_CONSTANT_SHARE = 0.3

Values: TypeAlias = dict[Any, list[Any]]


class Choices(ABC):
    """Zero and False must always be the simpler outcome: Hypothesis shrinks towards them."""

    @abstractmethod
    def below(self, count: int) -> int:
        """Return a number from 0 to `count - 1`."""

    @abstractmethod
    def chance(self, probability: float) -> bool: ...

    def pick(self, options: Sequence[_Option]) -> _Option:
        return options[self.below(len(options))]

    def repeat(self, step: Callable[[], object], first: float, again: float) -> None:
        """Call `step` with probability `first`, and after each call with probability `again`."""
        while self.chance(first):
            step()
            first = again

    def scalar(self, domain: Domain) -> Any:
        return domain.draw(self)

    def vary(self, domain: Domain, value: Any) -> Any:
        return domain.vary(value, self)


class RandomChoices(Choices):
    """Some new scalars are among the target's `constants` or the `familiar` values, by type."""

    def __init__(self, seed: int | None, constants: Values | None = None) -> None:
        self.generator = Random(seed)
        self._random = self.generator.random
        self.constants: Values = {} if constants is None else constants
        self.familiar: Values = {}

    def scalar(self, domain: Domain) -> Any:
        for values, share in ((self.familiar, _FAMILIAR_SHARE), (self.constants, _CONSTANT_SHARE)):
            if (known := values.get(domain.python_type)) and self.chance(share):
                return domain.nearest(self.pick(known))
        return domain.draw(self)

    def below(self, count: int) -> int:
        if count > _FLOAT_PRECISION:
            return self.generator.randrange(count)
        return int(self._random() * count)

    def chance(self, probability: float) -> bool:
        return self._random() < probability


class SimplestChoices(Choices):
    """Makes the smallest message that is legal."""

    def below(self, count: int) -> int:
        return 0

    def chance(self, probability: float) -> bool:
        return False

    def scalar(self, domain: Domain) -> Any:
        return domain.boundaries[0]
