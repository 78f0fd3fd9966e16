# As a list of messages grows, the elements that nobody holds any more become spans.
#
# They are encoded and freed while they are still in the cache, and then take little memory.

cdef enum:
    FOLDED_AT_ONCE = 16


cdef struct Folded:
    PyObject* message
    uint64_t after  # how many bytes of the others follow it


cdef inline int fold_behind(ContainerStore container) except -1:
    """Call before adding to a list of messages. It can run Python."""
    cdef Py_ssize_t stop = Py_SIZE(<PyObject*>container._items) - RECENT_ELEMENTS
    return fold(container, stop) if stop > 0 and stop % FOLDED_AT_ONCE == 0 else 0


cdef int fold(ContainerStore container, Py_ssize_t stop) except -1:
    cdef Folded folded[FOLDED_AT_ONCE + 1]
    cdef Layout layout = container._field.child
    cdef unsigned detours_before = detours
    cdef Table* table = table_of(layout)
    cdef int count = 0, index
    cdef PyObject* element
    cdef Encoder encoder
    start_encoder(&encoder, layout, False, DEEPEST)
    encoder.stops_at_large = True
    try:
        for index in range(1, FOLDED_AT_ONCE + 1):
            # On a detour another thread may have changed anything.
            if detours != detours_before or encoder.has_stopped:
                return 0
            element = PyList_GET_ITEM(<PyObject*>container._items, stop - index)
            if can_fold(element):
                folded[count] = Folded(element, written(&encoder))
                count += 1
                held = <MessageStore>element
                emit_message(&encoder, table, held, DEEPEST)
        if detours != detours_before or encoder.has_stopped or not encoder.is_of_one_epoch:
            return 0
        folded[count].after, data = written(&encoder), output_of(&encoder)
    except EncodeError:
        return 0
    finally:
        release_encoder(&encoder)
    cdef Span whole = span_over(data, encoder.epoch, DEEPEST - encoder.least_room, encoder.facts)
    cdef const uint8_t* end = whole.start + whole.size
    for index in range(count):
        replace_body(
            <MessageStore>folded[index].message,
            part_of(&whole, end - folded[index + 1].after, end - folded[index].after),
        )
    return 0


cdef inline bint can_fold(PyObject* element) noexcept:
    if element == Py_None or (<MessageStore>element)._span_.buffer != NULL:
        return False
    return is_unheld(element, 0)


cdef inline void replace_body(MessageStore message, Span span) noexcept:
    """Nobody holds what it frees, so no Python runs."""
    release_body(&message._body_, <PyObject*>message)
    give_span(message, &span)
    message._is_changed_ = False
