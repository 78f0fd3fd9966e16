# Where a buffer is not canonical, so that the rest of it can still be copied as it is.
#
# The scan marks one byte for each flaw: a record's first byte if it is out of place in its message,
# and a later one for a flaw of its own. So a message, a record or a run of one field's records is
# canonical if no byte after its first is marked.

@cython.final
@cython.internal
@cython.no_gc
cdef class Flawed:
    """Stands for a bytes object as the buffer of spans that are MARKED."""

    cdef bytes data
    cdef const uint8_t* base
    cdef uint64_t* marks  # a bit for each byte from `base`

    def __dealloc__(self):
        free(self.marks)


cdef enum:
    # Marks for less than this cost more than finding the flaws again, should they be needed.
    LEAST_MARKED = 1024
    # A shorter scan is over before another thread could make use of the GIL.
    LEAST_WITHOUT_GIL = 1 << 18


cdef inline object scan_and_mark(
    Table* table, Span* span, int depth_limit, size_t least_marked, const uint8_t** fault
):
    """Scan a span. If that marks any flaws, return its new buffer for the caller to hold."""
    cdef uint64_t* marks = NULL
    cdef uint64_t** place = &marks if span.size >= least_marked else NULL
    cdef Flawed flawed = None
    try:
        if likely(span.size < LEAST_WITHOUT_GIL):
            fault[0] = scan_span(table, span, depth_limit, place, NO_SINK)
        else:
            with nogil:
                fault[0] = scan_span(table, span, depth_limit, place, NO_SINK)
        if unlikely(marks != NULL) and fault[0] == NULL:
            flawed = Flawed.__new__(Flawed)
            flawed.data, flawed.base = <bytes>bytes_of(span), span.start
            flawed.marks, marks = marks, NULL
            span.buffer, span.facts = <PyObject*>flawed, span.facts | MARKED
        return flawed
    finally:
        if unlikely(marks != NULL):
            free(marks)


cdef inline PyObject* bytes_of(Span* span) noexcept:
    if PyBytes_CheckExact(span.buffer):
        return span.buffer
    return <PyObject*>(<Flawed>span.buffer).data


cdef inline bint is_canonical(Span* span, const uint8_t* start, const uint8_t* end) noexcept:
    """Judge a part of a span. False may also mean that it is not known."""
    if span.facts & CANONICAL:
        return True
    return span.facts & MARKED and not has_marks(<Flawed>span.buffer, start + 1, end)


cdef inline bint has_marks(Flawed flawed, const uint8_t* start, const uint8_t* end) noexcept:
    if start >= end:
        return False
    cdef size_t first = start - flawed.base, last = end - 1 - flawed.base, index = first // 64
    cdef uint64_t word = flawed.marks[index] & UINT64_MAX << first % 64
    while index < last // 64:
        if word:
            return True
        index += 1
        word = flawed.marks[index]
    return (word & UINT64_MAX >> 63 - last % 64) != 0
