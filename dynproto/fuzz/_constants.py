"""The literals in a fuzz target's code, which are the likeliest values to steer it."""

from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

_MOST_FUNCTIONS = 200
_INSTRUMENTED = "__ATHERIS_INSTRUMENTED__"
# Longer text is a docstring or an error message.
_LONGEST_TEXT = 64


def constants_of(target: object) -> dict[type, list[Any]]:
    """Return by type the literals of a function, and of the functions that it calls by name."""
    functions = [target] if isinstance(target, FunctionType) else []
    found: dict[type, dict[Any, None]] = {int: {}, float: {}, str: {}, bytes: {}}
    for function in functions:
        for value in _values_in(function.__code__, function.__globals__):
            if isinstance(value, FunctionType):
                if value not in functions and len(functions) < _MOST_FUNCTIONS:
                    functions.append(value)
            elif type(value) in found and _is_usable(value):
                found[type(value)][value] = None
    return {kind: list(values) for kind, values in found.items()}


def _values_in(code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
    literals = code.co_consts
    if _INSTRUMENTED in [each for each in literals if type(each) is str]:
        # atheris has added the numbers of its counters. The real ones will show in comparisons.
        literals = tuple(each for each in literals if type(each) is not int)
    for value in (*literals, *map(names.get, code.co_names)):
        if isinstance(value, CodeType):
            yield from _values_in(value, names)
        elif isinstance(value, tuple | frozenset):
            # A set's order changes from one process to the next, which would defeat the seed.
            yield from sorted(
                (each for each in value if isinstance(each, int | str | bytes)), key=repr
            )
        else:
            yield value


def _is_usable(value: object) -> bool:
    if isinstance(value, str) and (value == _INSTRUMENTED or not value.isprintable()):
        return False
    return not isinstance(value, str | bytes) or len(value) <= _LONGEST_TEXT
