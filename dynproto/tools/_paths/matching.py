"""Telling which paths name each place, for a tool that goes through a message by itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeAlias, TypeVar

from dynproto import FieldDescriptor
from dynproto.tools._paths.keys import checked_selector, has_names_for_keys, indexes
from dynproto.tools._paths.steps import (
    ANY_PAYLOAD,
    EVERY,
    EVERY_FIELD,
    Condition,
    Key,
    Root,
    Step,
    members,
)

_Value = TypeVar("_Value")
_Pending: TypeAlias = tuple[tuple[Step, ...], _Value]

# Stand-ins for a step whose name has been passed, but not yet its subscript or its filter.
_ELEMENT, _FILTER = "[]", ""


class Matcher(Generic[_Value]):
    """Follows a descent through a message and tells which paths name the place reached.

    Immutable. It is false once no path can match at or below that place, which lets a caller
    stop asking.
    """

    __slots__ = ("_pending", "_root")

    def __init__(self, pending: Iterable[_Pending[_Value]], root: Any) -> None:
        """Take pairs of steps from `resolve_path` and the value to report where they end."""
        self._pending = tuple(pending)
        self._root = root if isinstance(root, Root) else Root(root)

    def __bool__(self) -> bool:
        return bool(self._pending)

    def matches(self) -> list[_Value]:
        """Return the values of the paths that end exactly here."""
        return [value for steps, value in self._pending if not steps]

    def field(self, name: str, field: FieldDescriptor | None = None) -> Matcher[_Value]:
        """Go into a field (see `field_name`), an unknown field or an Any's payload."""
        return self._with(self._past_name(name, field))

    def element(self, key: Key, length: int | None = None) -> Matcher[_Value]:
        """Go from a list or map into one element. Give a length only for a list."""
        return self._with(self._past_key(key, length))

    def at(self, field: FieldDescriptor | None, *values: Any) -> Matcher[_Value]:
        """Put the filters that wait here to the place's values. One that passes is enough."""
        passed = []
        for steps, result in self._pending:
            if steps and steps[0].name == _FILTER and isinstance(test := steps[0].key, Condition):
                if any(each is not None and test.holds(each, field, self._root) for each in values):
                    passed.append((steps[1:], result))
            else:
                passed.append((steps, result))
        return self._with(passed)

    def _with(self, pending: Iterable[_Pending[_Value]]) -> Matcher[_Value]:
        if not self._pending:
            return self
        # Two descents reach a place by many routes, which would multiply at each level.
        distinct = {(*map(id, steps), value): (steps, value) for steps, value in pending}
        return Matcher(distinct.values(), self._root)

    def _past_name(self, name: str, field: FieldDescriptor | None) -> Iterator[_Pending[_Value]]:
        if field is not None:
            names = (name, str(field.number), EVERY_FIELD)
        else:
            names = (name, name, ANY_PAYLOAD if name.startswith("(") else name)
        for steps, value in self._pending:
            if steps and steps[0].descends:
                yield steps, value
            if steps and steps[0].name in names and _is_among(field, steps[0]):
                for head in _subscripts(steps[0], field):
                    yield (*head, *steps[1:]), value
            if steps and steps[0].descends and field and has_names_for_keys(field):
                for key in steps[0].among:
                    yield (Step(_ELEMENT, key), *steps[1:]), value

    def _past_key(self, key: Key, length: int | None) -> Iterator[_Pending[_Value]]:
        for steps, value in self._pending:
            if not steps:
                continue
            if steps[0].name != _ELEMENT:
                yield steps, value
                continue
            (selector,) = steps[0].selectors
            if isinstance(selector, Condition):
                yield (Step(_FILTER, selector), *steps[1:]), value
            elif selector in (EVERY, key) if length is None else key in indexes(selector, length):
                yield steps[1:], value


def _is_among(field: FieldDescriptor | None, step: Step) -> bool:
    return not step.among or bool(field and field in members(field.containing_type, step.among))


def _subscripts(step: Step, field: FieldDescriptor | None) -> Iterator[tuple[Step, ...]]:
    """Yield what is left of a step once its name has matched, for each of its subscripts."""
    if step.key is None:
        yield ()
    for selector in step.selectors:
        try:
            checked = selector if field is None else checked_selector(field, selector, step.name)
        except ValueError:
            continue
        name = _ELEMENT if field is not None and field.is_repeated else _FILTER
        yield () if checked is None else (Step(name, checked),)
