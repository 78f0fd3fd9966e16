cimport cython

cdef unsigned long long _LARGEST, _LARGEST_READ
cdef int _LONGEST_PREFIX


@cython.final
cdef class _ExactReader:
    cdef object parse, stream, read
    cdef bint may_step_back, is_over
    cdef int prefix_size
    cdef long long offset, start, count

    @cython.locals(size=cython.ulonglong, byte=cython.ulonglong, index=int, at=int, piece=bytes)
    cdef object next_record(self)
    cdef object read_rest(self, start, size)
    cdef object read_some(self, size)
    cdef object fault(self, reason)


cdef bytes _as_bytes(data)
