"""Which instructions compare values, and what each says about the values that were wanted."""

import dis
import re
from collections.abc import Callable, Iterator
from itertools import islice
from types import BuiltinMethodType, MethodDescriptorType, ModuleType
from typing import Any, TypeAlias

from dynproto.fuzz._guidance.traces import Relation

_Found: TypeAlias = Iterator[tuple[Relation, Any, Any]]
Reader: TypeAlias = Callable[..., _Found]

_LONGEST = 256
_MOST_ITEMS = 64
_LARGEST = 1 << 64
_TEXTS = (str, bytes)
_COLLECTIONS: Any = (tuple, list, set, frozenset, dict, type({}.keys()), type({}.values()))
_METHODS: dict[str, Relation] = {
    **dict.fromkeys(("startswith", "removeprefix"), "prefix"),
    **dict.fromkeys(("endswith", "removesuffix"), "suffix"),
    **dict.fromkeys(("find", "rfind", "index", "count", "get"), "part"),
    **dict.fromkeys(("split", "rsplit", "partition", "rpartition"), "part"),
    **dict.fromkeys(("compare_digest", "eq", "ne", "__eq__"), "equal"),
    **dict.fromkeys(("match", "fullmatch", "search", "findall", "finditer"), "pattern"),
}
# Python 3.11 makes a call in two steps, and the operands are whole only before the first.
_CALL = "PRECALL" if "PRECALL" in dis.opmap else "CALL"


def reader_for(step: dis.Instruction, names: tuple[str, ...]) -> tuple[Reader, int] | None:
    """Return what reads an instruction's operands, and their count. `names` are its code's."""
    if step.opname == "COMPARE_OP":
        return (_equal if step.argval in ("==", "!=") else _ordered), 2
    if step.opname == "CONTAINS_OP":
        return _member, 2
    if step.opname == "BINARY_SUBSCR" or (step.opname == "BINARY_OP" and step.argrepr == "[]"):
        return _subscript, 2
    if step.opname == _CALL and step.arg in (1, 2, 3) and not _METHODS.keys().isdisjoint(names):
        return _call, step.arg + 2
    return None


def _plain(value: Any) -> Any:
    """Return a number, text or bytes, or None. None of the target's own code may run here."""
    kind = type(value)
    if kind is bool:
        return None
    if issubclass(kind, int):
        number = int.__index__(value)
        return number if -_LARGEST <= number <= _LARGEST else None
    if issubclass(kind, str):
        return str.__getitem__(value, slice(_LONGEST))
    if kind is bytes or kind is bytearray:
        return bytes(value[:_LONGEST])
    return float.__float__(value) if issubclass(kind, float) else None


def _pair(relation: Relation, left: Any, right: Any) -> _Found:
    left, right = _plain(left), _plain(right)
    if left is not None and right is not None:
        yield relation, left, right


def _equal(left: Any, right: Any) -> _Found:
    if type(left) in (tuple, list) and type(right) in (tuple, list):
        yield "equal", len(left), len(right)
        for pair in islice(zip(left, right, strict=False), _MOST_ITEMS):
            yield from _pair("equal", *pair)
    else:
        yield from _pair("equal", left, right)


def _ordered(left: Any, right: Any) -> _Found:
    return _pair("order", left, right)


def _member(item: Any, container: Any) -> _Found:
    kind = type(container)
    if kind in _COLLECTIONS:
        members = [_plain(each) for each in islice(container, _MOST_ITEMS)]
        # A set's order changes from one process to the next, which would defeat the seed.
        for member in sorted(members, key=repr) if kind in (set, frozenset) else members:
            yield from _pair("equal", item, member)
        if members:
            return
    if kind is range:
        yield from _pair("order", item, container.start)
        yield from _pair("order", item, container.stop)
    elif type(whole := _plain(container)) in _TEXTS and type(_plain(item)) is type(whole):
        yield from _pair("part", whole, item)
    elif (key := _plain(item)) is not None:
        # It may be a list or a map of the message, which lacks this.
        yield "equal", type(key)(), key


def _subscript(container: Any, key: Any) -> _Found:
    return _member(key, container) if type(container) is dict or type(key) is str else iter(())


def _call(function: Any, *arguments: Any) -> _Found:
    # The methods of a pattern are of a subclass.
    if issubclass(type(function), BuiltinMethodType) and type(function.__self__) is not ModuleType:
        arguments = (function.__self__, *arguments)
    is_named = issubclass(type(function), _CALLABLES) and len(arguments) > 1
    relation = _METHODS.get(function.__name__) if is_named else None
    if relation == "equal":
        yield from _equal(*arguments[:2])
    elif relation == "pattern":
        pattern, text = arguments[:2]
        yield from _pair(
            relation, text, pattern.pattern if type(pattern) is re.Pattern else pattern
        )
    elif relation == "part":
        yield from _member(arguments[1], arguments[0])
    elif relation is not None:
        for word in arguments[1] if type(arguments[1]) is tuple else arguments[1:2]:
            yield from _pair(relation, arguments[0], word)


_CALLABLES = (BuiltinMethodType, MethodDescriptorType, type(_call), type(str.__eq__))
