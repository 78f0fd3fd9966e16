cimport cython

cdef class Layout


@cython.final
cdef class Field:
    cdef readonly int number, kind, wire_type, slot, epoch
    cdef readonly bint is_extension, is_container, is_map, is_list, is_message
    cdef readonly bint is_packed, is_required, checks_utf8, has_presence
    cdef readonly object descriptor, default, empty_array, container_class
    cdef object ascending_numbers
    cdef readonly str name
    cdef readonly tuple oneof, alone
    cdef readonly frozenset closed_numbers
    cdef readonly Layout layout, child
    cdef readonly Field key, value
    cdef void* rule  # the native engine's, once its layout has a table

    cdef _link(self, message_type)


@cython.final
cdef class Layout:
    cdef readonly object descriptor, policy, write_depth, cls
    cdef readonly bint is_entry, is_extendable, is_message_set
    cdef readonly list pool_extensions
    cdef readonly int epoch
    cdef readonly tuple declared, required
    cdef readonly dict by_name, by_number, by_bracketed_name, oneofs, format_tables
    cdef public object convert_python
    cdef object table
    cdef list extensions
    cdef tuple _fields

    cpdef update(self)

    cpdef new_message(self)

    @cython.locals(field=Field)
    cdef _catch_up(self)

    @cython.locals(field=Field)
    cdef _declare(self)
