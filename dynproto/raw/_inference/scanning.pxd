cimport cython
from libc.stdint cimport uint64_t

cdef uint64_t _VARINT, _FIXED64, _DELIMITED, _START_GROUP, _END_GROUP, _FIXED32
cdef Py_ssize_t _FIRST_NUMBERS, _MOST_NUMBERS, _STRIDE


@cython.final
cdef class Column:
    cdef readonly Py_ssize_t count, instances, most, zeros
    cdef readonly uint64_t largest
    cdef readonly set numbers
    cdef readonly object starts, ends, owners
    cdef Py_ssize_t _owner, _run

    cdef int _meet(self, Py_ssize_t owner) except -1
    cdef int _add_number(self, uint64_t number) except -1


@cython.final
@cython.internal
cdef class _Reader:
    cdef bytes data
    cdef Py_ssize_t position, end, payload, payload_end
    cdef uint64_t value, tag
    cdef bint is_padded

    @cython.locals(shift=int, byte=uint64_t, value=uint64_t)
    cdef bint varint(self, int most_bytes) except -1

    @cython.locals(wire_type=uint64_t, size=Py_ssize_t, at=Py_ssize_t, byte=uint64_t)
    cdef bint token(self) except -1

    @cython.locals(tag=uint64_t, payload=Py_ssize_t, before=Py_ssize_t, open_tags=list)
    cdef bint record(self, Py_ssize_t depth_left) except -1


@cython.locals(
    reader=_Reader,
    column=Column,
    columns=dict,
    owner=Py_ssize_t,
    inexact=Py_ssize_t,
    previous=uint64_t,
    tag=uint64_t,
    is_exact=bint,
)
cpdef object scan(
    bytes data, object starts, object ends, Py_ssize_t depth_left, Py_ssize_t most_tags
)


@cython.locals(seen=set, previous=Py_ssize_t, owner=Py_ssize_t, reader=_Reader, start=Py_ssize_t)
cpdef bint has_distinct_keys(bytes data, object starts, object ends, object owners) except -1
