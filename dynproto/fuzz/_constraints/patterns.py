"""Regular expressions in RE2's syntax: testing text against one, and making text that matches."""

import re
import warnings
from re import _parser  # type: ignore[attr-defined]
from string import printable
from typing import Any

from dynproto.fuzz._generation.choices import Choices

# Python lacks these classes. Each stands for a part of the real one, so what matches is right.
_CLASSES = {
    **dict.fromkeys(("[:alpha:]", r"\p{L}", r"\pL"), "A-Za-z"),
    **dict.fromkeys(("[:upper:]", r"\p{Lu}"), "A-Z"),
    **dict.fromkeys(("[:lower:]", r"\p{Ll}"), "a-z"),
    **dict.fromkeys(("[:digit:]", r"\p{N}", r"\pN", r"\p{Nd}"), "0-9"),
    "[:alnum:]": "0-9A-Za-z",
    "[:ascii:]": r"\x00-\x7f",
    "[:blank:]": r" \t",
    "[:cntrl:]": r"\x00-\x1f\x7f",
    "[:graph:]": "!-~",
    "[:print:]": " -~",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r"\s",
    "[:word:]": r"\w",
    "[:xdigit:]": "0-9A-Fa-f",
}
_TOKEN = re.compile(r"\[:\w+:\]|\\p\{\w+\}|\\p\w|\\x\{\w+\}|\\.|\(\?<(?=\w)|.", re.DOTALL)
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_ALPHABET = printable + "é"


def compile_pattern(pattern: str) -> re.Pattern[str] | None:
    """Return None for what Python cannot read."""
    parts, in_class = [], False
    for token in _TOKEN.findall(pattern):
        if token in _CLASSES:
            token = _CLASSES[token] if in_class else f"[{_CLASSES[token]}]"
        elif token.startswith(r"\x{"):
            token = rf"\U{token[3:-1]:0>8}"
        elif token == r"\z" or (token == "$" and not in_class and "(?m" not in pattern):
            token = r"\Z"  # Python's $ lets a newline follow.
        elif token == "(?<":
            token = "(?P<"
        elif token in "[]":
            in_class = token == "["
        parts.append(token)
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile("".join(parts), re.ASCII)
    except (re.error, OverflowError):
        return None


class Sampler:
    def __init__(self, pattern: re.Pattern[str]) -> None:
        with warnings.catch_warnings(action="ignore"):
            self._tree = _parser.parse(pattern.pattern, pattern.flags)

    def sample(self, choices: Choices, stretch: int) -> str:
        """A repetition with no upper bound is taken up to `stretch` more times than it must be."""
        text, waiting = [], list(reversed(self._tree))
        while waiting:
            code, argument = waiting.pop()
            match str(code):
                case "LITERAL":
                    text.append(chr(argument))
                case "ANY":
                    text.append(choices.pick(_ALPHABET[:95]))
                case "NOT_LITERAL":
                    text.append(choices.pick(_ALPHABET.replace(chr(argument), "")))
                case "IN":
                    text.append(_member(argument, choices))
                case "BRANCH":
                    waiting += reversed(choices.pick(argument[1]))
                case "SUBPATTERN":
                    waiting += reversed(argument[-1])
                case "MAX_REPEAT" | "MIN_REPEAT":
                    least, most, body = argument
                    # Repetitions inside repetitions would multiply.
                    spare = min(most - least, max(0, stretch - len(text) // 4))
                    waiting += list(reversed(body)) * (least + choices.below(spare + 1))
        return "".join(text)


def _member(items: list[tuple[Any, Any]], choices: Choices) -> str:
    if str(items[0][0]) == "NEGATE":
        others = [each for each in _ALPHABET if not any(_has(item, each) for item in items[1:])]
        return choices.pick(others or "\u4e00")
    code, argument = item = choices.pick(items)
    if str(code) == "LITERAL":
        return chr(argument)
    if str(code) == "RANGE":
        number = argument[0] + choices.below(argument[1] - argument[0] + 1)
        return chr(argument[0] if 0xD800 <= number < 0xE000 else number)
    return choices.pick([each for each in _ALPHABET if _has(item, each)])


def _has(item: tuple[Any, Any], character: str) -> bool:
    code, argument = item
    if str(code) == "LITERAL":
        return bool(argument == ord(character))
    if str(code) == "RANGE":
        return bool(argument[0] <= ord(character) <= argument[1])
    name = str(argument)
    is_member = re.match(_CATEGORIES[name.rpartition("_")[2]], character, re.ASCII) is not None
    return is_member != ("NOT" in name)
