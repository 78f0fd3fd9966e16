cimport cython
from libc.stdint cimport uint64_t

from dynproto._native.wire cimport CheckedReader


# tools/_measuring.py
cdef Py_ssize_t _DEEPEST
cdef uint64_t _KEY_NUMBER, _VALUE_NUMBER, _ITEM_TAG, _URL_TAG, _PAYLOAD_TAG


@cython.final
cdef class Tally:
    cdef readonly str name
    cdef readonly bint is_repeated, is_unknown
    cdef readonly Py_ssize_t total, count
    cdef readonly dict children
    cdef object _type
    cdef frozenset _declared
    cdef bint _is_any, _is_message_set, _needs_look
    cdef uint64_t _key_tag, _value_tag
    cdef Py_ssize_t _anys, _end, _resume, _payload_start
    cdef Tally _payload

    @cython.locals(child=Tally)
    cdef Tally _child(self, uint64_t tag)

    @cython.locals(child=Tally)
    cdef Tally _unknown(self, uint64_t number)

    @cython.locals(is_known=bint, start=Py_ssize_t, end=Py_ssize_t, after=Py_ssize_t)
    cdef bint _takes(self, CheckedReader reader) except -1

    cdef Tally _item(self, CheckedReader reader, Py_ssize_t start)

    @cython.locals(start=Py_ssize_t)
    cdef int _find_payload(self, CheckedReader reader) except -1


@cython.locals(
    reader=CheckedReader, tally=Tally, child=Tally, start=Py_ssize_t, tag=uint64_t, above=list
)
cpdef measure(Tally root, bytes data)


# tools/_visiting.py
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
