"""Finds fields and enum values by name. The native twin also finds them by bytes in the input."""

from typing import Any


class NameIndex:
    """`by_name` is for reading only."""

    def __init__(self) -> None:
        self.by_name: dict[str, Any] = {}

    def add(self, name: str, value: object) -> None:
        """Add a name, or give it another value."""
        self.by_name[name] = value
