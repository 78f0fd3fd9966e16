# Equality of two messages of one layout. Floats are equal when their bits are.

cdef enum:
    # Deeper pairs wait in a list, since a message built in Python can have any depth.
    DEEPEST_COMPARED_AT_ONCE = 32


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
    cdef int32_t index
    cdef PyObject* ours
    cdef PyObject* theirs
    cdef Rule* rule
    if same_span(&left._span_, &right._span_):
        return True
    if depth == DEEPEST_COMPARED_AT_ONCE:
        waiting.append((left, right))
        return True
    open_message(left)
    open_message(right)
    cdef Table* table = table_of(left._layout_)
    prefetch_values(&left._body_)
    prefetch_values(&right._body_)
    for index in range(table.count):
        rule = &table.rules[index]
        ours, theirs = slot_of(&left._body_, rule.slot), slot_of(&right._body_, rule.slot)
        if ours == theirs:
            continue
        if ours != NULL and theirs != NULL and not is_node(ours) and not is_node(theirs):
            if not same_scalar(ours, theirs):
                return False
        elif not same_field(left, right, <Field>rule.field, waiting, depth + 1):
            return False
    if left._body_.unknown == NULL and right._body_.unknown == NULL:
        return True
    return same_unknown(left._unknown_(), right._unknown_())


cdef bint same_field(
    MessageStore left, MessageStore right, Field field, list waiting, int depth
) except -1:
    cdef PyObject* first = slot_of(&left._body_, field.slot)
    cdef PyObject* second = slot_of(&right._body_, field.slot)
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
    ours, theirs = (<ContainerStore>ours)._items, (<ContainerStore>theirs)._items
    if field.is_map:
        return same_entries(field.value, <dict>ours, <dict>theirs, waiting, depth)
    if field.empty_array is None:
        return same_elements(field, <PyObject*>ours, <PyObject*>theirs, waiting, depth)
    return not memcmp(
        (<array.array>ours).data.as_voidptr,
        (<array.array>theirs).data.as_voidptr,
        Py_SIZE(<PyObject*>ours) * (8 if is_wide(field.kind) else 4),
    )


cdef inline bint same_elements(
    Field field, PyObject* left, PyObject* right, list waiting, int depth
) except -1:
    cdef Py_ssize_t index = 0
    while index < min(Py_SIZE(left), Py_SIZE(right)):
        if field.is_message:
            prefetch_elements(left, index, 1)
            prefetch_elements(right, index, 1)
        if not same_value(
            field,
            <object>PyList_GET_ITEM(left, index),
            <object>PyList_GET_ITEM(right, index),
            waiting,
            depth,
        ):
            return False
        index += 1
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
