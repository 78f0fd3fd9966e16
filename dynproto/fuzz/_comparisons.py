"""What an instrumented target compares its input with. libFuzzer keeps that to itself."""

from collections.abc import Callable
from typing import Any

from dynproto.fuzz._generation.choices import Values

_PLAIN = (int, str, bytes, float)
_LONGEST = 64
_MOST_VALUES = 20_000
_VARIES = object()


class Comparisons:
    """An operand that stays the same at one place in the code is a constant, wherever it is from.

    Each joins `constants`, and `wanted` maps a value to the constants that it has been set against.
    """

    def __init__(self, constants: Values) -> None:
        self._constants = constants
        self._steady: dict[int, list[Any]] = {}
        self.wanted: dict[Any, list[Any]] = {}

    def watching(self, trace: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap the function that atheris's instrumentation calls to make each comparison."""

        def traced(left: Any, right: Any, operator: int, place: int, is_literal: bool) -> Any:
            if type(left) is type(right) and type(left) in _PLAIN:
                self._note(place, left, right)
            return trace(left, right, operator, place, is_literal)

        return traced

    def _note(self, place: int, left: Any, right: Any) -> None:
        steady = self._steady.setdefault(place, [left, right])
        if steady[0] != left:
            steady[0] = _VARIES
        if steady[1] != right:
            steady[1] = _VARIES
        if (steady[0] is _VARIES) == (steady[1] is _VARIES):
            return
        value, constant = (left, right) if steady[0] is _VARIES else (right, left)
        if isinstance(value, str | bytes) and max(len(value), len(constant)) > _LONGEST:
            return
        if len(self.wanted) >= _MOST_VALUES:
            self.wanted.clear()
        if constant not in (wanted := self.wanted.setdefault(value, [])):
            wanted.append(constant)
            if constant not in (known := self._constants.setdefault(type(constant), [])):
                known.append(constant)
