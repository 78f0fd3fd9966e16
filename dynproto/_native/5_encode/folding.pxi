# As a list of messages grows, each element that nobody holds any more becomes a span.
#
# It is encoded and freed while it is still in the cache, and from then on takes little memory.

cdef enum:
    # A shorter list stays in the cache as it is.
    LEAST_FOLDED = 16


cdef inline int fold_behind(ContainerStore container) except -1:
    """Call before adding to a list of messages. It can run Python."""
    cdef PyObject* items = <PyObject*>container._items
    cdef PyObject* element
    if Py_SIZE(items) >= LEAST_FOLDED:
        element = PyList_GET_ITEM(items, Py_SIZE(items) - RECENT_ELEMENTS)
        if element != Py_None and (<MessageStore>element)._span_.buffer == NULL:
            return fold(element) if is_unheld(element, 0) else 0
    return 0


cdef int fold(PyObject* element) except -1:
    cdef MessageStore message = <MessageStore>element
    cdef unsigned detours_before = detours
    cdef Span span
    data = encode_node(message._layout_, message, &span, True)
    # On a detour another thread may have changed it.
    if type(data) is bytes and detours == detours_before:
        release_body(&message._body_, element)
        give_span(message, &span)
        message._is_changed_ = False
    return 0
