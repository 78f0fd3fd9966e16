cimport cython

from dynproto._native.wire cimport *


cdef class Layout
cdef class Field

include "2_scan/table_types.pxi"


# reflection/_core/layout.py
cdef int _STRING, _BYTES, _BOOL, _ENUM, _FLOAT, _DOUBLE
cdef bint _HAS_GIL

cpdef reading_key(str form)


@cython.final
cdef class Field:
    cdef readonly int number, kind, wire_type, slot, epoch
    cdef readonly bint is_extension, is_container, is_map, is_list, is_message
    cdef readonly bint is_packed, is_required, checks_utf8, has_presence
    cdef readonly bint is_string, is_bytes, is_bool, is_enum, is_float, is_real, is_integer
    cdef readonly object descriptor, default, empty_array, container_class
    cdef object ascending_numbers
    cdef readonly str name
    cdef readonly tuple oneof, alone
    cdef readonly frozenset closed_numbers
    cdef readonly Layout layout, child
    cdef readonly Field key, value
    cdef Rule* rule  # the native engine's, once its layout has a table

    cdef _link(self, message_type)


@cython.final
cdef class Layout:
    cdef readonly object descriptor, policy, write_depth, upb_order, cls
    cdef readonly bint is_entry, is_extendable, is_message_set
    cdef readonly list pool_extensions
    cdef readonly AtomicInt epoch, has_class
    cdef readonly tuple declared, required
    cdef readonly dict by_name, by_number, by_bracketed_name, oneofs, format_tables
    cdef public object convert_python
    cdef object table
    cdef Table* published_table
    cdef list extensions
    cdef tuple _fields

    cpdef update(self)

    cpdef new_message(self)

    @cython.locals(field=Field)
    cdef _catch_up(self)

    @cython.locals(field=Field)
    cdef _declare(self)


# What is known of a span and all below it. A fact that is missing may still be true.
cdef enum:
    CANONICAL = 1  # the encoder would write these very bytes
    DISTINCT = 2  # no record replaces or merges with another, and each of a map is canonical
    AS_ENCODED = 3
    INITIALIZED = 4  # no required field is missing
    SORTED = 8  # it has no extension and no map of two entries, so `deterministic` changes nothing
    KNOWN = 16  # it has no unknown field
    ALL_FACTS = 31
    MARKED = 32  # its buffer is a Flawed, which says where it is not canonical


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
    cdef AtomicInt _lock_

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
    cdef uint8_t _glances_  # how many values were read from the span, without opening it
    cdef uint8_t _is_changed_  # if so, neither it nor any ancestor has a span
    cdef AtomicInt _lock_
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

include "2_scan/scan_types.pxi"
include "6_cursor/cursor.pxi"
include "7_writer/appending.pxi"


cdef struct Name:
    const uint8_t* start
    size_t size
    PyObject* value  # NULL if the place is free


# A hash table, less than half full. Those that it replaces are kept, for threads that read them.
cdef struct Names:
    size_t mask
    Name places[1]


@cython.final
cdef class NameIndex:
    cdef readonly dict by_name
    cdef list kept
    cdef Names* names

    cpdef add(self, str name, object value)
    cdef int rehash(self, size_t capacity) except -1


cdef inline PyObject* look_up(
    Names* names, const uint8_t* start, size_t size, Name** place
) noexcept:
    """Return the value of a name in UTF-8, or NULL, and set the place that it has or would get."""
    cdef size_t index = hash_of(start, size, 0)
    cdef PyObject* value
    while True:
        place[0] = names.places + (index & names.mask)
        value = <PyObject*>acquire_pointer(&place[0].value)
        if value == NULL or place[0].size == size and is_same_text(place[0].start, start, size):
            return value
        index += 1

include "4_messages/shared.pxi"
