cimport cython
from libc.stdint cimport uint64_t

from dynproto.wire._reader cimport Reader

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


@cython.locals(
    reader=Reader,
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


@cython.locals(seen=set, previous=Py_ssize_t, owner=Py_ssize_t, reader=Reader, start=Py_ssize_t)
cpdef bint has_distinct_keys(bytes data, object starts, object ends, object owners) except -1
