cimport cython

from dynproto.reflection._storage.store cimport MessageStore


@cython.final
cdef class _PlainType:
    cdef object cls, identity
    cdef dict files
    cdef list schema


@cython.locals(stored=MessageStore, plain=_PlainType)
cdef tuple _reduce_known(message)
