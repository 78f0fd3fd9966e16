# Storing values in a body, and letting go of them.
#
# Dropping a reference can run any Python code, so a slot is always updated first.

@cython.final
@cython.internal
@cython.no_gc
cdef class Deferred(Node):
    """Stands in a slot for the adjacent records of one field, until the field is read."""

    cdef Span span
    cdef Rule* rule

    def __dealloc__(self):
        Py_XDECREF(self.span.buffer)


cdef inline bint is_deferred(PyObject* value) noexcept:
    return Py_TYPE(value) == <TypeObject*><PyObject*>Deferred


cdef inline bint is_node(PyObject* value) noexcept:
    """A stored value is a scalar of a built-in type, or else a Node."""
    return not PyFloat_CheckExact(value) and not Py_TYPE(value).tp_flags & (
        Py_TPFLAGS_LONG_SUBCLASS | Py_TPFLAGS_BYTES_SUBCLASS | Py_TPFLAGS_UNICODE_SUBCLASS
    )


cdef inline void disown(PyObject* owner, PyObject* node) noexcept:
    if (<Node>node)._owner_ == owner:
        (<Node>node)._owner_ = (<Node>node)._unset_ = NULL


cdef inline PyObject* slot_of(Body* body, int32_t slot) noexcept:
    return body.slots[slot] if slot < body.capacity else NULL


cdef int widen_body(Body* body, int32_t capacity) except -1:
    cdef PyObject** slots = <PyObject**>PyMem_Realloc(body.slots, capacity * sizeof(PyObject*))
    if slots == NULL:
        raise MemoryError
    memset(slots + body.capacity, 0, (capacity - body.capacity) * sizeof(PyObject*))
    body.slots, body.capacity = slots, capacity
    return 0


cdef inline int store(Body* body, PyObject* owner, int32_t slot, object value) except -1:
    """Replace what is in a slot. A node's owner is for the caller to set."""
    if unlikely(slot >= body.capacity):
        widen_body(body, max(slot + 1, len((<MessageStore>owner)._layout_.fields)))
    cdef PyObject* old = body.slots[slot]
    Py_INCREF(<PyObject*>value)
    body.slots[slot] = <PyObject*>value
    if old != NULL:
        if is_node(old) and old != <PyObject*>value:
            disown(owner, old)
        Py_XDECREF(old)
    return 0


cdef inline void empty_slot(Body* body, PyObject* owner, int32_t slot) noexcept:
    cdef PyObject* old = slot_of(body, slot)
    if old != NULL:
        body.slots[slot] = NULL
        if is_node(old):
            disown(owner, old)
        Py_XDECREF(old)


cdef inline bint counts_as_present(Field field, PyObject* value) noexcept:
    """Judge a value that is not deferred."""
    if value == NULL:
        return False
    if field.is_container:
        return count_of(value) > 0
    return not field.is_message or (<Node>value)._unset_ == NULL


cdef inline Py_ssize_t count_of(PyObject* container) noexcept:
    cdef PyObject* items = <PyObject*>(<ContainerStore>container)._items
    return PyDict_Size(items) if (<ContainerStore>container)._field.is_map else Py_SIZE(items)


cdef inline void drop_rivals(Body* body, PyObject* owner, Field field) noexcept:
    cdef Py_ssize_t index
    cdef PyObject* rival
    for index in range(Py_SIZE(<PyObject*>field.rivals)):
        rival = PyTuple_GET_ITEM(<PyObject*>field.rivals, index)
        if counts_as_present(<Field>rival, slot_of(body, (<Field>rival).slot)):
            empty_slot(body, owner, (<Field>rival).slot)


cdef inline int put_scalar(Body* body, PyObject* owner, Field field, object value) except -1:
    drop_rivals(body, owner, field)
    if field.has_presence or not is_zero(field.kind, <PyObject*>value):
        return store(body, owner, field.slot, value)
    empty_slot(body, owner, field.slot)
    return 0


cdef inline int put_node(Body* body, PyObject* owner, Field field, Node node) except -1:
    drop_rivals(body, owner, field)
    store(body, owner, field.slot, node)
    node._owner_ = owner
    return 0


cdef int add_unknown(Body* body, const uint8_t* p, const uint8_t* end, int32_t epoch) except -1:
    if body.unknown == NULL:
        unknown = bytearray()
        Py_INCREF(<PyObject*>unknown)
        body.unknown, body.unknown_epoch = <PyObject*>unknown, epoch
    elif body.unknown_epoch != epoch:
        body.unknown_epoch = -1
    cdef Py_ssize_t size = Py_SIZE(body.unknown)
    PyByteArray_Resize(body.unknown, size + (end - p))
    memcpy(PyByteArray_AS_STRING(body.unknown) + size, p, end - p)
    return 0


cdef inline void drop_unknown(Body* body) noexcept:
    Py_XDECREF(body.unknown)
    body.unknown = NULL


cdef inline void release_body(Body* body, PyObject* owner) noexcept:
    """Empty a body. No child can reach its owner by the time that any of them is freed."""
    cdef PyObject** slots = body.slots
    cdef int32_t capacity = body.capacity, slot
    drop_unknown(body)
    if slots == NULL:
        return
    prefetch_values(body)
    body.slots, body.capacity = NULL, 0
    for slot in range(capacity):
        if slots[slot] != NULL and is_node(slots[slot]):
            disown(owner, slots[slot])
    for slot in range(capacity):
        Py_XDECREF(slots[slot])
    PyMem_Free(slots)


cdef inline void release_span(Span* span) noexcept:
    cdef PyObject* buffer = span.buffer
    span.buffer = NULL
    Py_XDECREF(buffer)


cdef inline void claim_nodes(Body* body, PyObject* owner) noexcept:
    cdef int32_t slot
    for slot in range(body.capacity):
        if body.slots[slot] != NULL and is_node(body.slots[slot]):
            (<Node>body.slots[slot])._owner_ = owner
