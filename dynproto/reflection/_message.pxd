cimport cython

from dynproto.reflection._fields.assigning cimport assign, fill
from dynproto.reflection._copying cimport absorb, clone, copy_as
from dynproto.reflection._storage.layout cimport Field
from dynproto.reflection._storage.store cimport MessageStore


cdef class Message(MessageStore):
    pass


cdef _limit(max_recursion_depth)


cdef bytes _immutable(serialized)


cdef Field _field_for(MessageStore message, key)


@cython.locals(twin=MessageStore)
cdef bint _is_twin(MessageStore message, other) except -1


cdef bint _has(MessageStore message, Field field) except -1


cdef MessageStore _copy_of(MessageStore message, other, str method)


cdef _parse(MessageStore message, serialized, max_recursion_depth, bint replace)


cdef _encode(MessageStore message, deterministic, depth, bint complete)


cdef _as_raised(MessageStore message, error)


cpdef bytes unknown_bytes(MessageStore message)
