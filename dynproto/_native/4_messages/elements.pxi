# A long list of messages stays a list of places in its span, with None for each in `_items`.
#
# An element is made when it is asked for. When later ones are made it is dropped again, unless it
# has changed, anything in it is held, or it is asked for so often that remaking it would show.

cdef enum:
    # A loop's variable still holds one element while the next is made.
    RECENT_ELEMENTS = 2
    MOST_REMAKES = 2
    DEEPEST_DROPPED = 48


# A record, by its offsets in the span. One that was added later has none.
cdef struct Place:
    uint32_t start
    uint32_t end
    uint8_t times_made


cdef struct Unmade:
    Span span  # owns its buffer
    Place* places  # for the first `count` items
    Py_ssize_t count
    Py_ssize_t recent[RECENT_ELEMENTS]  # the indices last made, or -1


cdef inline Unmade* unmade_of(ContainerStore container) noexcept:
    return <Unmade*>container._unmade


cdef int list_places(ContainerStore container, Span* run) except -1:
    """Fill a container that nobody else has seen from a run of its field's records."""
    cdef const uint8_t* p = run.start
    cdef Stack places = Stack(NULL, 0, 0)
    cdef Record record
    try:
        while p < run.start + run.size:
            p = read_record(p, &record)
            (<Place*>push(&places, sizeof(Place)))[0] = Place(
                record.start - run.start, p - run.start, 0
            )
        items = [None] * <Py_ssize_t>(places.size // sizeof(Place))
        container._unmade = PyMem_Calloc(1, sizeof(Unmade))
        if container._unmade == NULL:
            raise MemoryError
    except MemoryError:
        PyMem_Free(places.items)
        raise
    cdef Unmade* unmade = unmade_of(container)
    Py_INCREF(run.buffer)
    unmade.span, unmade.places, unmade.count = run[0], <Place*>places.items, len(items)
    unmade.recent[0] = unmade.recent[1] = -1
    PyObject_GC_UnTrack(<PyObject*>items)
    container._items = items
    return 0


cdef void forget_places(ContainerStore container) noexcept:
    cdef Unmade* unmade = unmade_of(container)
    if unmade != NULL:
        container._unmade = NULL
        release_span(&unmade.span)
        PyMem_Free(unmade.places)
        PyMem_Free(unmade)


cdef inline Span records_at(Unmade* unmade, Py_ssize_t first, Py_ssize_t last) noexcept:
    cdef const uint8_t* base = unmade.span.start
    return part_of(&unmade.span, base + unmade.places[first].start, base + unmade.places[last].end)


cdef inline Span element_span(Unmade* unmade, Py_ssize_t index) noexcept:
    cdef Record record
    read_record(unmade.span.start + unmade.places[index].start, &record)
    return inside(&unmade.span, &record)


cdef inline bint is_unmade(ContainerStore container, Py_ssize_t index) noexcept:
    cdef PyObject* items = <PyObject*>container._items
    return index < Py_SIZE(items) and PyList_GET_ITEM(items, index) == <PyObject*>None


cdef inline object element_at(ContainerStore container, Py_ssize_t index):
    """Return a list's message, or None past its end."""
    if is_unmade(container, index):
        return make_element(container, index, True)
    if index < Py_SIZE(<PyObject*>container._items):
        return <object>PyList_GET_ITEM(<PyObject*>container._items, index)
    return None


cdef object make_element(ContainerStore container, Py_ssize_t index, bint may_drop):
    cdef MessageStore element = new_child(container._field.child)
    if unlikely(not is_unmade(container, index)):  # Making it let another thread in.
        return element_at(container, index)
    cdef Unmade* unmade = unmade_of(container)
    cdef Span span = element_span(unmade, index)
    cdef Py_ssize_t oldest = unmade.recent[0]
    give_span(element, &span)
    element._owner_ = <PyObject*>container
    replace_item(container, index, <PyObject*>element)
    if may_drop and unmade.places[index].times_made < MOST_REMAKES:
        unmade.places[index].times_made += 1
        unmade.recent[0], unmade.recent[1] = unmade.recent[1], index
        if oldest >= 0 and can_remake(container, oldest):
            replace_item(container, oldest, <PyObject*>None)
    return element


cdef inline void replace_item(ContainerStore container, Py_ssize_t index, PyObject* item) noexcept:
    """What it replaces is None or held by nobody, so no Python runs."""
    cdef PyObject* old = PyList_GET_ITEM(<PyObject*>container._items, index)
    Py_INCREF(item)
    PyList_SET_ITEM(<PyObject*>container._items, index, item)
    Py_XDECREF(old)


cdef inline bint can_remake(ContainerStore container, Py_ssize_t index) noexcept:
    """Say whether nobody could tell an element from one that is made afresh."""
    cdef PyObject* element = PyList_GET_ITEM(<PyObject*>container._items, index)
    if element == <PyObject*>None:
        return False
    cdef Span original = element_span(unmade_of(container), index)
    cdef Span* span = &(<MessageStore>element)._span_
    if span.buffer == NULL:
        if original.size or not is_blank(<MessageStore>element):
            return False
    elif not is_same_place(span, &original):
        return False
    return is_unheld(element, 0)


cdef bint is_unheld(PyObject* node, int depth) noexcept:
    """Say whether a node and all below it can be reached only through its owner."""
    cdef Py_ssize_t index = 0
    cdef PyObject* child
    if depth == DEEPEST_DROPPED or not has_one_reference(node) or not is_held_once(node):
        return False
    if is_message(node):
        for index in range((<MessageStore>node)._body_.capacity):
            child = (<MessageStore>node)._body_.slots[index]
            if child != NULL and is_node(child) and not is_unheld(child, depth + 1):
                return False
        return True
    while (child := next_message_in(node, &index)) != NULL:
        if not is_unheld(child, depth + 1):
            return False
    return has_one_reference(<PyObject*>(<ContainerStore>node)._items)


cdef inline object whole_items(ContainerStore container):
    """Return the items with every element made, for good."""
    cdef Py_ssize_t index
    while unlikely(container._unmade != NULL):
        index = 0
        while container._unmade != NULL and index < unmade_of(container).count:
            if is_unmade(container, index):
                make_element(container, index, False)
            index += 1
        # Another reader may have dropped an element meanwhile.
        for index in range(Py_SIZE(<PyObject*>container._items)):
            if is_unmade(container, index):
                break
        else:
            forget_places(container)
    return container._items


cdef int splice_messages(
    ContainerStore container, Py_ssize_t start, Py_ssize_t stop, list added, list removed
) except -1:
    """`removed` takes the old elements, so that none is freed before the list is in order."""
    cdef list items = <list>container._items
    cdef Unmade* unmade = unmade_of(container)
    cdef Py_ssize_t index, count = len(added)
    cdef void* places
    cdef bint moves_places = unmade != NULL and start < unmade.count
    for index in range(start, stop):
        if items[index] is not None:
            removed.append(items[index])
    if moves_places and count > min(stop, unmade.count) - start:
        places = PyMem_Realloc(unmade.places, (unmade.count + count) * sizeof(Place))
        if places == NULL:
            raise MemoryError
        unmade.places = <Place*>places
    items[start:stop] = added
    if moves_places:
        move_places(unmade, start, min(stop, unmade.count), count)
    for index in range(len(removed)):
        disown(<PyObject*>container, PyList_GET_ITEM(<PyObject*>removed, index))
    for index in range(count):
        adopt(<PyObject*>container, PyList_GET_ITEM(<PyObject*>added, index))
    if len(items) == count:
        forget_places(container)
    return 0


cdef void move_places(Unmade* unmade, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t added) noexcept:
    cdef Place* places = unmade.places
    if start + added != stop:
        memmove(places + start + added, places + stop, (unmade.count - stop) * sizeof(Place))
    memset(places + start, 0, added * sizeof(Place))
    unmade.count += start + added - stop
    unmade.recent[0] = unmade.recent[1] = -1


@cython.final
@cython.internal
cdef class Elements:
    """Iterates as a list's own iterators do, where those would not do."""

    cdef ContainerStore container  # None at the end
    cdef Py_ssize_t index, step

    def __iter__(self):
        return self

    def __next__(self):
        cdef ContainerStore container
        cdef Py_ssize_t index
        with cython.critical_section(self):
            container, index = self.container, self.index
            self.index += self.step
            element = None if container is None or index < 0 else item_at(container, index)
            if element is None:
                self.container = None
        if element is None:
            raise StopIteration
        return element

    @cython.critical_section
    def __length_hint__(self):
        cdef ContainerStore container = self.container
        cdef Py_ssize_t index = self.index
        if container is None:
            return 0
        return max(index + 1 if self.step < 0 else container._length_() - index, 0)


cdef inline object item_at(ContainerStore container, Py_ssize_t index):
    """Return None past the end."""
    with lock_tree(container):
        if container._holds_messages:
            return element_at(container, index)
        return container._items[index] if index < Py_SIZE(<PyObject*>container._items) else None
