"""What a target made of one input, and when two answers have the same reason."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from dynproto.fuzz._guidance.traces import Trace

Kind: TypeAlias = Literal["accepted", "rejected", "exception", "crash", "hang", "memory", "status"]
CauseKey: TypeAlias = tuple[Kind, str, tuple[str, ...]]

_MOST_WORDS = 16
_LONGEST_TEXT = 2000
_LONGEST_DETAILS = 8000
_ESCAPE = re.compile(r"""\\(?:x..|u.{4}|U.{8}|.)|\bb['"]""")
_CHUNK = re.compile(r"[\w-]+")
_WORD = re.compile(r"[A-Za-z]+")
# Past this many wordings from one source, they are taken to vary by chance.
_MOST_FINDINGS = 20
_MOST_COMPLAINTS = 300


class Answer(NamedTuple):
    """`source` is such as an exception's type and line, or a status. `words` are what it said.

    `data` is the input, where the words may have echoed it.
    """

    kind: Kind
    source: str = ""
    words: tuple[str, ...] = ()
    details: str = ""
    data: bytes = b""
    trace: Trace | None = None

    @property
    def is_finding(self) -> bool:
        return self.kind not in ("accepted", "rejected")

    @property
    def cause(self) -> str:
        return ": ".join(filter(None, (self.source, " ".join(self.words))))

    @property
    def cause_key(self) -> CauseKey:
        return self.kind, self.source, self.words


class Failure(NamedTuple):
    """A finding's answer, and the inputs or calls that lead to it, in order.

    `past` is all that a server had been through by then.
    """

    case: tuple[Any, ...]
    answer: Answer
    past: tuple[Any, ...] = ()


class TargetLostError(Exception):
    """The target cannot be run any more. The text says why."""


def last_part(details: str) -> str:
    return details[-_LONGEST_DETAILS:]


def spoken(kind: Kind, source: str, text: str, data: bytes, details: str = "") -> Answer:
    """Return an answer with the first words of `text`, less numbers and what came from `data`."""
    chunks = _CHUNK.findall(_ESCAPE.sub(" ", text[:_LONGEST_TEXT]))
    plain = " ".join(chunk for chunk in chunks if not any(map(str.isdigit, chunk)))
    words = _unechoed(_WORD.findall(plain), data)
    return Answer(kind, source, words[:_MOST_WORDS], last_part(details), data)


def _unechoed(words: Any, data: bytes) -> tuple[str, ...]:
    echo = data.lower()
    return tuple(word for word in words if word.lower().encode() not in echo)


class Causes:
    """Gives answers with one reason one key, though an input may hide some of their own words."""

    def __init__(self) -> None:
        self._keys: dict[CauseKey, CauseKey] = {}
        self._firsts: dict[tuple[Kind, str], list[Answer]] = {}

    def key(self, answer: Answer) -> CauseKey:
        if (key := self._keys.get(answer.cause_key)) is not None:
            return key
        firsts = self._firsts.setdefault((answer.kind, answer.source), [])
        same = next((first for first in firsts if _are_alike(first, answer)), None)
        if len(firsts) >= (_MOST_FINDINGS if answer.is_finding else _MOST_COMPLAINTS):
            return (same or firsts[-1]).cause_key
        if same is None:
            firsts.append(answer)
        return self._keys.setdefault(answer.cause_key, (same or answer).cause_key)


def _are_alike(first: Answer, second: Answer) -> bool:
    ours, theirs = _unechoed(first.words, second.data), _unechoed(second.words, first.data)
    # A text in C ends at the first NUL that it quotes.
    is_cut = bool(ours and theirs) and b"\0" in (first if len(ours) < len(theirs) else second).data
    if is_cut or _MOST_WORDS in (len(first.words), len(second.words)):
        return all(a == b for a, b in zip(ours, theirs, strict=False))
    return ours == theirs
