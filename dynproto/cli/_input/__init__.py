"""A command's input: its form, its type, its messages and its faults."""

from dynproto.cli._input.by_type import ByType
from dynproto.cli._input.faults import DamageError
from dynproto.cli._input.opening import Input, open_input
from dynproto.cli._reading import Reading

__all__ = ["ByType", "DamageError", "Input", "Reading", "open_input"]
