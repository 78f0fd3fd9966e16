"""The exception of the YAML format."""

from dynproto import json_format
from dynproto.yaml_format._lines import Lines


class ParseError(json_format.ParseError):
    """Text is not YAML, or it does not fit the type. `line` and `column` count from 1.

    `path` names the field, if the fault is one of a field.
    """

    __module__ = "dynproto.yaml_format"

    def __str__(self) -> str:
        place = f"line {self.line}, column {self.column}"
        return ": ".join(filter(None, (place, self._short_path, self.reason)))


def error_at(text: str, position: int, reason: str) -> ParseError:
    return ParseError(reason, *Lines(text).place(position))
