"""Atheris targets for the parsers that dynproto itself has. docs/limits.md describes them."""
