# Storing values in a body, and letting go of them.
#
# A dense body has a slot for each declared field. That of a wide type, or one that holds an
# extension, is sparse: it has only the values that it needs, each beside its Field, by number.
#
# Dropping a reference can run any Python code, so a slot is always updated first.

cdef enum:
    WIDEST_DENSE = 64


cdef inline PyObject* slot_of(Body* body, Field field) noexcept:
    if likely(body.fields == NULL):
        return body.slots[field.slot] if field.slot < body.capacity else NULL
    return sparse_value(body, field)


cdef inline PyObject* field_at(Body* body, Layout layout, int32_t index) noexcept:
    if likely(body.fields == NULL):
        return PyTuple_GET_ITEM(<PyObject*>layout.declared, index)
    return body.fields[index]


cdef inline int32_t sparse_index(Body* body, uint32_t number) noexcept:
    """Return where a field is, or where it belongs."""
    cdef int32_t low = 0, high = body.capacity, middle
    if high and <uint32_t>(<Field>body.fields[high - 1]).number < number:
        return high
    while low < high:
        middle = (low + high) // 2
        if <uint32_t>(<Field>body.fields[middle]).number < number:
            low = middle + 1
        else:
            high = middle
    return low


cdef PyObject* sparse_value(Body* body, Field field) noexcept:
    cdef int32_t index = sparse_index(body, field.number)
    if index < body.capacity and body.fields[index] == <PyObject*>field:
        return body.slots[index]
    return NULL


cdef inline int32_t index_after(Body* body, Field field) noexcept:
    """Even a reader can add slots to a sparse body, so there only a number keeps its place."""
    return field.slot + 1 if likely(body.fields == NULL) else sparse_index(body, field.number + 1)


cdef inline int start_body(Body* body, Layout layout) except -1:
    cdef Py_ssize_t count = Py_SIZE(<PyObject*>layout.declared)
    if unlikely(count > WIDEST_DENSE):
        return move_to_sparse(body, layout, 4)
    body.slots = <PyObject**>PyMem_Malloc(count * sizeof(PyObject*))
    if body.slots == NULL:
        raise MemoryError
    memset(body.slots, 0, count * sizeof(PyObject*))
    body.capacity = count
    return 0


cdef int move_to_sparse(Body* body, Layout layout, int32_t least_room) except -1:
    """Give a body of either kind room for twice as many values as it has."""
    cdef int32_t index, count = 0
    for index in range(body.capacity):
        count += body.slots[index] != NULL
    cdef Py_ssize_t room = max(least_room, 2 * count)
    cdef PyObject** slots = <PyObject**>PyMem_Malloc(2 * room * sizeof(PyObject*))
    if slots == NULL:
        raise MemoryError
    count = 0
    for index in range(body.capacity):
        if body.slots[index] != NULL:
            slots[count], slots[room + count] = body.slots[index], field_at(body, layout, index)
            count += 1
    PyMem_Free(body.slots)
    body.slots, body.fields, body.capacity = slots, slots + room, count
    return 0


cdef PyObject** make_slot(Body* body, Field field) except NULL:
    """Slots move only when one is added, so replacing a value neither fails nor upsets a loop."""
    if body.slots == NULL:
        start_body(body, field.layout)
    if body.fields == NULL:
        if field.slot < body.capacity:
            return &body.slots[field.slot]
        move_to_sparse(body, field.layout, 4)
    cdef int32_t index = sparse_index(body, field.number)
    if index < body.capacity and body.fields[index] == <PyObject*>field:
        return &body.slots[index]
    if body.capacity == body.fields - body.slots:
        move_to_sparse(body, field.layout, 4)
        index = sparse_index(body, field.number)
    cdef size_t moved = (body.capacity - index) * sizeof(PyObject*)
    if moved:
        memmove(body.slots + index + 1, body.slots + index, moved)
        memmove(body.fields + index + 1, body.fields + index, moved)
    body.slots[index], body.fields[index] = NULL, <PyObject*>field
    body.capacity += 1
    return &body.slots[index]


cdef inline void let_go(PyObject* owner, PyObject* value) noexcept:
    if is_node(value):
        disown(owner, value)
    Py_XDECREF(value)


