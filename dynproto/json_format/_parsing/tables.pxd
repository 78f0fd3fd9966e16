cimport cython

from dynproto.reflection._storage.layout cimport Layout
from dynproto.reflection._writing.names cimport NameIndex
from dynproto.reflection._writing.target cimport Target

cdef class Table


@cython.final
cdef class Member(Target):
    cdef readonly str json_name
    cdef readonly object oneof
    cdef readonly Member key, value
    cdef readonly Table child
    cdef readonly NameIndex names
    cdef readonly bint takes_null


@cython.final
cdef class Table:
    cdef readonly Layout layout
    cdef bint is_object, is_any, is_value, is_empty, is_duration, is_time, is_text, is_whole
    cdef list members
    cdef readonly dict by_json_name, by_other_name
    cdef NameIndex index

    cdef update(self)
    cdef _catch_up(self)


cpdef Table table_of(Layout layout)
