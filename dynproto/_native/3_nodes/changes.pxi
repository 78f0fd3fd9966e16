# What a change does to a message and its ancestors: they lose their spans, and become present.

cdef inline int note_change(MessageStore message) except -1:
    """Call before changing a body."""
    if unlikely(not message._is_changed_):
        open_message(message)
        message._is_changed_ = True
        release_span(&message._span_)
        note_change_above(<PyObject*>message)
    return 0


cdef inline void note_change_above(PyObject* node) noexcept:
    """A node is reached only through opened messages, so their bodies hold all of their content."""
    node = (<Node>node)._owner_
    while is_alive(node):
        if is_message(node):
            if (<MessageStore>node)._is_changed_:
                return
            (<MessageStore>node)._is_changed_ = True
            release_span(&(<MessageStore>node)._span_)
        node = (<Node>node)._owner_


cdef inline int touch(MessageStore message) except -1:
    note_change(message)
    return make_present(message) if unlikely(message._unset_ != NULL) else 0


cdef int make_present(MessageStore message) except -1:
    cdef Field field
    cdef MessageStore parent
    note_change_above(<PyObject*>message)
    while message is not None and message._unset_ != NULL:
        field, parent = <Field>message._unset_, message._parent_()
        message._unset_ = NULL
        if parent is not None:
            drop_rival(&parent._body_, <PyObject*>parent, field)
        message = parent
    return 0
