"""The exceptions of the JSON format, and how they quote their input."""

from collections.abc import Mapping
from json import dumps
from numbers import Number

from dynproto._support import errors

_LONGEST_QUOTE = 60
_LONGEST_PATH = 240


class Error(errors.Error):
    """Base of the JSON format's exceptions."""

    __module__ = "dynproto.json_format"


class _LocatedError(Error):
    """Gathers its field path while the stack unwinds, so that success costs nothing."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.keys: list[object] = []  # the keys and indexes that lead to the fault
        self._steps = ""

    @property
    def path(self) -> str:
        return self._steps.removeprefix(".")

    @property
    def _short_path(self) -> str:
        path, half = self.path, _LONGEST_PATH // 2
        return f"{path[:half]} ... {path[-half:]}" if len(path) > _LONGEST_PATH else path

    def __str__(self) -> str:
        return f"{self._short_path}: {self.reason}" if self.path else self.reason


class ParseError(_LocatedError):
    """Text is not JSON (see `line` and `column`), or it does not fit the type (see `path`).

    `line` and `column` count from 1, and are 0 when the fault is one of a field.
    """

    __module__ = "dynproto.json_format"

    wanted = ""  # what was expected, if `reason` goes on to quote the input
    bad_key: object = None  # the key that is at fault, in the object at `path`

    def __init__(self, reason: str, line: int = 0, column: int = 0) -> None:
        super().__init__(reason)
        self.line = line
        self.column = column

    def without_values(self, otherwise: str) -> "ParseError":
        reason = f"expected {self.wanted}" if self.wanted else otherwise
        error = ParseError(
            f"{reason} (the input is hidden, for debug_redact)", self.line, self.column
        )
        error.wanted = self.wanted
        return error

    def __str__(self) -> str:
        if self.line:
            return f"line {self.line}, column {self.column}: {self.reason}"
        return super().__str__()


class SerializeToJsonError(_LocatedError):
    """The value at `path` has no JSON form."""

    __module__ = "dynproto.json_format"


def inside_field(error: _LocatedError, name: str) -> None:
    """Record that the fault lies within the named field."""
    error.keys.insert(0, name)
    error._steps = f".{name}{error._steps}"


def inside_item(error: _LocatedError, key: object) -> None:
    """Record that the fault lies within the item of a list or a map."""
    shown = dumps(shorten(key)) if isinstance(key, str) else describe(key)
    error.keys.insert(0, key)
    error._steps = f"[{shown}]{error._steps}"


def shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def describe(value: object) -> str:
    """Name a value for a message: briefly, as JSON spells it, and with no control characters."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return repr(shorten(value))
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    if isinstance(value, Number):
        return shorten(str(value))
    if isinstance(value, Mapping):
        return "an object"
    if isinstance(value, list | tuple):
        return "an array"
    return f"a Python {type(value).__name__}"


def expected(wanted: str, found: object) -> ParseError:
    error = ParseError(f"expected {wanted}, got {describe(found)}")
    error.wanted = wanted
    return error


def not_a_message(found: object) -> TypeError:
    name = f"the class {found.__name__}" if isinstance(found, type) else repr(type(found))
    return TypeError(f"expected a dynproto message, got {name}")
