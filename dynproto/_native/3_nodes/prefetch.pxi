# Walking a large tree mostly waits for memory, so what comes next is asked for early.

cdef enum:
    CACHE_LINE = 64
    # A shorter list is over before asking ahead would pay.
    LEAST_PREFETCHED = 8


cdef inline void prefetch_object(PyObject* value) noexcept:
    prefetch(value)
    prefetch(<char*>value + CACHE_LINE)


cdef inline void prefetch_values(Body* body) noexcept:
    cdef int32_t slot
    for slot in range(body.capacity):
        if body.slots[slot] != NULL:
            prefetch_object(body.slots[slot])


cdef inline void prefetch_content(MessageStore message) noexcept:
    if message._span_.buffer == NULL:
        prefetch(message._body_.slots)
    else:
        prefetch(message._span_.start)


cdef inline void prefetch_elements(PyObject* messages, Py_ssize_t index, int step) noexcept:
    """Fetch in three stages, each of which reads what the one before asked for.

    The list must have no unmade elements.
    """
    cdef size_t size = Py_SIZE(messages)
    if <size_t>(index + 6 * step) < size:
        prefetch_object(PyList_GET_ITEM(messages, index + 6 * step))
    if <size_t>(index + 4 * step) < size:
        prefetch_content(<MessageStore>PyList_GET_ITEM(messages, index + 4 * step))
    if <size_t>(index + 2 * step) < size:
        prefetch_values(&(<MessageStore>PyList_GET_ITEM(messages, index + 2 * step))._body_)
