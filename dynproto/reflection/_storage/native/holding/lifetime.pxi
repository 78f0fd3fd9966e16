# Making and freeing nodes.
#
# Content is a tree, so the collector has nothing to find in it. A message class is therefore taken
# out of its care, which makes an instance much cheaper. A user's subclass is collected as usual.

cdef enum:
    DEEPEST_FREED_AT_ONCE = 50

cdef int levels_being_freed = 0
# Messages that wait for the stack to unwind, linked through `_owner_`.
cdef PyObject* waiting_to_be_freed = NULL


def finish_class(cls):
    cdef TypeObject* message_type = <TypeObject*><PyObject*>cls
    message_type.tp_flags &= ~Py_TPFLAGS_HAVE_GC
    message_type.tp_free = PyObject_Free
    message_type.tp_dealloc = free_message


cpdef MessageStore new_message(Layout layout):
    if unlikely(layout.cls is None):
        return layout.new_message()
    return <MessageStore>instantiate(layout.cls, ())


cpdef ContainerStore new_container(Field field):
    cdef ContainerStore container = <ContainerStore>instantiate(field.container_class, ())
    container._field = field
    if field.is_map:
        container._items = {}
    else:
        container._items = [] if field.empty_array is None else new_array(field, 0)
        PyObject_GC_UnTrack(<PyObject*>container._items)
    return container


cdef inline array.array new_array(Field field, Py_ssize_t count):
    return array.clone(<array.array>field.empty_array, count, False)


cdef void free_message(PyObject* message) noexcept:
    global levels_being_freed, waiting_to_be_freed
    if Py_TYPE(message).tp_flags & Py_TPFLAGS_HAVE_GC:
        PyObject_GC_UnTrack(message)
    if (<PyObject**>(<char*>message + Py_TYPE(message).tp_weaklistoffset))[0] != NULL:
        PyObject_ClearWeakRefs(message)
    if unlikely(levels_being_freed >= DEEPEST_FREED_AT_ONCE):
        (<Node>message)._owner_, waiting_to_be_freed = waiting_to_be_freed, message
        return
    levels_being_freed += 1
    destroy_message(message)
    while unlikely(waiting_to_be_freed != NULL) and levels_being_freed == 1:
        message = waiting_to_be_freed
        waiting_to_be_freed, (<Node>message)._owner_ = (<Node>message)._owner_, NULL
        destroy_message(message)
    levels_being_freed -= 1


cdef inline void destroy_message(PyObject* message) noexcept:
    cdef TypeObject* cls = Py_TYPE(message)
    cdef PyObject* layout = <PyObject*>(<MessageStore>message)._layout_
    release_body(&(<MessageStore>message)._body_, message)
    release_span(&(<MessageStore>message)._span_)
    cls.tp_free(message)
    Py_XDECREF(layout)
    Py_XDECREF(<PyObject*>cls)
