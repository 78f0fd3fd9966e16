cimport cython


@cython.final
@cython.internal
cdef class _Facts:
    cdef str name
    cdef bint is_list, is_map, holds_messages, holds_anys


@cython.final
@cython.internal
@cython.freelist(16)
cdef class _Level:
    cdef object any, field, items
    cdef list fields
    cdef str prefix, field_path
    cdef _Facts facts
    cdef Py_ssize_t anys, place, index


@cython.final
cdef class Visits:
    cdef list _levels, _subscripts
    cdef dict _facts
    cdef object _entering
    cdef str _entering_path
    cdef Py_ssize_t _entering_anys
    cdef bint _entering_is_any

    @cython.locals(level=_Level)
    cdef int _enter(self) except -1

    @cython.locals(level=_Level, facts=_Facts, path=str)
    cdef object _next(self)

    @cython.locals(facts=_Facts)
    cdef object _visit(self, _Level level, str path, object value)

    cdef str _subscript(self, Py_ssize_t index)
