cimport cython

from dynproto.reflection._storage.layout cimport Field, Layout

cdef class Table


@cython.final
cdef class Member:
    cdef readonly Field field, item
    cdef readonly str json_name, proto_name
    cdef readonly Member key
    cdef readonly Table child
    cdef readonly bint is_string, is_bytes, is_bool, is_enum, is_float, is_real, is_integer
    cdef readonly bint is_quoted, takes_null
    cdef readonly dict names, numbers
    cdef readonly object lowest, highest


@cython.final
cdef class Table:
    cdef readonly Layout layout
    cdef readonly bint is_object, is_any, is_value, is_text
    cdef readonly tuple fields, members, without_presence
    cdef readonly dict by_json_name, by_other_name

    cdef update(self)
