# Making spans, and messages over them. A Span in a local variable borrows its buffer.

cdef enum:
    HIGHEST_SPAN = 0xFFFF


cdef inline Span span_over(bytes data, int32_t epoch, int height, int facts) noexcept:
    cdef PyObject* buffer = <PyObject*>data
    cdef const uint8_t* start = <uint8_t*>PyBytes_AS_STRING(buffer)
    return Span(buffer, start, Py_SIZE(buffer), epoch, height, facts & ~MARKED)


cdef inline Span part_of(Span* span, const uint8_t* start, const uint8_t* end) noexcept:
    cdef Span part = span[0]
    part.start, part.size = start, end - start
    return part


cdef inline Span inside(Span* span, Record* record) noexcept:
    cdef Span inner = part_of(span, record.payload, record.payload_end)
    inner.height -= 1
    return inner


cdef inline bint is_same_place(Span* left, Span* right) noexcept:
    return left.start == right.start and left.size == right.size and left.epoch == right.epoch


cdef inline void give_span(MessageStore blank, Span* span) noexcept:
    if span.size:
        Py_INCREF(span.buffer)
        blank._span_ = span[0]


cdef inline MessageStore child_over(Layout layout, Span span):
    """Return a message for the caller to give an owner. The caller holds the buffer."""
    cdef MessageStore message = new_child(layout)
    give_span(message, &span)
    return message


cdef MessageStore message_over(Layout layout, Span span):
    """Return a message with no owner. The caller holds the buffer."""
    cdef MessageStore message = new_message(layout)
    give_span(message, &span)
    return message


cdef inline Deferred defer(Span span):
    cdef Deferred deferred = Deferred.__new__(Deferred)
    Py_INCREF(span.buffer)
    deferred.span = span
    return deferred


cdef inline object parse_span(Layout layout, bytes data, int depth_limit, Span* span):
    """Set a span over all of `data` and return what must be held beside it, or raise."""
    cdef const uint8_t* fault = NULL
    span[0] = span_over(data, epoch_of(layout), 0, 0)
    keeper = scan_and_mark(table_of(layout), span, depth_limit, LEAST_MARKED, &fault)
    if fault != NULL:
        raise decode_error(layout, data, fault - span.start, depth_limit)
    return keeper
