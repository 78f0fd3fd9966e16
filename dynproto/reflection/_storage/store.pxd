# The methods are documented in store.py.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t

from dynproto.reflection._storage.layout cimport Field, Layout


# Bytes that the scan accepted. Nothing else is ever read without bounds checks.
cdef struct Span:
    PyObject* buffer  # the bytes object that `start` points into, or NULL for no span
    const uint8_t* start
    uint32_t size
    int32_t epoch  # how many extensions the pool had at the scan
    uint16_t height  # no fewer than the levels below
    uint8_t facts


# The values of an opened message. Every pointer is an owned reference or NULL.
cdef struct Body:
    PyObject** slots
    PyObject* unknown  # a bytearray
    int32_t capacity
    int32_t unknown_epoch  # the epoch in which all of `unknown` was unknown, or -1


@cython.no_gc
cdef class Node:
    # Both are borrowed: an owner resets them when it lets go or dies.
    cdef PyObject* _owner_
    cdef PyObject* _unset_  # the Field that an unset child stands for

    cdef object _parent_(self)
    cdef void _adopt_(self, Node child) noexcept
    cdef void _disown_(self, Node child) noexcept
    cdef object _check_(self, Field field, object value)


@cython.no_gc
cdef class ContainerStore(Node):
    cdef Field _field
    cdef object _items

    cdef int _touch_(self) except -1
    cdef int _push_(self, object value) except -1
    cdef int _enter_(self, object key, object value) except -1
    cdef object _check_all_(self, object values)


@cython.no_gc
cdef class MessageStore(Node):
    cdef Layout _layout_
    # A message is a span, a body, or both: opening keeps the span until something below changes.
    cdef Span _span_
    cdef Body _body_
    cdef bint _is_changed_  # if so, neither it nor any ancestor has a span
    cdef object __weakref__

    cdef bint _is_unset_(self) noexcept
    cdef bint _is_blank_(self) noexcept
    cdef object _peek_(self, Field field)
    cdef object _present_(self, Field field)
    cdef object _get_(self, Field field)
    cdef list _listed_(self)
    cdef list _described_(self)
    cdef int _put_(self, Field field, object value) except -1
    cdef int _keep_unset_(self, Field field, MessageStore child) except -1
    cdef int _set_(self, Field field, object value) except -1
    cdef int _drop_(self, Field field) except -1
    cdef int _clear_(self, bint keep_unset) except -1
    cdef int _touch_(self) except -1
    cdef int _exchange_(self, MessageStore other) except -1
    cdef bytes _unknown_(self)
    cdef int _add_unknown_(self, bytes records) except -1
    cdef int _drop_unknown_(self) except -1
    cdef int _merge_bytes_(self, bytes data, int depth_limit, bint replace) except -1
    cdef bytes _encode_(self, bint deterministic, int depth_limit, bint complete)
    cdef object _encoded_size_(self, int depth_limit)
    cdef bint _equals_(self, MessageStore other) except -1
    cdef MessageStore _quick_copy_(self)
    cdef bint _quick_absorb_(self, MessageStore other) except -1
    cdef bint _quick_fill_(self, Field field, object value) except -1
    cdef bint _is_known_complete_(self) noexcept


cpdef MessageStore new_message(Layout layout)
cpdef ContainerStore new_container(Field field)
