cimport cython

cdef class Layout


@cython.final
cdef class Field:
    cdef readonly int number, kind, wire_type, slot, epoch
    cdef readonly bint is_extension, is_container, is_map, is_list, is_message
    cdef readonly bint is_packed, is_required, checks_utf8
    cdef public bint has_presence
    cdef readonly object descriptor, default, empty_array, container_class
    cdef readonly str name
    cdef public tuple rivals
    cdef readonly frozenset closed_numbers
    cdef readonly Layout child
    cdef readonly Field key, value


@cython.final
cdef class Layout:
    cdef readonly object descriptor, policy, write_depth
    cdef readonly bint is_entry, is_extendable, is_message_set
    cdef readonly list pool_extensions
    cdef readonly int epoch
    cdef readonly tuple fields, required
    cdef readonly dict by_name, by_number, oneofs, format_tables
    cdef public object cls, convert_python, table

    cpdef update(self)

    cpdef new_message(self)
