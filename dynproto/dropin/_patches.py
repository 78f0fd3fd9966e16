"""Notices that a program has changed Google's code, which must then be the code that runs."""

from collections.abc import Mapping
from typing import Any

_ABSENT = object()


class Watch:
    """Remembers a module, its tables, and the classes and modules that it works with."""

    def __init__(self, module: object, *helpers: object) -> None:
        self._live: list[Mapping[Any, Any]] = [vars(each) for each in (module, *helpers)]
        self._live += [
            v for name, v in vars(module).items() if type(v) is dict and name[:2] != "__"
        ]
        self._original = [dict(each) for each in self._live]
        self._views = [each.values() for each in self._live]
        self._last_intact: list[Any] = []

    def is_patched(self) -> bool:
        """This runs at every call. Lists of the very same objects compare faster than dicts."""
        values: list[Any] = []
        for view in self._views:
            values += view
        if values == self._last_intact:
            return False
        for live, original in zip(self._live, self._original, strict=True):
            # Python adds such names as __warningregistry__ by itself.
            names = {name for name in live if str(name)[:2] != "__"}.union(original)
            if any(live.get(name, _ABSENT) is not original.get(name, _ABSENT) for name in names):
                return True
        self._last_intact = values
        return False
