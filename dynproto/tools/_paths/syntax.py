"""Reading a path or a filter, with no schema. The spelling is JSONPath's (RFC 9535)."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from dynproto.tools._paths.steps import EVERY, Condition, Key, Selector, Step

_MOST_NESTING = 32

_WHOLE = r"(?:0|-?[1-9][0-9]{0,19})"
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LETTER = r"A-Za-z_\x80-\U0010ffff"
_NAME = re.compile(
    rf"[{_LETTER}][\d{_LETTER}]*|[1-9]\d{{0,8}}|\*|\((?:\*|\.?[A-Za-z_][\w.]*)\)", re.ASCII
)
_SEGMENT = re.compile(r"\s*(?=[.\[])")
_SLICE = re.compile(rf"({_WHOLE})?\s*:\s*({_WHOLE})?(?:\s*:\s*({_WHOLE})?)?(?=\s*[,\]])")
_INDEX = re.compile(rf"{_WHOLE}(?=\s*[,\]])")
_BARE_KEY = re.compile(r"""[^\],\s"']+""")
_BARE_KEYS: dict[str, Selector] = {"*": EVERY, "true": True, "false": False}

_STRING = re.compile(rf"{_DOUBLE_QUOTED}|'(?:[^'\\]|\\.)*'")
_NUMBER = re.compile(r"-?\d{1,400}(\.\d+)?([eE][+-]?\d+)?(?![\w.])", re.ASCII)
_WORD = re.compile(r"(?:true|false|null)(?![\w.\[])")
_FUNCTION = re.compile(r"([a-z_]+)\(")
_COMPARISON = re.compile(r"==|!=|<=|>=|<|>")
# Parentheses group, unless they hold only a dotted name, which is an extension's.
_EXTENSION = re.compile(r"\(\.?[A-Za-z_][\w.]*\)(?=[.\[]|\s*[=!<>])")
_ARGUMENTS = {"length": 1, "count": 1, "value": 1, "match": 2, "search": 2}
_SPACE = re.compile(r"\s*")


class Literal(NamedTuple):
    value: Any
    text: str


class Query(NamedTuple):
    """A path inside a filter, from the value tested (`@`) or from the whole path's start (`$`)."""

    steps: tuple[Step, ...]
    is_from_root: bool
    text: str


class Operation(NamedTuple):
    """An operator or a function, with its operands."""

    name: str
    operands: tuple[Any, ...]


def parse_path(path: str) -> tuple[Step, ...]:
    """Split a path into steps. The empty path, "." or "$" is the message itself."""
    reader = _Reader(path, "path")
    if path == ".":
        return ()
    steps = reader.steps(may_start_bare=not reader.take("$"))
    reader.finish("'.' or a subscript such as [0], [*], [\"key\"] or [?size > 1]")
    return steps


def parse_filter(text: str) -> Condition:
    """Read a condition, with or without the `[?` and `]` that it has in a path."""
    reader = _Reader(text, "filter")
    is_bracketed = reader.symbol("[")
    reader.symbol("?")
    condition = reader.condition()
    if is_bracketed:
        reader.expect("]")
    reader.match(_SPACE)
    reader.finish("an operator such as ==, && or ||")
    return condition


