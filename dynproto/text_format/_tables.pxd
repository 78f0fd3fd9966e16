cimport cython

from dynproto.reflection._storage.layout cimport Field, Layout


@cython.final
cdef class TextField:
    cdef readonly Field field
    cdef readonly str name, label, quoted_label
    cdef readonly bint is_redacted, has_presence
    cdef readonly bint is_text, is_quoted, is_bool, is_float, is_double, is_group, is_zigzag
    cdef readonly int width
    cdef readonly object choice, lowest, highest
    cdef readonly dict enum_numbers, enum_names
    cdef readonly bytes head, tail


@cython.final
cdef class TextTable:
    cdef readonly Layout layout
    cdef readonly tuple source
    cdef readonly list by_slot, in_order, as_declared
    cdef readonly dict by_name, by_number
    cdef readonly bint is_any

    @staticmethod
    @cython.locals(table=TextTable)
    cdef TextTable of(Layout layout)
