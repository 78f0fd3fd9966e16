# ContainerStore, which store.py specifies.

@cython.no_gc
cdef class ContainerStore(Node):
    def __init__(self):
        raise TypeError("a container comes from a message's field")

    def __dealloc__(self):
        cdef PyObject* items = <PyObject*>self._items
        cdef PyObject* child = NULL
        cdef Py_ssize_t index = 0
        if self._items is None:
            return
        if self._field.is_message:
            for index in range(Py_SIZE(items)):
                disown(<PyObject*>self, PyList_GET_ITEM(items, index))
        elif self._field.is_map and self._field.value.is_message:
            while PyDict_Next(items, &index, NULL, &child):
                disown(<PyObject*>self, child)

    cdef int _touch_(self) except -1:
        if is_alive(self._owner_):
            touch(<MessageStore>self._owner_)
        return 0

    cdef int _push_(self, object value) except -1:
        note_change_above(<PyObject*>self)
        return append(self, value)

    cdef int _enter_(self, object key, object value) except -1:
        note_change_above(<PyObject*>self)
        return enter(self, key, value)

    cdef object _check_all_(self, object values):
        cdef Field field = self._field
        cdef list given = <list>values if type(values) is list else list(values)
        cdef Py_ssize_t count = len(given), index
        if field.empty_array is None:
            return [checked(field, value) for value in given]
        cdef array.array numbers = new_array(field, count)
        for index in range(count):
            # Indexed with a bounds check, since converting a value can run code that shortens it.
            with cython.boundscheck(True):
                number = given[index]
            if field.kind != TYPE_FLOAT or not PyFloat_CheckExact(<PyObject*>number):
                number = checked(field, number)
            store_number(field.kind, numbers.data.as_voidptr, index, <PyObject*>number)
        return numbers


cdef inline int append(ContainerStore container, object value) except -1:
    cdef Field field = container._field
    cdef Py_ssize_t index = Py_SIZE(<PyObject*>container._items)
    if field.empty_array is not None:
        store_number(field.kind, lengthen(container._items, 1), index, <PyObject*>value)
        return 0
    (<list>container._items).append(value)
    if field.is_message:
        (<Node>value)._owner_ = <PyObject*>container
    return 0


cdef int enter(ContainerStore container, object key, object value) except -1:
    cdef dict entries = <dict>container._items
    if not container._field.value.is_message:
        entries[key] = value
        return 0
    replaced = entries.setdefault(key, value)
    if replaced is not value:
        entries[key] = value
        disown(<PyObject*>container, <PyObject*>replaced)
    (<Node>value)._owner_ = <PyObject*>container
    return 0
