"""Decides whether a file that fails ends the load, and keeps account of those that are left out."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from dynproto._support.errors import SchemaError, SchemaWarning
from dynproto.schema._sources.found_files import Standing, last_part

SkipInvalid = bool | Literal["found"]


class Omissions:
    def __init__(self, skip_invalid: SkipInvalid) -> None:
        self._skip_invalid = skip_invalid
        self.errors: list[SchemaError] = []
        self._untold: list[SchemaWarning] = []

    def allows(self, standing: Standing) -> bool:
        if standing is Standing.NAMED:
            return self._skip_invalid != "found" and bool(self._skip_invalid)
        return standing is not Standing.FOUND or bool(self._skip_invalid)

    def copy(self) -> "Omissions":
        twin = Omissions(self._skip_invalid)
        twin.errors, twin._untold = list(self.errors), list(self._untold)
        return twin

    def allow_all(self) -> None:
        self._skip_invalid = True

    def add(self, standing: Standing, origin: str, error: SchemaError) -> None:
        """Note that a file is left out, or raise its error if it may not be."""
        if not self.allows(standing):
            raise error
        if standing > Standing.SPARE:
            self.errors.append(error)
            self._untold.append(_warning(origin, error))

    @contextmanager
    def of(self, standing: Standing, origin: str) -> Iterator[None]:
        """Leave a file out, if that is allowed, when reading it fails."""
        try:
            yield
        except SchemaError as error:
            self.add(standing, origin, error)
        except OSError as error:
            if not self.allows(standing):
                raise
            self.add(standing, origin, SchemaError(error.strerror or str(error), file=origin))

    def warn(self, stacklevel: int) -> None:
        untold, self._untold = self._untold, []
        for warning in untold:
            warnings.warn(warning, stacklevel=stacklevel + 1)


def _warning(origin: str, error: SchemaError) -> SchemaWarning:
    located = copy.copy(error)
    located.file = origin if last_part(error.file) in origin else f"{origin}/{error.file}"
    warning = SchemaWarning(f"left out {located}")
    warning.error = error  # type: ignore[attr-defined]
    return warning
