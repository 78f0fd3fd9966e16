# Making and freeing nodes.

cdef enum:
    DEEPEST_FREED_AT_ONCE = 16

cdef void* message_methods = NULL


cdef int adapt_class(Layout layout, object cls) except -1:
    global message_methods
    cdef TypeObject* message_type = <TypeObject*><PyObject*>cls
    if (
        layout.cls is not None
        or not PyType_Check(cls)
        or not PyType_IsSubtype(message_type, MESSAGE_TYPE)
        or message_type.tp_basicsize != MESSAGE_TYPE.tp_basicsize
        or message_type.tp_dictoffset
        or not message_type.tp_flags & Py_TPFLAGS_HAVE_GC
    ):
        raise TypeError("a layout has one class, a message's with empty __slots__")
    message_type.tp_dealloc = free_message
    message_type.tp_traverse = traverse_root if layout.policy.collects_messages else traverse_none
    sample = instantiate(MessageStore, cls, ())
    if message_methods == NULL:
        message_methods = methods_of(<PyObject*>sample)
    return 0


cdef inline MessageStore new_child(Layout layout):
    """Return a message for the caller to give an owner. Making it can run Python."""
    if unlikely(not layout.has_class):
        with lock_nothing():
            layout.new_message()
        if not layout.has_class:
            raise TypeError("a message needs a class")
    message = allocate_untracked(layout.cls, MESSAGE_TYPE.tp_basicsize, message_methods)
    Py_INCREF(<PyObject*>layout)
    (<PyObject**>&(<MessageStore>message)._span_ - 1)[0] = <PyObject*>layout  # `_layout_` is NULL.
    give_lock(<PyObject*>message)
    return <MessageStore>message


cpdef MessageStore new_message(Layout layout):
    cdef MessageStore message = new_child(layout)
    if (<TypeObject*>Py_TYPE(<PyObject*>message)).tp_traverse != traverse_none:
        PyObject_GC_Track(<PyObject*>message)
    return message


cdef inline ContainerStore new_owned_container(Field field):
    """Return a container for the caller to give an owner. Making it can run Python."""
    cdef Rule* rule = <Rule*>acquire_pointer(&field.rule)
    cdef void* methods = NULL if rule == NULL else acquire_pointer(&rule.container_methods)
    cdef PyObject** attributes
    if unlikely(methods == NULL):
        return first_container(field)
    container = allocate_untracked(field.container_class, CONTAINER_TYPE.tp_basicsize, methods)
    give_lock(<PyObject*>container)
    attributes = <PyObject**>&(<ContainerStore>container)._unmade - 2  # `_field` and `_items`
    attributes[0] = attributes[1] = <PyObject*>None
    Py_INCREF(attributes[0])
    Py_INCREF(attributes[1])
    start_container(<ContainerStore>container, field)
    return <ContainerStore>container


cdef ContainerStore first_container(Field field):
    cls = field.container_class
    cdef ContainerStore container = instantiate(cls, cls, field.alone)
    if container is None or container._field is not field:
        raise TypeError("a container comes from a message's field")
    if Py_TYPE(<PyObject*>container).tp_basicsize == CONTAINER_TYPE.tp_basicsize:
        publish_pointer(&rule_of(field).container_methods, methods_of(<PyObject*>container))
    return container


cdef inline int start_container(ContainerStore container, Field field) except -1:
    container._field = field
    if field.is_map:
        container._items = {}
    else:
        container._items = [] if field.empty_array is None else new_array(field, 0)
        PyObject_GC_UnTrack(<PyObject*>container._items)
    container._holds_messages = field.value.is_message if field.is_map else field.is_message
    return 0


cpdef ContainerStore new_container(Field field):
    if not field.is_container:
        raise TypeError(f"{field.name} is neither repeated nor a map")
    cdef ContainerStore container = new_owned_container(field)
    PyObject_GC_Track(<PyObject*>container)
    return container


cdef inline arrays.array new_array(Field field, Py_ssize_t count):
    return arrays.clone(<arrays.array>field.empty_array, count, False)


cdef void free_message(PyObject* message) noexcept:
    """Those that lie too deep wait for the stack to unwind, linked through `_owner_`."""
    global levels_being_freed, waiting_to_be_freed
    PyObject_GC_UnTrack(message)
    if has_weak_references(message):
        with lock_nothing():
            PyObject_ClearWeakRefs(message)
    if unlikely(levels_being_freed >= DEEPEST_FREED_AT_ONCE):
        with lock_tree(<Node>message):
            (<Node>message)._owner_, waiting_to_be_freed = waiting_to_be_freed, message
        return
    levels_being_freed += 1
    destroy_message(message)
    while unlikely(waiting_to_be_freed != NULL) and levels_being_freed == 1:
        message = waiting_to_be_freed
        waiting_to_be_freed = (<Node>message)._owner_
        destroy_message(message)
    levels_being_freed -= 1


cdef inline void destroy_message(PyObject* message) noexcept:
    """It reads nothing of the layout, which the collector may have emptied."""
    cdef TypeObject* cls = Py_TYPE(message)
    cdef PyObject* layout = <PyObject*>(<MessageStore>message)._layout_
    with lock_tree(<Node>message):
        release_body(&(<MessageStore>message)._body_, message)
        release_span(&(<MessageStore>message)._span_)
    cls.tp_free(message)
    Py_XDECREF(layout)
    Py_XDECREF(<PyObject*>cls)
