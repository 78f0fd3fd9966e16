cimport cython
from libc.stdint cimport uint64_t

from dynproto.reflection._storage.layout cimport Layout
from dynproto.reflection._writing.names cimport NameIndex
from dynproto.reflection._writing.target cimport Target

cdef class Table


@cython.final
cdef class Entry(Target):
    cdef readonly str name
    cdef readonly bint checks_utf8
    cdef readonly object choice
    cdef readonly NameIndex names
    cdef bint has_presence
    cdef uint64_t bit
    cdef Table child


@cython.final
cdef class Table:
    cdef readonly Layout layout
    cdef readonly list entries
    cdef readonly dict by_number
    cdef frozenset reserved_names
    cdef bint is_any, is_whole
    cdef NameIndex index

    cdef update(self)
    cdef _catch_up(self)


cpdef Table table_of(Layout layout)