class _Reader:
    def __init__(self, text: str, kind: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a {kind} is a str, not {type(text).__name__}")
        self._text, self._kind = text, kind
        self._position = self._nesting = 0

    def take(self, wanted: str) -> bool:
        is_next = self._is_at(wanted)
        self._position += len(wanted) * is_next
        return is_next

    def symbol(self, wanted: str) -> bool:
        self.match(_SPACE)
        return self.take(wanted)

    def expect(self, wanted: str, others: str = "") -> None:
        if not self.symbol(wanted):
            raise self._malformed(f"{others}'{wanted}'")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._position)
        if found:
            self._position = found.end()
        return found

    def finish(self, expected: str) -> None:
        if self._position < len(self._text):
            raise self._malformed(expected)

    def _is_at(self, wanted: str) -> bool:
        return self._text.startswith(wanted, self._position)

    def _malformed(self, expected: str, position: int | None = None) -> ValueError:
        column = 1 + (self._position if position is None else position)
        return ValueError(f"{self._kind} {self._text!r}: expected {expected} at column {column}")

    def steps(self, *, may_start_bare: bool) -> tuple[Step, ...]:
        steps: list[Step] = []
        is_over = self._position == len(self._text)
        if may_start_bare and not (is_over or _SEGMENT.match(self._text, self._position)):
            steps.append(self._step(descends=False))
        while self.match(_SEGMENT):
            if self.take("."):
                steps.append(self._step(descends=self.take(".")))
            else:
                steps.append(Step("", self._subscript()))
        return tuple(steps)

    def _step(self, *, descends: bool) -> Step:
        if found := self.match(_NAME):
            name = found[0].replace("(.", "(")
        elif descends and self._is_at("["):
            name = ""
        else:
            raise self._malformed("a field name or an (extension)")
        return Step(name, self._subscript() if self._is_at("[") else None, None, descends)

    def _subscript(self) -> Selector | tuple[Selector, ...]:
        opening = self._position
        self.take("[")
        selectors = [self._selector()]
        while self.symbol(","):
            selectors.append(self._selector())
        if isinstance(selectors[-1], Condition):
            self.expect("]", "an operator such as == or &&, or ")
        elif not self.symbol("]"):
            raise self._malformed('a subscript such as [0], [1:3], [*] or ["key"]', opening)
        return selectors[0] if len(selectors) == 1 else tuple(selectors)

    def _selector(self) -> Selector:
        if self.symbol("?"):
            return self.condition()
        if found := self.match(_STRING):
            return self._string(_double_quoted(found[0]), found.start())
        if found := self.match(_SLICE):
            return slice(*(None if bound is None else int(bound) for bound in found.groups()))
        if found := self.match(_INDEX):
            return int(found[0])
        if found := self.match(_BARE_KEY):
            return _BARE_KEYS.get(found[0], found[0])
        raise self._malformed("an index, a key, a slice, * or a ?filter")

    def _string(self, quoted: str, position: int) -> Key:
        """A proto2 string that is not UTF-8 reads as bytes, and is written with lone surrogates."""
        try:
            text: str = json.loads(quoted, strict=False)
            encoded = text.encode(errors="surrogateescape")
        except ValueError:
            raise self._malformed("a string with JSON's escapes", position) from None
        return text if encoded.decode(errors="replace") == text else encoded

    def condition(self) -> Condition:
        start = self._position
        tree = self._either()
        return Condition(self._text[start : self._position].strip(), tree)

    def _nest(self) -> None:
        self._nesting += 1
        if self._nesting > _MOST_NESTING:
            raise self._malformed(f"at most {_MOST_NESTING} levels of brackets")

    def _either(self) -> Any:
        self._nest()
        choices = [self._both()]
        while self.symbol("||"):
            choices.append(self._both())
        self._nesting -= 1
        return choices[0] if len(choices) == 1 else Operation("||", tuple(choices))

    def _both(self) -> Any:
        parts = [self._test()]
        while self.symbol("&&"):
            parts.append(self._test())
        return parts[0] if len(parts) == 1 else Operation("&&", tuple(parts))

    def _test(self) -> Any:
        is_negated = self.symbol("!")
        self.match(_SPACE)
        if not _EXTENSION.match(self._text, self._position) and self.take("("):
            tree = self._either()
            self.expect(")")
        else:
            tree = self._comparison()
        return Operation("!", (tree,)) if is_negated else tree

    def _comparison(self) -> Any:
        left = self._operand()
        self.match(_SPACE)
        if operator := self.match(_COMPARISON):
            return Operation(operator[0], (left, self._operand()))
        if isinstance(left, Query) or (isinstance(left, Operation) and len(left.operands) == 2):
            return left
        raise self._malformed("a comparison such as == or <")

    def _operand(self) -> Any:
        self.match(_SPACE)
        start = self._position
        if found := self.match(_STRING):
            return Literal(self._string(_double_quoted(found[0]), start), found[0])
        if found := self.match(_NUMBER):
            return Literal(float(found[0]) if any(found.groups()) else int(found[0]), found[0])
        if found := self.match(_WORD):
            return Literal(json.loads(found[0]), found[0])
        if found := self.match(_FUNCTION):
            return self._call(found[1], start)
        is_from_root = self.take("$")
        is_bare = not (is_from_root or self.take("@"))
        if is_bare and not (self._is_at(".") or _NAME.match(self._text, start)):
            raise self._malformed("a field, @, a number or a quoted string")
        steps = self.steps(may_start_bare=is_bare)
        return Query(steps, is_from_root, self._text[start : self._position])

    def _call(self, name: str, start: int) -> Operation:
        if name not in _ARGUMENTS:
            raise self._malformed(f"one of the functions {', '.join(_ARGUMENTS)}", start)
        self._nest()
        operands = [self._operand()]
        if _ARGUMENTS[name] == 2:
            self.expect(",")
            operands.append(self._operand())
        self.expect(")")
        self._nesting -= 1
        return Operation(name, tuple(operands))


def _double_quoted(string: str) -> str:
    if string[0] == '"':
        return string
    swaps = {"\\'": "'", '"': '\\"'}
    return '"' + re.sub(r'\\.|"', lambda found: swaps.get(found[0], found[0]), string[1:-1]) + '"'
