"""Finds the live pool that has a pickle's schema, or builds one.

A pickle carries some files of a pool and the pool's *origin*, a digest of all its files. A pool
built here is a replica: it takes that origin, and grows as pickles bring more of the same pool.
"""

from collections import deque
from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from threading import RLock
from weakref import WeakKeyDictionary

from dynproto.descriptor import DescriptorPool
from dynproto.descriptor._pool import live_pools

# Names and serialized descriptors, imports first.
Files = Sequence[tuple[str, bytes]]


class Identity:
    """It holds until the pool's user adds a file."""

    __slots__ = ("file_count", "is_replica", "last_sent", "origin")

    def __init__(self, pool: DescriptorPool, origin: bytes, *, is_replica: bool) -> None:
        self.origin = origin
        self.file_count = len(pool._tables.files)
        self.is_replica = is_replica
        self.last_sent = 0


clock = count(1)
_identities: WeakKeyDictionary[DescriptorPool, Identity] = WeakKeyDictionary()
# A worker drops each message before the next arrives, and must not build the schema again.
_recent_replicas: deque[DescriptorPool] = deque(maxlen=16)
_lock = RLock()


def send(pool: DescriptorPool) -> Identity:
    """Return a pool's identity, and make the pool the first choice among its equals."""
    with _lock:
        identity = _identity(pool)
        identity.last_sent = next(clock)
        return identity


def receive(origin: bytes, files: Files, allow_unresolved: bool, is_whole: bool) -> DescriptorPool:
    """Return a pool that has `files`, and no others if `is_whole`. No user's pool is changed."""
    with _lock:
        newest_first = [pool for ref in live_pools.valuerefs()[::-1] if (pool := ref())]
        newest_first.sort(key=lambda pool: -getattr(_identities.get(pool), "last_sent", 0))
        holding = [pool for pool in newest_first if _holds(pool, files)]
        for pool in holding:
            identity = _identity(pool)
            if identity.origin == origin and not identity.is_replica:
                return pool
        for pool in newest_first:
            if pool in _identities and _is_replica_of(pool, origin):
                return _grown(pool, origin, files)
        # With missing imports, the same file may mean something else in another pool.
        if not is_whole and not allow_unresolved:
            for pool in holding:
                if not pool._allow_unresolved:
                    return pool
        empty = DescriptorPool(allow_unresolved=allow_unresolved, strict=False)
        replica = _grown(empty, origin, files)
        _recent_replicas.append(replica)
        return replica


def _is_replica_of(pool: DescriptorPool, origin: bytes) -> bool:
    identity = _identities[pool]
    is_current = identity.file_count == len(pool._tables.files)
    return identity.is_replica and identity.origin == origin and is_current


def _holds(pool: DescriptorPool, files: Files) -> bool:
    own = pool._tables.files
    return all(name in own and own[name].serialized_pb == data for name, data in reversed(files))


def _grown(replica: DescriptorPool, origin: bytes, files: Files) -> DescriptorPool:
    for name, data in files:
        if name not in replica._tables.files:
            replica.AddSerializedFile(data)
    _identities[replica] = Identity(replica, origin, is_replica=True)
    return replica


def _identity(pool: DescriptorPool) -> Identity:
    identity = _identities.get(pool)
    if identity is None or identity.file_count != len(pool._tables.files):
        parts = [sha256(file.serialized_pb).digest() for file in pool.files]
        # With placeholders, what a file means depends on what was there before it.
        parts = [b"unresolved", *parts] if pool._allow_unresolved else sorted(parts)
        origin = sha256(b"".join(parts)).digest()
        identity = _identities[pool] = Identity(pool, origin, is_replica=False)
    return identity
