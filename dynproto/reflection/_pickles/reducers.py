"""Reduces messages, classes, descriptors and pools to calls of `reflection._pickling`."""

from typing import Any
from weakref import WeakValueDictionary

from dynproto._support.limits import DEPTH_CEILING
from dynproto.descriptor import Descriptor, DescriptorPool
from dynproto.reflection._classes import GetMessageClass
from dynproto.reflection._pickles import pool_reuse
from dynproto.reflection._pickles.needed_files import (
    Selection,
    files_for_message,
    files_for_type,
    needs_of,
)
from dynproto.reflection._pickling import (
    VERSION,
    address_of,
    load_class,
    load_descriptor,
    load_message,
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


def reduce_message(message: Any) -> _Reduced:
    cls, descriptor = type(message), message.DESCRIPTOR
    data = message.SerializePartialToString(max_recursion_depth=DEPTH_CEILING)
    if cls is not GetMessageClass(descriptor):
        return load_message, (cls, data), vars(message) if cls.__dictoffset__ else None
    if not needs_of(descriptor).anys:
        return load_message, (cls, data)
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
    return load_pool, (VERSION, pool_reuse.send(pool), carried, pool._allow_unresolved, is_whole)
