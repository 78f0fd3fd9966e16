"""What a target made of one input."""

import re
from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["accepted", "rejected", "exception", "crash", "hang", "memory", "status"]

_MOST_WORDS = 10
_LONGEST_DETAILS = 8000
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\([^()]*\)""")
_PUNCTUATION = ".,:;!?[]"
_SHORTEST_ECHO = 3


class Answer(NamedTuple):
    """Two answers with the same `kind` and `cause` are taken to have the same reason."""

    kind: Kind
    cause: str = ""
    details: str = ""

    @property
    def is_finding(self) -> bool:
        return self.kind not in ("accepted", "rejected")


def last_part(details: str) -> str:
    return details[-_LONGEST_DETAILS:]


def gist(text: str, data: bytes) -> str:
    """Return the first words of a complaint, less the names and numbers that came from `data`."""
    line = _QUOTED.sub(" ", text.strip()[:_LONGEST_DETAILS]).partition("\n")[0]
    words = (word.strip(_PUNCTUATION) for word in line.split())
    plain = (word for word in words if word.isascii() and word.replace("_", "").isalpha())
    own = [word for word in plain if not _is_echo(word.encode(), data)]
    return " ".join(own[:_MOST_WORDS])


def _is_echo(word: bytes, data: bytes) -> bool:
    """A short word is in most data by chance, so it counts only as a whole string."""
    return (word if len(word) > _SHORTEST_ECHO else bytes((len(word),)) + word) in data
