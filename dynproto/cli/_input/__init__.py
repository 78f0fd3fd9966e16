"""A command's input: its form, its type, its messages and its faults."""

from dynproto.cli._input.by_type import ByType
from dynproto.cli._input.faults import DamageError, explain
from dynproto.cli._input.opening import Input, input_files, message_files, open_input, remarks_on
from dynproto.cli._reading import Reading

__all__ = [
    "ByType",
    "DamageError",
    "Input",
    "Reading",
    "explain",
    "input_files",
    "message_files",
    "open_input",
    "remarks_on",
]
