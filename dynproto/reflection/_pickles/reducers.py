"""Reduces messages, classes, descriptors and pools to calls of `reflection._pickling`."""

from typing import Any
from weakref import WeakValueDictionary

from dynproto._support.limits import DEPTH_CEILING
from dynproto.descriptor import Descriptor, DescriptorPool
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection._core.layout import layout_of
from dynproto.reflection._pickles import pool_reuse
from dynproto.reflection._pickles.needed_files import (
    Selection,
    files_for_message,
    files_for_type,
    needs_of,
)
from dynproto.reflection._pickling import (
    PLAIN_VERSION,
    POOL_VERSION,
    address_of,
    load_class,
    load_descriptor,
    load_message,
    load_plain_message,
    load_pool,
)

_Reduced = tuple[Any, ...]


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, *reduced: Any) -> None:
        self._reduced = reduced

    def __reduce__(self) -> _Reduced:
        return self._reduced


# A pickler writes an object once and keeps it alive, so the messages of one pickle share these.
_class_calls: WeakValueDictionary[tuple[Descriptor, Selection], _Call] = WeakValueDictionary()


class _PlainType:
    """A type as `load_plain_message` takes it. It holds until the pool gains a file."""

    __slots__ = ("cls", "files", "identity", "schema")

    def __init__(self, cls: Any) -> None:
        descriptor = cls.DESCRIPTOR
        pool = descriptor.file.pool
        self.cls, self.files, self.identity = cls, pool._tables.files, pool_reuse.send(pool)
        needed = needs_of(descriptor).files
        self.schema = [PLAIN_VERSION, self.identity.origin, descriptor.full_name]
        for file in filter(needed.__contains__, pool.files):
            self.schema += file.name, file.serialized_pb


def _reduce_known(message: Any) -> _Reduced | None:
    """The quick way, for a type that has been pickled before."""
    plain = type(message)._layout_.format_tables.get("plain pickle")
    if plain is None or plain.cls is not type(message):
        return None
    if len(plain.files) != plain.identity.file_count:
        return None
    plain.identity.last_sent = next(pool_reuse.clock)
    return load_plain_message, (
        plain.schema,
        message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING),
    )


def reduce_message(message: Any) -> _Reduced:
    if (reduced := _reduce_known(message)) is not None:
        return reduced
    data = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
    cls = type(message)
    descriptor = message.DESCRIPTOR
    if cls is not GetMessageClass(descriptor):
        return load_message, (cls, data), vars(message) if cls.__dictoffset__ else None
    if not needs_of(descriptor).anys:
        if descriptor.file.pool._allow_unresolved:
            return load_message, (cls, data)
        layout_of(descriptor).format_tables["plain pickle"] = _PlainType(cls)
        return _reduce_known(message) or (load_message, (cls, data))
    # The class would bring every type that an Any could hold, and this needs only those it does.
    key = (descriptor, files_for_message(message))
    call = _class_calls.get(key)
    if call is None:
        call = _class_calls[key] = _Call(load_class, (_Call(*_reduce_within(*key)),))
    return load_message, (call, data)


def reduce_class(cls: Any) -> _Reduced | str:
    if cls is not GetMessageClass(cls.DESCRIPTOR):
        return str(cls.__qualname__)  # A user's subclass goes by name, as any class does.
    return load_class, (cls.DESCRIPTOR,)


def reduce_descriptor(descriptor: Any) -> _Reduced:
    is_type = isinstance(descriptor, Descriptor)
    owner = descriptor if is_type else getattr(descriptor, "containing_type", None)
    return _reduce_within(descriptor, owner and files_for_type(owner))


def reduce_pool(pool: DescriptorPool) -> _Reduced:
    return _reduce_files(pool, None, is_whole=True)


def _reduce_within(descriptor: Any, selection: Selection) -> _Reduced:
    pool = _Call(*_reduce_files(descriptor._home.pool, selection, is_whole=False))
    return load_descriptor, (pool, *address_of(descriptor))


def _reduce_files(pool: DescriptorPool, selection: Selection, *, is_whole: bool) -> _Reduced:
    files = pool.files
    # A placeholder comes from whichever file first missed it, and from what was absent by then.
    if selection is not None and not pool._allow_unresolved:
        files = [file for file in files if file in selection]
    carried = tuple([(file.name, file.serialized_pb) for file in files])
    origin = pool_reuse.send(pool).origin
    return load_pool, (POOL_VERSION, origin, carried, pool._allow_unresolved, is_whole)
