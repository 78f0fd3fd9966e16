"""The tokens of `tokenizer`, as the reader asks for them. This file specifies the native twin.

That one works on UTF-8, and makes a token's string only when it is asked for.
"""

from typing import Any

from dynproto.reflection._core.names import NameIndex
from dynproto.reflection._core.writer import Writer
from dynproto.text_format._parsing.tables import TextField
from dynproto.text_format._parsing.tokenizer import Tokenizer, is_name, locate


class Tokens:
    """`mark` is the code of the current token's first character, if ASCII, and -1 at the end.

    `start` is where the token is, in a unit that only `seek` and `locate` know.
    """

    mark: int
    start: int

    def __init__(self, text: str) -> None:
        self._tokenizer = Tokenizer(text)
        self._arrive()

    def token(self) -> str:
        return self._tokenizer.token

    def following(self) -> str:
        return self._tokenizer.peek()

    def advance(self) -> None:
        self._tokenizer.advance()
        self._arrive()

    def seek(self, start: int) -> None:
        """Go back to an earlier token."""
        self._tokenizer.seek(start)
        self._arrive()

    def locate(self, start: int) -> tuple[int, int]:
        """Return a token's line and column."""
        return locate(self._tokenizer.text, start)

    def accept(self, mark: int) -> bool:
        """Pass the token if it is this punctuation."""
        if self.mark != mark:
            return False
        self.advance()
        return True

    def accept_name(self, names: NameIndex) -> Any:
        """Pass the token and return its value if it is one of the names. Otherwise return None."""
        value = names.by_name.get(self._tokenizer.token)
        if value is not None:
            self.advance()
        return value

    def accept_extension(self, names: NameIndex) -> Any:
        """A short cut like `accept_name` for a name in brackets. It may miss one that is there."""
        return None

    def take_name(self) -> str | None:
        """Pass the token and return it, if it is a name."""
        token = self._tokenizer.token
        if not is_name(token):
            return None
        self.advance()
        return token

    def skip_usual(self) -> bool:
        """A short cut for `skip_value`. On False, nothing is passed."""
        return False

    def write_usual(self, entry: TextField, out: Writer) -> bool:
        """A short cut for `read_value`. On False, nothing is passed or written."""
        return False

    def _arrive(self) -> None:
        token = self._tokenizer.token
        self.mark = ord(token[0]) if token else -1
        self.start = self._tokenizer.start
