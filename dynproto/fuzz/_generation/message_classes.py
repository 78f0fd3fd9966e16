"""Where the kit meets the user's message class, which may be one from Google's library.

The kit edits only dynproto messages. Google's schema is copied into a pool of our own, and its
messages cross over as bytes.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from threading import RLock
from typing import Any

from dynproto import Descriptor, DescriptorPool, DynamicMessage, FieldDescriptor, GetMessageClass
from dynproto._support.limits import DEPTH_CEILING


def is_message(value: Any) -> bool:
    return not isinstance(value, type) and hasattr(type(value), "SerializePartialToString")


def serialize(message: Any) -> bytes:
    """Return the same bytes for the same content, even if it is incomplete or very deep."""
    options = {"max_recursion_depth": DEPTH_CEILING} if isinstance(message, DynamicMessage) else {}
    data: bytes = type(message).SerializePartialToString(message, deterministic=True, **options)
    return data


class Types:
    """The message class that the user named, and the other types of its pool."""

    def __init__(self, message_type: Any) -> None:
        if isinstance(message_type, Descriptor):
            message_type = GetMessageClass(message_type)
        descriptor = getattr(message_type, "DESCRIPTOR", None)
        if not isinstance(message_type, type) or not hasattr(descriptor, "fields"):
            given = repr(message_type) if isinstance(message_type, str | type) else "an instance"
            raise TypeError(f"expected a message class, got {given}")
        assert descriptor is not None
        self.user_class: Any = message_type
        self.is_foreign = not isinstance(descriptor, Descriptor)
        self._user_pool = descriptor.file.pool
        self._pool = _mirror_of(self._user_pool) if self.is_foreign else self._user_pool
        self._adopt(descriptor.file)
        self.root: Descriptor = self._pool.FindMessageTypeByName(descriptor.full_name)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pool of Google's cannot be pickled."""
        return Types, (self.user_class,)

    def for_url(self, type_url: str | bytes) -> Descriptor | None:
        if self.is_foreign and isinstance(type_url, str):
            with suppress(KeyError):
                self._adopt(self._user_pool.FindMessageTypeByName(type_url.rpartition("/")[2]).file)
        descriptor: Descriptor | None = self._pool.type_for_url(type_url)
        return descriptor

    def extensions(self, descriptor: Descriptor) -> Sequence[FieldDescriptor]:
        if not descriptor.is_extendable:
            return ()
        if self.is_foreign:
            original = self._user_pool.FindMessageTypeByName(descriptor.full_name)
            for extension in self._user_pool.FindAllExtensions(original):
                self._adopt(extension.file)
        return sorted(self._pool.FindAllExtensions(descriptor), key=lambda field: field.number)

    def bytes_of(self, message: Any) -> bytes:
        """Serialize a message of the root type, from any pool or library."""
        found = type(message).DESCRIPTOR.full_name if is_message(message) else None
        if found != self.root.full_name:
            given = found or type(message).__name__
            raise TypeError(f"expected a message of type {self.root.full_name}, got {given}")
        return serialize(message)

    def seed_bytes(self, seeds: Iterable[Any]) -> list[bytes]:
        """Return the usual bytes of each seed, which is a message or any encoding of one."""
        if is_message(seeds) or isinstance(seeds, bytes | str):
            raise TypeError("seeds must be a list of messages, not a single one")
        own_class = GetMessageClass(self.root)
        return [
            serialize(own_class.FromString(seed, max_recursion_depth=DEPTH_CEILING))
            if isinstance(seed, bytes)
            else self.bytes_of(seed)
            for seed in seeds
        ]

    def parse(self, data: bytes) -> Any:
        """Return a message of the user's class."""
        options = {} if self.is_foreign else {"max_recursion_depth": DEPTH_CEILING}
        return self.user_class.FromString(data, **options)

    def _adopt(self, file: Any) -> None:
        if self.is_foreign:
            with _mirror_lock:
                _copy_file(file, self._pool)


_mirror_lock = RLock()


@lru_cache(maxsize=16)
def _mirror_of(foreign_pool: Any) -> DescriptorPool:
    """Cached because tests make a strategy for each example. Like its original, it only grows."""
    return DescriptorPool(strict=False)


def _copy_file(file: Any, pool: DescriptorPool) -> None:
    held = {each.name for each in pool.files}
    pending = [file]
    while pending:
        missing = [each for each in pending[-1].dependencies if each.name not in held]
        if missing:
            pending += missing
        elif (ready := pending.pop()).name not in held:
            pool.AddSerializedFile(ready.serialized_pb)
            held.add(ready.name)
