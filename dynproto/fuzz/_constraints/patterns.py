"""Regular expressions: RE2 says what matches, and a sampler offers text that is likely to."""

import re
import sys
from array import array
from functools import cache
from itertools import islice
from string import printable
from typing import Any, NamedTuple, TypeAlias

from dynproto._support.patterns import compile_re2
from dynproto.fuzz._generation.choices import Choices

# Only the grouping is read here. What each class, escape or letter means is asked of RE2.
_TOKEN = re.compile(
    r"""(?P<quoted>\\Q.*?(?:\\E|\Z))
      | (?P<flags>\(\?[imsU-]*\))
      | (?P<open>\((?:\?[imsU-]*:|\?P?<\w+>)?)
      | (?P<count>(?:[*+?]|\{\d+(?:,\d*)?\})\??)
      | (?P<position>[$^]|\\[AzbB])
      | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]
      | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\. | .""",
    re.VERBOSE | re.DOTALL,
)
_COUNTS = {"*": (0, sys.maxsize), "+": (1, sys.maxsize), "?": (0, 1)}
_MOST_MEMBERS = 128


class _Piece(NamedTuple):
    """`body` is the characters to pick from, or the branches of a group."""

    body: "str | _Branches"
    least: int = 1
    most: int = 1


_Branches: TypeAlias = list[list[_Piece]]


@cache
def compile_pattern(pattern: str) -> Any:
    """Return RE2's pattern, which takes UTF-8. Raise ValueError if it has none."""
    return compile_re2(pattern.encode())


@cache
def _all_characters() -> bytes:
    numbers = array("I", [*range(0xD800), *range(0xE000, sys.maxunicode + 1)])
    return numbers.tobytes().decode(f"utf-32-{sys.byteorder[0]}e").encode()


@cache
def _members(one_character: str) -> str:
    """Return characters that it matches: everyday ones, if there are any."""
    pattern = compile_pattern(one_character)
    found = pattern.findall((printable + "é").encode()) or [
        match[0] for match in islice(pattern.finditer(_all_characters()), _MOST_MEMBERS)
    ]
    return b"".join(found).decode(errors="ignore")


class Sampler:
    """Takes a pattern that RE2 has accepted. It passes over positions, so check what it gives."""

    def __init__(self, pattern: str) -> None:
        self._branches: _Branches = [[]]
        # The groups that are open, each with the flags in force there.
        groups = [(self._branches, "")]
        for token in _TOKEN.finditer(pattern):
            (branches, flags), text = groups[-1], token[0]
            pieces = branches[-1]
            match token.lastgroup or text:
                case "quoted":
                    pieces += map(_Piece, text[2:].removesuffix(r"\E"))
                case "flags":
                    groups[-1] = branches, flags + text
                case "open":
                    inner: _Branches = [[]]
                    pieces.append(_Piece(inner))
                    groups.append((inner, flags + f"{text[:-1]})" * text.endswith(":")))
                case ")":
                    groups.pop()
                case "|":
                    branches.append([])
                case "count":
                    pieces[-1] = _Piece([[pieces[-1]]], *_counts(text))
                case "position":
                    pieces.append(_Piece(""))
                case _:
                    pieces.append(_Piece(_members(flags.replace("(?)", "") + text)))

    def sample(self, choices: Choices, stretch: int) -> str:
        """A repetition with no upper bound is taken up to `stretch` more times than it must be."""
        text: list[str] = []
        waiting = [_Piece(self._branches)]
        while waiting:
            body, least, most = waiting.pop()
            if isinstance(body, str):
                text += choices.pick(body) if body else ""
                continue
            # Repetitions inside repetitions would multiply.
            spare = min(most - least, max(0, stretch - len(text) // 4))
            for _ in range(least + choices.below(spare + 1)):
                waiting += reversed(choices.pick(body))
        return "".join(text)


def _counts(text: str) -> tuple[int, int]:
    if text[0] in _COUNTS:
        return _COUNTS[text[0]]
    least, comma, most = text.strip("{}?").partition(",")
    return int(least), int(most or sys.maxsize) if comma else int(least)
