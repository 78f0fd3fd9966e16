# Equality of two messages of one layout. Floats are equal when their bits are.

cdef enum:
    # Deeper pairs wait in a list, since a message built in Python can have any depth.
    DEEPEST_COMPARED_AT_ONCE = 16


cdef bint equal(MessageStore left, MessageStore right) except -1:
    cdef list waiting = []
    while same_message(left, right, waiting, 0):
        if not waiting:
            return True
        left, right = waiting.pop()
    return False


cdef inline bint same_span(Span* left, Span* right) noexcept:
    return (
        left.buffer != NULL
        and right.buffer != NULL
        and left.size == right.size
        and left.epoch == right.epoch
        and (left.start == right.start or not memcmp(left.start, right.start, left.size))
    )


cdef bint same_message(MessageStore left, MessageStore right, list waiting, int depth) except -1:
    """The caller holds both messages."""
    if same_span(&left._span_, &right._span_):
        return True
    if depth == DEEPEST_COMPARED_AT_ONCE:
        waiting.append((left, right))
        return True
    open_message(left)
    open_message(right)
    prefetch_values(&left._body_)
    prefetch_values(&right._body_)
    if not same_values(left, right, waiting, depth + 1):
        return False
    if left._body_.unknown == NULL and right._body_.unknown == NULL:
        return True
    ours, theirs = left._unknown_(), right._unknown_()
    with lock_nothing():
        return same_unknown(ours, theirs)


cdef inline bint same_values(
    MessageStore left, MessageStore right, list waiting, int depth
) except -1:
    cdef tuple declared = left._layout_.declared
    cdef Py_ssize_t index, count = len(declared)
    cdef PyObject* field
    cdef PyObject* ours
    cdef PyObject* theirs
    if unlikely(left._body_.fields != NULL or right._body_.fields != NULL):
        return agrees(left, right, True, waiting, depth) and agrees(right, left, False, None, 0)
    for index in range(min(count, WIDEST_DENSE)):
        field = PyTuple_GET_ITEM(<PyObject*>declared, index)
        ours, theirs = slot_of(&left._body_, <Field>field), slot_of(&right._body_, <Field>field)
        if ours == theirs:
            continue
        if is_scalar(ours) and is_scalar(theirs):
            if not same_scalar(ours, theirs):
                return False
        elif not same_field(left, right, <Field>field, waiting, depth):
            return False
    return True


cdef bint agrees(
    MessageStore message, MessageStore other, bint in_values, list waiting, int depth
) except -1:
    """Say whether the other message has each field of this one and, if asked, the same value."""
    cdef Body* body = &message._body_
    cdef int32_t index = 0
    cdef PyObject* theirs
    cdef Field field
    while index < body.capacity:
        if body.slots[index] == NULL:
            index += 1
            continue
        field = <Field>field_at(body, message._layout_, index)
        theirs = slot_of(&other._body_, field)
        if not in_values:
            if theirs == NULL and present_value(message, field) is not None:
                return False
        elif is_scalar(body.slots[index]) and is_scalar(theirs):
            if not same_scalar(body.slots[index], theirs):
                return False
        elif not same_field(message, other, field, waiting, depth):
            return False
        index = index_after(body, field)
    return True


cdef bint same_field(
    MessageStore left, MessageStore right, Field field, list waiting, int depth
) except -1:
    cdef PyObject* first = slot_of(&left._body_, field)
    cdef PyObject* second = slot_of(&right._body_, field)
    if first != NULL and second != NULL and is_deferred(first) and is_deferred(second):
        if same_span(&(<Deferred>first).span, &(<Deferred>second).span):
            return True
    ours, theirs = present_value(left, field), present_value(right, field)
    if ours is None or theirs is None:
        return ours is theirs
    if not field.is_container:
        return same_value(field, ours, theirs, waiting, depth)
    if count_of(<PyObject*>ours) != count_of(<PyObject*>theirs):
        return False
    if field.is_message:
        return same_elements(<ContainerStore>ours, <ContainerStore>theirs, waiting, depth)
    ours, theirs = (<ContainerStore>ours)._items, (<ContainerStore>theirs)._items
    if field.is_map:
        return same_entries(field.value, <dict>ours, <dict>theirs, waiting, depth)
    if field.empty_array is None:
        return same_scalars(<PyObject*>ours, <PyObject*>theirs)
    return not Py_SIZE(<PyObject*>ours) or not memcmp(
        (<arrays.array>ours).data.as_voidptr,
        (<arrays.array>theirs).data.as_voidptr,
        Py_SIZE(<PyObject*>ours) * (8 if is_wide(field.kind) else 4),
    )


cdef inline bint same_scalars(PyObject* left, PyObject* right) noexcept:
    cdef Py_ssize_t index
    for index in range(Py_SIZE(left)):
        if not same_scalar(PyList_GET_ITEM(left, index), PyList_GET_ITEM(right, index)):
            return False
    return True


cdef inline bint same_elements(
    ContainerStore left, ContainerStore right, list waiting, int depth
) except -1:
    cdef Py_ssize_t index
    cdef Span first, second
    for index in range(Py_SIZE(<PyObject*>left._items)):
        if left._unmade == NULL and right._unmade == NULL:
            prefetch_elements(<PyObject*>left._items, index, 1)
            prefetch_elements(<PyObject*>right._items, index, 1)
        elif is_unmade(left, index) and is_unmade(right, index):
            first = records_at(unmade_of(left), index, index)
            second = records_at(unmade_of(right), index, index)
            if same_span(&first, &second):
                continue
        ours, theirs = element_at(left, index), element_at(right, index)
        if ours is None or theirs is None:
            return ours is theirs
        if not same_message(<MessageStore>ours, <MessageStore>theirs, waiting, depth):
            return False
    return True


cdef bint same_entries(Field field, dict left, dict right, list waiting, int depth) except -1:
    for key, ours in left.items():
        theirs = right.get(key)
        if theirs is None or not same_value(field, ours, theirs, waiting, depth):
            return False
    return True


cdef inline bint same_value(
    Field field, object left, object right, list waiting, int depth
) except -1:
    if field.is_message:
        return same_message(<MessageStore>left, <MessageStore>right, waiting, depth)
    return same_scalar(<PyObject*>left, <PyObject*>right)


cdef inline bint same_scalar(PyObject* left, PyObject* right) noexcept:
    cdef Py_ssize_t size
    if Py_TYPE(left) != Py_TYPE(right):
        return False
    if PyUnicode_CheckExact(left):
        size = PyUnicode_GET_LENGTH(left)
        return (
            size == PyUnicode_GET_LENGTH(right)
            and PyUnicode_KIND(left) == PyUnicode_KIND(right)
            and not memcmp(PyUnicode_DATA(left), PyUnicode_DATA(right), size * PyUnicode_KIND(left))
        )
    if PyBytes_CheckExact(left):
        size = Py_SIZE(left)
        return size == Py_SIZE(right) and not memcmp(
            PyBytes_AS_STRING(left), PyBytes_AS_STRING(right), size
        )
    if PyFloat_CheckExact(left):
        return raw_from_number(TYPE_DOUBLE, left) == raw_from_number(TYPE_DOUBLE, right)
    return low_bits_of(left) == low_bits_of(right)
