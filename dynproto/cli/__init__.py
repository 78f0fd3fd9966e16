"""The `dynproto` command: arguments and display, no logic."""

from dynproto.cli._group import main

__all__ = ["main"]
