"""Finds the live pool that has a pickle's schema, or builds one.

A pickle carries some files of a pool and the pool's *origin*, a digest of all its files. A pool
built here is a replica: it takes that origin, and grows as pickles bring more of the same pool.
"""

from collections import deque
from collections.abc import Sequence
from hashlib import sha256
from threading import RLock
from typing import NamedTuple
from weakref import WeakKeyDictionary

from dynproto.descriptor import DescriptorPool
from dynproto.descriptor._pool import live_pools

# Names and serialized descriptors, imports first.
Files = Sequence[tuple[str, bytes]]


class _Identity(NamedTuple):
    """It holds until the pool's user adds a file."""

    origin: bytes
    file_count: int
    is_replica: bool


_identities: WeakKeyDictionary[DescriptorPool, _Identity] = WeakKeyDictionary()
# A worker drops each message before the next arrives, and must not build the schema again.
_recent_replicas: deque[DescriptorPool] = deque(maxlen=16)
_lock = RLock()


def send(pool: DescriptorPool) -> bytes:
    """Return a pool's origin, and make the pool the first choice among its equals."""
    with _lock:
        live_pools[id(pool)] = live_pools.pop(id(pool), pool)
        return _identity(pool).origin


def receive(origin: bytes, files: Files, allow_unresolved: bool, is_whole: bool) -> DescriptorPool:
    """Return a pool that has `files`, and no others if `is_whole`. No user's pool is changed."""
    with _lock:
        newest_first = [pool for ref in live_pools.valuerefs()[::-1] if (pool := ref())]
        holding = [pool for pool in newest_first if _holds(pool, files)]
        for pool in holding:
            identity = _identity(pool)
            if identity.origin == origin and not identity.is_replica:
                return pool
        for pool in newest_first:
            if _identities.get(pool) == (origin, len(pool._tables.files), True):
                return _grown(pool, origin, files)
        # With missing imports, the same file may mean something else in another pool.
        if not is_whole and not allow_unresolved:
            for pool in holding:
                if not pool._allow_unresolved:
                    return pool
        replica = _grown(DescriptorPool(allow_unresolved=allow_unresolved), origin, files)
        _recent_replicas.append(replica)
        return replica


def _holds(pool: DescriptorPool, files: Files) -> bool:
    own = pool._tables.files
    return all(name in own and own[name].serialized_pb == data for name, data in reversed(files))


def _grown(replica: DescriptorPool, origin: bytes, files: Files) -> DescriptorPool:
    for name, data in files:
        if name not in replica._tables.files:
            replica.AddSerializedFile(data)
    _identities[replica] = _Identity(origin, len(replica._tables.files), True)
    return replica


def _identity(pool: DescriptorPool) -> _Identity:
    identity = _identities.get(pool)
    if identity is None or identity.file_count != len(pool._tables.files):
        parts = [sha256(file.serialized_pb).digest() for file in pool.files]
        # With placeholders, what a file means depends on what was there before it.
        parts = [b"unresolved", *parts] if pool._allow_unresolved else sorted(parts)
        origin = sha256(b"".join(parts)).digest()
        identity = _identities[pool] = _Identity(origin, len(pool._tables.files), False)
    return identity
