"""Recursion on a stack of our own, so that depth costs neither Python's frames nor the C stack."""

from collections.abc import Generator, Iterator
from types import GeneratorType
from typing import Any, TypeAlias, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

Nested: TypeAlias = Iterator["_Item | Nested[_Item]"]
Steps: TypeAlias = Generator[Any, Any, _Result]


def flatten(root: "Nested[_Item]") -> Iterator[_Item]:
    """Yield the items of a generator that yields another generator where it would recurse."""
    stack: list[Iterator[Any]] = [root]
    while stack:
        for item in stack[-1]:
            if isinstance(item, GeneratorType):
                stack.append(item)
                break
            yield item
        else:
            stack.pop()


def run_steps(root: Steps[_Result]) -> _Result:
    """Return the result of a generator that says `value = yield other()` where it would recurse.

    An exception passes up through the waiting generators as it would through callers.
    """
    stack: list[Steps[Any]] = [root]
    value: Any = None
    error: BaseException | None = None
    try:
        while stack:
            try:
                called = stack[-1].send(value) if error is None else stack[-1].throw(error)
            except StopIteration as stop:
                stack.pop()
                value, error = stop.value, None
            except BaseException as raised:
                stack.pop()
                if not stack:
                    raise
                error = raised
            else:
                stack.append(called)
                value = error = None
    finally:
        error = None  # Its traceback holds this frame, which would be a cycle.
    return value  # type: ignore[no-any-return]
