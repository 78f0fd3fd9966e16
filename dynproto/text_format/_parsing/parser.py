"""The text format as the compiler reads it, in the value of an option."""

from collections.abc import Callable
from typing import Any

from dynproto.text_format._parsing.reader import translate


class Parser:
    """`qualify(descriptor, name)` gives the full form of a name in brackets."""

    def __init__(
        self, merging: bool, allowed: tuple[bool, bool, bool], pool: Any, limit: int
    ) -> None:
        self._options = (merging, allowed, pool, limit)
        self.qualify: Callable[[Any, str], str] | None = None

    def translate(self, text: str, target: Any) -> bytes:
        return translate(text, target, *self._options, self.qualify)
