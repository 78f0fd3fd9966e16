cimport cython


cdef class Span:
    cdef readonly long long first, last
    cdef readonly object kind, record


cdef class Spans:
    cdef readonly list ordered
    cdef list _firsts, _furthest

    @cython.locals(span=Span, position=Py_ssize_t)
    cpdef Span holding(self, number)


@cython.locals(span=Span, earlier=Span, later=Span, spans=Spans, names=set)
cpdef check_reservations(owner, members, ranges)
