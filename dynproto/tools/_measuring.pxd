cimport cython
from libc.stdint cimport uint64_t

from dynproto.wire._reader cimport Reader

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
    cdef bint _takes(self, Reader reader) except -1

    cdef Tally _item(self, Reader reader, Py_ssize_t start)

    @cython.locals(start=Py_ssize_t)
    cdef int _find_payload(self, Reader reader) except -1


@cython.locals(
    reader=Reader, tally=Tally, child=Tally, start=Py_ssize_t, tag=uint64_t, above=list
)
cpdef measure(Tally root, bytes data)
