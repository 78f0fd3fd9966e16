# ContainerStore, which store.py specifies.

@cython.no_gc_clear
cdef class ContainerStore(Node):
    def __cinit__(self, Field field):
        PyObject_GC_UnTrack(<PyObject*>self)
        give_lock(<PyObject*>self)
        if type(self) is not field.container_class:
            raise TypeError("a container comes from a message's field")
        start_container(self, field)

    def __init__(self, *arguments):
        raise TypeError("a container comes from a message's field")

    def __dealloc__(self):
        with lock_tree(self):
            disown_items(<PyObject*>self)
            forget_places(self)

    cdef Py_ssize_t _length_(self) noexcept:
        with lock_tree(self):
            return count_of(<PyObject*>self)

    cdef object _at_(self, Py_ssize_t index):
        with lock_tree(self):
            if self._unmade == NULL:
                with cython.boundscheck(True), cython.wraparound(True):
                    return self._items[index]
            if index < 0:
                index += Py_SIZE(<PyObject*>self._items)
            element = None if index < 0 else element_at(self, index)
            if element is None:
                raise IndexError("list index out of range")
            return element

    cdef object _iterate_(self, bint backwards):
        # An array's own iterator needs the GIL.
        if not FREE_THREADED and self._unmade == NULL:
            items = self._items
            return reversed(items) if backwards else iter(items)
        cdef Elements elements = Elements.__new__(Elements)
        elements.container, elements.step = self, -1 if backwards else 1
        elements.index = self._length_() - 1 if backwards else 0
        return elements

    cdef object _all_(self):
        with lock_tree(self):
            items = whole_items(self)
            return items[:] if FREE_THREADED and self._field.empty_array is not None else items

    cdef int _touch_(self) except -1:
        cdef MessageStore owner
        with lock_tree(self):
            owner = self._parent_()
            return 0 if owner is None else touch(owner)

    cdef int _splice_(self, Py_ssize_t start, Py_ssize_t stop, object accepted) except -1:
        cdef list removed = None
        cdef Py_ssize_t size
        with lock_to_adopt(self, accepted if self._holds_messages else None):
            if self._holds_messages:
                removed, accepted = [], accepted or []
            self._touch_()
            # From here until the list is in order, no Python runs.
            note_change_above(<PyObject*>self)
            size = Py_SIZE(<PyObject*>self._items)
            start = min(max(start, 0), size)
            stop = min(max(stop, start), size)
            if removed is not None:
                return splice_messages(self, start, stop, accepted, removed)
            if accepted is None:
                del self._items[start:stop]
            elif not size and Py_REFCNT(<PyObject*>self._items) == 1:
                PyObject_GC_UnTrack(<PyObject*>accepted)
                self._items = accepted
            else:
                self._items[start:stop] = accepted
            return 0

    cdef object _remove_(self, object key):
        with lock_tree(self):
            if key not in self._items:
                raise KeyError(key)
            self._touch_()
            note_change_above(<PyObject*>self)
            value = (<dict>self._items).pop(key)
            if self._holds_messages:
                disown(<PyObject*>self, <PyObject*>value)
            return value

    cdef int _push_(self, object value) except -1:
        with lock_to_adopt(self, value):
            if self._holds_messages:
                fold_behind(self)
            note_change_above(<PyObject*>self)
            return append(self, value)

    cdef int _enter_(self, object key, object value) except -1:
        with lock_to_adopt(self, value):
            note_change_above(<PyObject*>self)
            return enter(self, key, value)

    cdef object _check_all_(self, object values):
        cdef Field field = self._field
        cdef list given = steady(values) if type(values) is list else list(values)
        cdef Py_ssize_t count = len(given), index
        if field.empty_array is None:
            return [checked(field, value) for value in given]
        cdef arrays.array numbers = new_array(field, count)
        for index in range(count):
            # Indexed with a bounds check, since converting a value can run code that shortens it.
            with cython.boundscheck(True):
                number = given[index]
            if field.kind != TYPE_FLOAT or not PyFloat_CheckExact(<PyObject*>number):
                number = checked(field, number)
            store_number(field.kind, numbers.data.as_voidptr, index, <PyObject*>number)
        return numbers
