cimport cython

cdef unsigned long long _LARGEST, _LARGEST_READ
cdef int _LONGEST_PREFIX


@cython.final
cdef class _ExactReader:
    cdef object parse, read
    cdef long long offset, start, count

    cpdef object next_message(self)

    @cython.locals(size=cython.ulonglong, byte=cython.ulonglong, index=int)
    cdef object next_record(self)
    cdef object read_rest(self, start, size)
    cdef object read_some(self, size)
    cdef object fault(self, reason)