cdef inline int store(Body* body, PyObject* owner, Field field, object value) except -1:
    """Replace what is in a slot. A node's owner is for the caller to set beforehand."""
    cdef PyObject** slot
    if likely(body.fields == NULL and field.slot < body.capacity):
        slot = &body.slots[field.slot]
    else:
        slot = make_slot(body, field)
    cdef PyObject* old = slot[0]
    if old != <PyObject*>value:
        Py_INCREF(<PyObject*>value)
        slot[0] = <PyObject*>value
        if old != NULL:
            let_go(owner, old)
    return 0


cdef inline int store_node(Body* body, PyObject* owner, Field field, Node node) except -1:
    if unlikely(body.fields != NULL or field.slot >= body.capacity):
        make_slot(body, field)  # Nothing may fail once the node points at its owner.
    node._owner_ = owner
    return store(body, owner, field, node)


cdef inline void empty_slot(Body* body, PyObject* owner, Field field) noexcept:
    cdef PyObject* old = slot_of(body, field)
    if old != NULL:
        body.slots[field.slot if body.fields == NULL else sparse_index(body, field.number)] = NULL
        let_go(owner, old)


cdef inline bint counts_as_present(Field field, PyObject* value) noexcept:
    """A Deferred counts, though its records may prove to be empty."""
    if value == NULL:
        return False
    if field.is_container:
        return is_deferred(value) or count_of(value) > 0
    return not field.is_message or (<Node>value)._unset_ == NULL


cdef inline Py_ssize_t count_of(PyObject* container) noexcept:
    cdef PyObject* items = <PyObject*>(<ContainerStore>container)._items
    return PyDict_Size(items) if PyDict_CheckExact(items) else Py_SIZE(items)


cdef PyObject* chosen_member(Body* body, tuple members, PyObject* passed_over) noexcept:
    """Return the member of a oneof that is present, or NULL."""
    cdef Py_ssize_t index, count = Py_SIZE(<PyObject*>members)
    cdef PyObject* field
    if body.fields != NULL and body.capacity < count and count > 1:
        for index in range(body.capacity):
            field = body.fields[index]
            if (<Field>field).oneof is members and field != passed_over:
                if counts_as_present(<Field>field, body.slots[index]):
                    return field
        return NULL
    for index in range(count):
        field = PyTuple_GET_ITEM(<PyObject*>members, index)
        if field != passed_over and counts_as_present(<Field>field, slot_of(body, <Field>field)):
            return field
    return NULL


cdef inline void drop_rival(Body* body, PyObject* owner, Field field) noexcept:
    cdef PyObject* rival
    if unlikely(Py_SIZE(<PyObject*>field.oneof)):
        rival = chosen_member(body, field.oneof, <PyObject*>field)
        if rival != NULL:
            empty_slot(body, owner, <Field>rival)


cdef inline int put_scalar(Body* body, PyObject* owner, Field field, object value) except -1:
    drop_rival(body, owner, field)
    if field.has_presence or not is_zero(field.kind, <PyObject*>value):
        return store(body, owner, field, value)
    empty_slot(body, owner, field)
    return 0


cdef inline int put_node(Body* body, PyObject* owner, Field field, Node node) except -1:
    drop_rival(body, owner, field)
    return store_node(body, owner, field, node)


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
    body.slots, body.fields, body.capacity = NULL, NULL, 0
    for slot in range(capacity):
        if slots[slot] != NULL and is_node(slots[slot]):
            disown(owner, slots[slot])
    for slot in range(capacity):
        Py_XDECREF(slots[slot])
    PyMem_Free(slots)


cdef inline bint is_blank(MessageStore message) noexcept:
    cdef int32_t slot
    for slot in range(message._body_.capacity):
        if message._body_.slots[slot] != NULL:
            return False
    return message._span_.buffer == NULL and message._body_.unknown == NULL


cdef inline void release_span(Span* span) noexcept:
    cdef PyObject* buffer = span.buffer
    span.buffer = NULL
    Py_XDECREF(buffer)


cdef inline void claim_nodes(Body* body, PyObject* owner) noexcept:
    cdef int32_t slot
    for slot in range(body.capacity):
        if body.slots[slot] != NULL and is_node(body.slots[slot]):
            (<Node>body.slots[slot])._owner_ = owner
