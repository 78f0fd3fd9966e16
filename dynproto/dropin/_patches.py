"""Notices that a program has changed Google's code, which must then be the code that runs."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

_ABSENT = object()


class Watch:
    """Remembers modules and classes as they are now, and the tables that those hold."""

    def __init__(self, *owners: object) -> None:
        self._live: list[Mapping[Any, Any]] = [vars(owner) for owner in owners]
        self._original = [dict(each) for each in self._live]
        for namespace in list(self._live):
            tables = [v for name, v in namespace.items() if type(v) is dict and name[:2] != "__"]
            self._live += tables
            self._original += map(deepcopy, tables)
        self._last_intact = self._original

    def is_patched(self) -> bool:
        """The usual answer takes one comparison, in which every item is its own match."""
        if self._live == self._last_intact:
            return False
        for live, original in zip(self._live, self._original, strict=True):
            # Python adds such names as __warningregistry__ by itself.
            names = [
                name for name in {*live, *original} if str(name)[:2] != "__" or name in original
            ]
            if any(live.get(name, _ABSENT) != original.get(name, _ABSENT) for name in names):
                return True
        self._last_intact = [
            dict(live) | original for live, original in zip(self._live, self._original, strict=True)
        ]
        return False
