"""A path or a filter, for a stream whose records may have several types and versions."""

from collections.abc import Callable
from typing import Generic, TypeVar

import click

from dynproto import Descriptor, DynamicMessage
from dynproto.cli._options import path_errors

_Made = TypeVar("_Made")


class ByType(Generic[_Made]):
    """Makes one for each type. Among several types, it is an error only if it fits none."""

    def __init__(
        self, make: Callable[[Descriptor], _Made], first: Descriptor | None, *, is_mixed: bool
    ) -> None:
        self._make, self._is_mixed = make, is_mixed
        self._made: dict[Descriptor, _Made | None] = {}
        self._misfit: click.ClickException | None = None
        if first is not None and not is_mixed:
            self._add(first)

    def of(self, message: DynamicMessage) -> _Made | None:
        """Return None if the message's type lacks a field that is named."""
        if message.DESCRIPTOR not in self._made:
            self._add(message.DESCRIPTOR)
        return self._made[message.DESCRIPTOR]

    def finish(self) -> None:
        if self._misfit and all(each is None for each in self._made.values()):
            raise self._misfit

    def _add(self, descriptor: Descriptor) -> None:
        try:
            with path_errors():
                self._made[descriptor] = self._make(descriptor)
        except click.ClickException as error:
            if not self._is_mixed:
                raise
            self._made[descriptor], self._misfit = None, self._misfit or error
