"""Fills a pool on demand from a descriptor database, as Google's library and gRPC's have."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dynproto._support.recursion import Steps, run_steps

if TYPE_CHECKING:
    from dynproto.descriptor._pool import DescriptorPool


class Database:
    """Each method adds the file that the database names, with its imports, or else does nothing."""

    def __init__(self, descriptor_db: Any, pool: DescriptorPool) -> None:
        self._source = descriptor_db
        self._pool = pool

    def supply_file(self, name: str) -> None:
        self._supply("FindFileByName", name)

    def supply_symbol(self, full_name: str) -> None:
        self._supply("FindFileContainingSymbol", full_name)

    def supply_extension(self, message_name: str, number: int) -> None:
        self._supply("FindFileContainingExtension", message_name, number)

    def extension_numbers(self, message_name: str) -> list[int]:
        return list(self._ask("FindAllExtensionNumbers", message_name) or ())

    def _ask(self, method: str, *key: object) -> Any:
        """A database need not have the methods for extensions."""
        if hasattr(self._source, method):
            with suppress(KeyError):
                return getattr(self._source, method)(*key)
        return None

    def _supply(self, method: str, *key: object) -> None:
        with self._pool._lock:
            run_steps(self._adding(self._ask(method, *key), set()))

    def _adding(self, proto: Any, started: set[str]) -> Steps[None]:
        files = self._pool._tables.files
        if proto is None or proto.name in files:
            return
        started.add(proto.name)
        for name in (*proto.dependency, *getattr(proto, "option_dependency", ())):
            if name not in files and name not in started:
                started.add(name)
                yield self._adding(self._ask("FindFileByName", name), started)
        self._pool.Add(proto)
