"""Turning a filter into a test. Each part becomes a closure; no text is evaluated."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from dynproto import Descriptor, DynamicMessage, FieldDescriptor
from dynproto.tools._paths.following import Follower, Match, Unset, is_set
from dynproto.tools._paths.literals import comparable, family, is_text, read_literal
from dynproto.tools._paths.patterns import compile_pattern
from dynproto.tools._paths.steps import Root, Step, Test
from dynproto.tools._paths.syntax import Literal, Operation, Query

# What a path may lead to: the values of a field, a whole message, or (None) an unknown field.
Ends: TypeAlias = Sequence[FieldDescriptor | Descriptor | None]
_Typed: TypeAlias = tuple[Any, FieldDescriptor | None]
_Result = TypeVar("_Result")
_Given: TypeAlias = Callable[[Any, FieldDescriptor | None, Root], _Result]
_Finder: TypeAlias = _Given[list[Match]]

_COMPARISONS = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MIRRORED = {"==": "==", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class _Resolver(Protocol):
    root: Descriptor

    def refuse(self, reason: str) -> ValueError: ...

    def resolve(self, ends: Ends, steps: tuple[Step, ...]) -> tuple[tuple[Step, ...], Ends]: ...


class _Operand(NamedTuple):
    """`values` takes what a Test takes. `fields` are those that its values may have."""

    values: _Given[list[_Typed]]
    fields: Sequence[FieldDescriptor | None]
    text: str


class Binder:
    """Checks a filter against the types of the values that it will be given."""

    def __init__(self, resolver: _Resolver, subjects: Ends) -> None:
        self._resolver = resolver
        self._subjects = subjects

    def test(self, tree: Any) -> Test:
        test = self._test(tree)
        if _is_absolute(tree):
            return _once(test)
        is_deep = any(step.descends for query in _queries(tree) for step in query.steps)
        return _once_for_each_message(test) if is_deep else test

    def _test(self, tree: Any) -> Test:
        if isinstance(tree, Query):
            return self._exists(tree)
        name, operands = tree
        if name in ("&&", "||"):
            parts, combine = list(map(self.test, operands)), all if name == "&&" else any
            return lambda *given: combine(part(*given) for part in parts)
        if name in ("!", "!="):
            inner = self.test(operands[0] if name == "!" else Operation("==", operands))
            return lambda *given: not inner(*given)
        if name in ("match", "search"):
            return self._regular_expression(name, *operands)
        left, right = operands
        if isinstance(left, Literal) or (_is_absolute(left) and not _is_absolute(right)):
            name, left, right = _MIRRORED[name], right, left
        if not isinstance(right, Literal):
            return self._between(name, self._operand(left), self._other(right), _is_absolute(right))
        if right.value is not None:
            return self._against(name, self._operand(left), right)
        if name != "==" or not isinstance(left, Query):
            raise self._resolver.refuse("null goes with a field and == or !=, to test if it is set")
        return self.test(Operation("!", (left,)))

    def _resolved(self, query: Query) -> tuple[tuple[Step, ...], Ends]:
        starts = [self._resolver.root] if query.is_from_root else self._subjects
        return self._resolver.resolve(starts, query.steps)

    def _finder(self, query: Query, steps: tuple[Step, ...], unset: Unset) -> _Finder:
        follow = Follower(steps, unset).follow
        if not query.is_from_root:
            return lambda value, _, root: follow(Match(value), root)
        return lambda _, __, root: follow(Match(root.message), root)

    def _exists(self, query: Query) -> Test:
        find = self._finder(query, self._resolved(query)[0], Unset.SKIPPED)
        return lambda *given: any(map(_is_there, find(*given)))

    def _other(self, tree: Any) -> _Operand:
        """A lone word to the right that names no field is most often an unquoted string."""
        try:
            return self._operand(tree)
        except KeyError:
            if isinstance(tree, Query) and tree.text.isidentifier():
                reason = f'no field is named {tree.text}; a string needs quotes: "{tree.text}"'
                raise self._resolver.refuse(reason) from None
            raise

    def _operand(self, tree: Any, unset: Unset = Unset.DEFAULT) -> _Operand:
        if isinstance(tree, Literal):
            reason = (
                f"{tree.text} is compared with no field; for a field's number write @.{tree.text}"
            )
            raise self._resolver.refuse(reason)
        if isinstance(tree, Operation):
            return self._function(tree.name, tree.operands[0])
        steps, ends = self._resolved(tree)
        fields = [end for end in ends if not isinstance(end, Descriptor)]
        only = steps[0].field if len(steps) == 1 and steps[0].key is None else None
        if not tree.is_from_root and not steps:
            return _Operand(lambda value, field, _: [(value, field)], fields, tree.text)
        if not tree.is_from_root and only and not only.is_repeated and unset is Unset.DEFAULT:
            return _Operand(lambda value, *_: [(value.GetField(only), only)], fields, tree.text)
        find = self._finder(tree, steps, unset)
        return _Operand(
            lambda *given: [
                (each.value, each.field) for found in find(*given) for each in found.each()
            ],
            fields,
            tree.text,
        )

    def _function(self, name: str, query: Any) -> _Operand:
        if name == "length" and isinstance(query, Operation) and query.name == "value":
            inner = self._operand(query).values
            return _Operand(
                lambda *given: [
                    (len(each), None) for each, _ in inner(*given) if isinstance(each, str | bytes)
                ],
                [None],
                "length(value())",
            )
        if name in ("match", "search") or not isinstance(query, Query):
            raise self._resolver.refuse(f"{name}() cannot be compared, or was not given a field")
        if name == "value":
            every = self._operand(query, Unset.SKIPPED)
            return every._replace(
                values=lambda *given: found if len(found := every.values(*given)) == 1 else []
            )
        steps, _ = self._resolved(query)
        text = f"{name}({query.text})"
        if name == "count":
            found = self._finder(query, steps, Unset.SKIPPED)
            return _Operand(lambda *given: [(sum(map(_count, found(*given))), None)], [None], text)
        last = steps[-1].field if steps and steps[-1].key is None else None
        if last and not last.is_repeated and last.cpp_type != last.CPPTYPE_STRING:
            raise self._resolver.refuse(f"{text}: only a list, map, string or bytes has a length")
        find = self._finder(query, steps, Unset.DEFAULT)
        return _Operand(
            lambda *given: [
                (len(each.value), None)
                for each in find(*given)
                if each.is_container or isinstance(each.value, str | bytes)
            ],
            [None],
            text,
        )

    def _against(self, name: str, operand: _Operand, literal: Literal) -> Test:
        """Compare with a literal, which is read once for each field that the operand may be."""
        readings, problem = {}, f"{operand.text} is a message; compare one of its fields"
        for field in reversed(operand.fields):
            try:
                readings[field] = read_literal(literal, field)
            except ValueError as error:
                problem = str(error)
        if operand.text.startswith(("length(", "count(")) and type(literal.value) is not int:
            readings, problem = {}, f"{operand.text} is a whole number, and {literal.text} is not"
        if not readings:
            raise self._resolver.refuse(problem)
        compare, values = _comparison(name), operand.values

        def test(value: Any, field: FieldDescriptor | None, root: Root) -> bool:
            for each, of_each in values(value, field, root):
                if of_each in readings and compare(comparable(each), readings[of_each]):
                    return True
            return False

        return test

    def _between(self, name: str, left: _Operand, right: _Operand, is_fixed: bool) -> Test:
        families = [{field and family(field) for field in side.fields} for side in (left, right)]
        if not (families[0] & families[1] or None in families[0] | families[1]):
            raise self._resolver.refuse(f"{left.text} and {right.text} have different types")

        def judge(*given: Any) -> Callable[[Any], bool]:
            return _holds_for_one(name, [comparable(value) for value, _ in right.values(*given)])

        judge_of = _once(judge) if is_fixed else judge
        return lambda *given: any(
            map(judge_of(*given), (comparable(value) for value, _ in left.values(*given)))
        )

    def _regular_expression(self, name: str, subject: Any, pattern: Any) -> Test:
        operand = self._operand(subject)
        if not any(field is None or is_text(field) for field in operand.fields):
            raise self._resolver.refuse(f"{name}() takes a string, and {operand.text} is not one")
        patterns = self._patterns(name, pattern)
        return lambda *given: any(
            isinstance(text := comparable(value), str) and finds(text)
            for finds in patterns(*given)
            for value, _ in operand.values(*given)
        )

    def _patterns(self, name: str, pattern: Any) -> _Given[list[Callable[[str], bool]]]:
        """A pattern in the data that is no regular expression matches nothing, as the RFC says."""
        is_whole = name == "match"
        if isinstance(pattern, Literal):
            if not isinstance(pattern.value, str):
                raise self._resolver.refuse(f"the pattern of {name}() is a string")
            try:
                compiled = [compile_pattern(pattern.value, is_whole=is_whole)]
            except ValueError as error:
                reason = f"{pattern.text} is no regular expression of RE2's: {error}"
                raise self._resolver.refuse(reason) from None
            return lambda *_: compiled
        source = self._other(pattern)

        def in_data(*given: Any) -> list[Callable[[str], bool]]:
            found = []
            for value, _ in source.values(*given):
                with suppress(ValueError):
                    if isinstance(text := comparable(value), str):
                        found.append(compile_pattern(text, is_whole=is_whole))
            return found

        return _once(in_data) if _is_absolute(pattern) else in_data


def _queries(tree: Any) -> Iterator[Query]:
    if isinstance(tree, Query):
        yield tree
    elif isinstance(tree, Operation):
        for operand in tree.operands:
            yield from _queries(operand)


def _is_absolute(tree: Any) -> bool:
    """Tell whether a part of a filter is the same for every value that is tested."""
    return all(query.is_from_root for query in _queries(tree))


def _once(work: _Given[_Result]) -> _Given[_Result]:
    def remembered(value: Any, field: FieldDescriptor | None, root: Root) -> Any:
        if work not in root.known:
            root.known[work] = work(value, field, root)
        return root.known[work]

    return remembered


def _once_for_each_message(test: Test) -> Test:
    """Descents inside descents would come to each message again and again."""

    def remembered(value: Any, field: FieldDescriptor | None, root: Root) -> Any:
        key = test, id(value)
        if key not in root.known:
            root.known[key] = test(value, field, root), value  # It is held, so its id is its own.
        return root.known[key][0]

    return remembered


def _holds_for_one(name: str, others: list[Any]) -> Callable[[Any], bool]:
    """Return a test of whether a value compares so with one of many, without trying each."""
    if len(others) > 1:
        others = [each for each in others if each == each]  # NaN compares with none.
        with suppress(TypeError, ValueError):  # Messages have neither a hash nor an order.
            if name == "==":
                among = set(others)
                return lambda value: not isinstance(value, DynamicMessage) and value in among
            if not isinstance(others[0] if others else None, bool):
                others = [max(others) if name[0] == "<" else min(others)]
    compare = _comparison(name)
    return lambda value: any(compare(value, other) for other in others)


def _comparison(name: str) -> Callable[[Any, Any], bool]:
    compare = _COMPARISONS[name]

    def lenient(left: Any, right: Any) -> bool:
        try:
            if type(left) is not bool:
                return bool(compare(left, right))
        except TypeError:
            pass
        # Bools, messages and values of two types have no order.
        return "=" in name and bool(left == right)

    return lenient


def _is_there(match: Match) -> bool:
    field, holder = match.field, match.parent
    if field is None or holder is None or match.key is not None:
        return True
    assert isinstance(holder.value, DynamicMessage)
    return is_set(holder.value, field)


def _count(match: Match) -> int:
    return len(match.value) if match.is_container else _is_there(match)
