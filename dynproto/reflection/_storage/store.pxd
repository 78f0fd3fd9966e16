# The methods are documented in store.py.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t

from dynproto.reflection._storage.layout cimport Field, Layout


# What is known of a span and all below it. A fact that is missing may still be true.
cdef enum:
    CANONICAL = 1  # the encoder would write these very bytes
    INITIALIZED = 2  # no required field is missing
    SORTED = 4  # no map has two entries, so `deterministic` changes nothing
    ALL_FACTS = 7
    MARKED = 8  # its buffer is a Flawed, which says where it is not canonical


# Bytes that the scan accepted. Nothing else is ever read without bounds checks.
cdef struct Span:
    PyObject* buffer  # keeps alive the bytes object that `start` points into; NULL for no span
    const uint8_t* start
    uint32_t size
    int32_t epoch  # how many extensions the pool had at the scan
    uint16_t height  # no fewer than the levels below
    uint8_t facts


# The values of an opened message. slots.pxi says how they are laid out.
cdef struct Body:
    PyObject** slots  # each owned, or NULL
    PyObject** fields  # NULL unless it is sparse
    PyObject* unknown  # a bytearray
    int32_t capacity
    int32_t unknown_epoch  # the epoch in which all of `unknown` was unknown, or -1


@cython.no_gc
cdef class Node:
    # Both are borrowed: an owner resets them when it lets go or dies.
    cdef PyObject* _owner_
    cdef PyObject* _unset_  # the Field that an unset child stands for

    cdef object _parent_(self)
    cdef object _check_(self, Field field, object value)


@cython.no_gc_clear
cdef class ContainerStore(Node):
    cdef Field _field
    cdef object _items
    cdef void* _unmade  # where the elements are that `_items` has None for, or NULL
    cdef bint _holds_messages

    cdef Py_ssize_t _length_(self) noexcept
    cdef object _at_(self, Py_ssize_t index)
    cdef object _iterate_(self, bint backwards)
    cdef object _all_(self)
    cdef int _touch_(self) except -1
    cdef int _splice_(self, Py_ssize_t start, Py_ssize_t stop, object accepted) except -1
    cdef object _remove_(self, object key)
    cdef int _push_(self, object value) except -1
    cdef int _enter_(self, object key, object value) except -1
    cdef object _check_all_(self, object values)


@cython.no_gc
cdef class MessageStore(Node):
    cdef Layout _layout_  # `new_child` finds it just before `_span_`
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
    cdef Field _chosen_(self, tuple members)
    cdef list _stored_(self)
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
cpdef MessageStore parse_part(
    Layout layout, bytes data, Py_ssize_t start, Py_ssize_t end, int depth_limit
)

# For compiled readers of spans; spans.pxi documents them.
cdef object snapshot(MessageStore message, Span* span)
cdef bint accept_span(Layout layout, Span* span, int depth_limit) except -1
cdef MessageStore message_over(Layout layout, Span span)
