# Adding to a container. The spans above it are for the caller to drop.

cdef inline char* lengthen(object items, Py_ssize_t count) except NULL:
    """Add room for at least one element to an array, and return its first."""
    if Py_SIZE(<PyObject*>items):
        arrays.resize_smart(<arrays.array>items, Py_SIZE(<PyObject*>items) + count)
    else:
        arrays.resize(<arrays.array>items, count)
    return (<arrays.array>items).data.as_chars


cdef inline int append(ContainerStore container, object value) except -1:
    cdef Field field = container._field
    cdef Py_ssize_t index = Py_SIZE(<PyObject*>container._items)
    if field.empty_array is not None:
        store_number(field.kind, lengthen(container._items, 1), index, <PyObject*>value)
        return 0
    (<list>container._items).append(value)
    if field.is_message:
        adopt(<PyObject*>container, <PyObject*>value)
    return 0


cdef int enter(ContainerStore container, object key, object value) except -1:
    cdef dict entries = <dict>container._items
    if not container._holds_messages:
        entries[key] = value
        return 0
    replaced = entries.setdefault(key, value)
    if replaced is not value:
        entries[key] = value
        disown(<PyObject*>container, <PyObject*>replaced)
    adopt(<PyObject*>container, <PyObject*>value)
    return 0
