cimport cython
from libc.stdint cimport uint64_t

cdef uint64_t _VARINT, _FIXED64, _DELIMITED, _START_GROUP, _END_GROUP, _FIXED32


@cython.final
cdef class Reader:
    cdef bytes data
    cdef public Py_ssize_t position, end, payload, payload_end
    cdef uint64_t value, tag
    cdef readonly bint is_padded

    @cython.locals(shift=int, byte=uint64_t, value=uint64_t)
    cdef bint varint(self, int most_bytes) except -1

    @cython.locals(wire_type=uint64_t, size=Py_ssize_t, at=Py_ssize_t, byte=uint64_t)
    cdef bint token(self) except -1

    @cython.locals(tag=uint64_t, payload=Py_ssize_t, before=Py_ssize_t, open_tags=list)
    cpdef bint record(self, Py_ssize_t depth_left) except -1

    cdef bint has_content(self) noexcept
