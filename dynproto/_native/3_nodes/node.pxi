# What messages and containers share: knowing their owner.

@cython.no_gc
cdef class Node:
    cdef object _parent_(self):
        """Return the nearest message above, since a container that dies looks alive."""
        cdef PyObject* owner
        with lock_tree(self):
            owner = self._owner_
            if owner != NULL and not is_message(owner):
                owner = (<Node>owner)._owner_
            return own(owner) if owner != NULL and try_incref(owner) else None

    cdef object _check_(self, Field field, object value):
        return checked(field, value)


@cython.final
@cython.internal
@cython.no_gc
cdef class Deferred(Node):
    """Stands in a slot for the adjacent records of one field, until the field is read."""

    cdef Span span

    def __dealloc__(self):
        Py_XDECREF(self.span.buffer)


cdef inline bint is_deferred(PyObject* value) noexcept:
    return Py_TYPE(value) == <TypeObject*><PyObject*>Deferred


cdef inline bint is_node(PyObject* value) noexcept:
    """A stored value is a scalar of a built-in type, a Deferred, or else a message or container."""
    return (Py_TYPE(value).tp_flags & Py_TPFLAGS_HAVE_GC) != 0


cdef inline bint is_scalar(PyObject* value) noexcept:
    return value != NULL and not is_node(value) and not is_deferred(value)


cdef inline bint is_message(PyObject* node) noexcept:
    """Of the two kinds of node, only messages can be referred to weakly."""
    return Py_TYPE(node).tp_weaklistoffset == MESSAGE_TYPE.tp_weaklistoffset


cdef inline bint is_alive(PyObject* owner) noexcept:
    """Freeing a deep chain is put off, so a dead owner may not have let go yet."""
    return owner != NULL and has_references(owner)


cdef inline bint has_weak_references(PyObject* message) noexcept:
    return acquire_pointer(<PyObject**>(<char*>message + MESSAGE_TYPE.tp_weaklistoffset)) != NULL


cdef inline bint is_held_once(PyObject* node) noexcept:
    """Say whether a node can be reached only through its owner."""
    return Py_REFCNT(node) == 1 and not (is_message(node) and has_weak_references(node))


cdef inline void adopt(PyObject* owner, PyObject* node) noexcept:
    """For a node that may have been a root. collection.pxi says which nodes are tracked."""
    (<Node>node)._owner_ = owner
    PyObject_GC_UnTrack(node)


cdef inline void disown(PyObject* owner, PyObject* node) noexcept:
    """Must be called for each node that leaves its owner, before the reference is dropped."""
    if (<Node>node)._owner_ == owner:
        (<Node>node)._owner_ = (<Node>node)._unset_ = NULL
        if unlikely(Py_REFCNT(node) > 1) and not PyObject_GC_IsTracked(node):
            PyObject_GC_Track(node)


cdef TypeObject* MESSAGE_TYPE = <TypeObject*><PyObject*>MessageStore
cdef TypeObject* CONTAINER_TYPE = <TypeObject*><PyObject*>ContainerStore
