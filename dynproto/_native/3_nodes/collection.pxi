# What the cycle collector sees of nodes.
#
# Content is a tree, so a cycle can leave a node only for its class or its layout. The collector
# therefore tracks roots, and a root answers for all that can be reached through it alone. That
# keeps the nodes of a large tree out of the young generations.
#
# A node that something else holds too, or that lies too deep, is a stray: it counts as held from
# outside. Nothing can be tracked in the middle of a collection, so strays are noted and tracked at
# its end. From then on they answer for themselves, and a later collection can free them.

cdef enum:
    # The limit must be the same in every pass.
    DEEPEST_TRAVERSED = 48

cdef bint is_noting_strays = False
cdef PyObject** strays = NULL  # each owned
cdef Py_ssize_t stray_count = 0, stray_capacity = 0


cdef inline PyObject* next_message_in(PyObject* container, Py_ssize_t* position) noexcept:
    """Step through the messages that a container holds as objects. NULL is the end."""
    cdef PyObject* items = <PyObject*>(<ContainerStore>container)._items
    cdef PyObject* message = NULL
    if not (<ContainerStore>container)._holds_messages:
        return NULL
    if not PyList_CheckExact(items):
        return message if PyDict_Next(items, position, NULL, &message) else NULL
    while position[0] < Py_SIZE(items):
        message = PyList_GET_ITEM(items, position[0])
        position[0] += 1
        if message != <PyObject*>None:
            return message
    return NULL


cdef int traverse_root(PyObject* node, Visit visit, void* argument) noexcept:
    return traverse(node, visit, argument, 0)


cdef int traverse_none(PyObject* node, Visit visit, void* argument) noexcept:
    """What such a message refers to counts as held from outside."""
    return 0


cdef inline int traverse_child(PyObject* node, Visit visit, void* argument, int depth) noexcept:
    if PyObject_GC_IsTracked(node):
        return visit(node, argument)
    if depth == DEEPEST_TRAVERSED or not is_held_once(node):
        note_stray(node)
        return 0
    return traverse(node, visit, argument, depth + 1)


cdef int traverse(PyObject* node, Visit visit, void* argument, int depth) noexcept:
    cdef Py_ssize_t index = 0
    cdef PyObject* child
    if not is_message(node):
        return traverse_container(node, visit, argument, depth)
    cdef Body* body = &(<MessageStore>node)._body_
    cdef int result = visit(<PyObject*>Py_TYPE(node), argument)
    result = result or visit(<PyObject*>(<MessageStore>node)._layout_, argument)
    while not result and index < body.capacity:
        child = body.slots[index]
        if child != NULL and is_node(child):
            result = traverse_child(child, visit, argument, depth)
        index += 1
    return result


cdef int traverse_container(PyObject* node, Visit visit, void* argument, int depth) noexcept:
    """The items are never visited: the collector would empty them, and nobody disown them."""
    cdef Py_ssize_t index = 0
    cdef PyObject* child
    cdef PyObject* items = <PyObject*>(<ContainerStore>node)._items
    cdef int result = visit(<PyObject*>(<ContainerStore>node)._field, argument)
    if Py_REFCNT(items) != 1:
        return result
    # A dict tracks itself as it is filled. It then visits its values, which must not count twice.
    cdef bint are_items_tracked = PyObject_GC_IsTracked(items)
    while not result and (child := next_message_in(node, &index)) != NULL:
        if are_items_tracked and PyObject_GC_IsTracked(child):
            note_stray(child)
        else:
            result = traverse_child(child, visit, argument, depth)
    return result


cdef void note_stray(PyObject* node) noexcept:
    """Without the memory to note it, it waits for another collection."""
    global strays, stray_count, stray_capacity
    cdef void* grown
    if not is_noting_strays:
        return
    if stray_count == stray_capacity:
        grown = PyMem_Realloc(strays, (2 * stray_capacity + 16) * sizeof(PyObject*))
        if grown == NULL:
            return
        strays, stray_capacity = <PyObject**>grown, 2 * stray_capacity + 16
    Py_INCREF(node)
    strays[stray_count] = node
    stray_count += 1


cdef int visit_nothing(PyObject* _value, void* _argument) noexcept:
    return 0


cdef void track_strays() noexcept:
    """Track those that were noted, and those below them."""
    global strays, stray_count, stray_capacity
    cdef PyObject* node
    cdef PyObject* owner
    while stray_count:
        stray_count -= 1
        node = strays[stray_count]
        with lock_tree(<Node>node):
            owner = (<Node>node)._owner_
            if is_alive(owner) and not is_message(owner):
                with cython.critical_section((<ContainerStore>owner)._items):
                    PyObject_GC_UnTrack(<PyObject*>(<ContainerStore>owner)._items)
            if not PyObject_GC_IsTracked(node):
                PyObject_GC_Track(node)
                traverse(node, visit_nothing, NULL, 0)
        Py_XDECREF(node)
    PyMem_Free(strays)
    strays, stray_capacity = NULL, 0


def _follow_collection(phase, details):
    """The youngest generation is passed over, since most of what is held then is soon let go."""
    global is_noting_strays
    if phase == "start":
        is_noting_strays = details["generation"] != 0
    else:
        track_strays()
        is_noting_strays = False


cdef void disown_items(PyObject* container) noexcept:
    """For a container that dies. Items that an iterator or a view keeps become ordinary objects."""
    cdef PyObject* child
    cdef Py_ssize_t position = 0
    cdef PyObject* items = <PyObject*>(<ContainerStore>container)._items
    cdef bint are_kept = (<ContainerStore>container)._holds_messages and Py_REFCNT(items) > 1
    while (child := next_message_in(container, &position)) != NULL:
        disown(container, child)
        if unlikely(are_kept) and not PyObject_GC_IsTracked(child):
            PyObject_GC_Track(child)
    if unlikely(are_kept) and not PyObject_GC_IsTracked(items):
        PyObject_GC_Track(items)


gc.callbacks.append(_follow_collection)
