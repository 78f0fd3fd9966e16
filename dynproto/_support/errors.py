"""The exceptions raised for bad data. Each carries its location as attributes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dynproto._support.suggestions import did_you_mean


def _with_hint(reason: str, hint: str) -> str:
    return f"{reason}; {hint}" if hint else reason


class Error(Exception):
    """Base of every exception that dynproto raises for bad data or a bad schema.

    `hint` is advice, or "". It is kept apart so that a caller can give its own instead.
    """

    __module__ = "dynproto"
    hint = ""


class DecodeError(Error):
    """Bytes are not a valid message. `offset` is where the faulty record starts."""

    __module__ = "dynproto"

    def __init__(self, reason: str, offset: int = 0, path: str = "", *, hint: str = "") -> None:
        super().__init__(reason, offset, path)
        self.reason = reason
        self.offset = offset
        self.path = path
        self.hint = hint

    def __str__(self) -> str:
        inside = f" in {self.path}" if self.path else ""
        return f"{_with_hint(self.reason, self.hint)} (at byte {self.offset}{inside})"


class EncodeError(Error):
    """A message cannot be written. `missing` holds the paths of its unset required fields."""

    __module__ = "dynproto"

    def __init__(self, reason: str, missing: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.missing = list(missing)


class SchemaError(Error):
    """A schema is malformed or invalid. `line` and `column` count from 1; 0 means no source.

    `other_files` names the files that `file` clashes with, and `missing_imports` those it lacks.
    `origin` says where the files came from, if their names do not.
    """

    __module__ = "dynproto"

    def __init__(
        self,
        reason: str,
        *,
        file: str = "",
        element: str = "",
        line: int = 0,
        column: int = 0,
        source_line: str = "",
        hint: str = "",
        origin: str = "",
        other_files: Iterable[str] = (),
        missing_imports: Iterable[str] = (),
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.file = file
        self.element = element
        self.line = line
        self.column = column
        self.source_line = source_line
        self.hint = hint
        self.origin = origin
        self.other_files = list(other_files)
        self.missing_imports = list(missing_imports)

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        parts = (place, self.element, _with_hint(self.reason, self.hint))
        headline = ": ".join(filter(None, parts)) + (f" ({self.origin})" if self.origin else "")
        return f"{headline}\n  {self.source_line}" if self.source_line else headline


class SchemaWarning(UserWarning):
    """A schema was loaded, though something in it is wrong or was left out."""

    __module__ = "dynproto"


class NotFoundError(KeyError):
    """A look-up found nothing. `hint` offers the nearest of the names that `candidates` gives.

    Programs probe with look-ups, so those are searched only when the hint or the text is read.
    """

    __module__ = "dynproto"

    def __init__(
        self, reason: str, name: str = "", candidates: Callable[[], Iterable[str]] | None = None
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self._name = name
        self._candidates = candidates
        self._hint = ""

    @property
    def hint(self) -> str:
        if (candidates := self._candidates) is not None:
            self._hint = did_you_mean(self._name, candidates()).removeprefix("; ")
            self._candidates = None
        return self._hint

    @property
    def args(self) -> tuple[Any, ...]:
        return (_with_hint(self.reason, self.hint),)

    @args.setter
    def args(self, args: tuple[Any, ...]) -> None:
        self.reason, self._hint, self._candidates = " ".join(map(str, args)), "", None

    def __str__(self) -> str:
        return str(self.args[0])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.reason,), {"_hint": self.hint}
