# source.py documents these.

cimport cython
from libc.stdint cimport uint8_t, uint64_t

from dynproto.json_format._parsing.tables cimport Member, Table
from dynproto.reflection._writing.writer cimport Writer


cdef class Place:
    cdef object holder, key
    cdef Py_ssize_t count
    # For a dict: CPython's cursor, and how many items there were.
    cdef Py_ssize_t position, size
    # For text: the closing bracket, and the keys so far. A bit stands for the member in that slot.
    cdef uint8_t closer
    cdef uint64_t seen
    cdef set seen_others
    # For a map in text: the hashes of its keys, in a table of a power of two slots. 0 is free.
    cdef uint64_t* hashes
    cdef size_t hash_capacity


@cython.final
cdef class Source:
    cdef object value
    cdef bint is_in_text  # whether the current value is at `at`, rather than in `value`
    cdef object text  # the immutable object that `at` points into
    cdef const uint8_t* at
    cdef const uint8_t* end
    cdef int room  # how deep `take` may nest

    cdef void start_value(self, object value) noexcept
    cdef bint start_text(self, str text, int limit) except -1
    cdef int finish(self) except -1
    cdef object take(self)
    cdef bint takes_null(self) noexcept
    cdef int kind(self) except -1
    cdef bint write_usual(self, Member member, Writer out) except -1
    cdef bint write_given(self, object value, Member member, Writer out) except -1
    cdef bint write_usual_time(self, Table table, Writer out) except -1
    cdef bint skip_usual(self, int room) except -1
    cdef int open_object(self, Place place) except -1
    cdef int open_array(self, Place place) except -1
    cdef bint advance(self, Place place) except -1
    cdef Member member(self, Place place, Table table)
    cdef object key(self, Place place)
    cdef bint write_usual_key(self, Place place, Member member, Writer out) except -1
    cdef bint vouches_for_key(self, Place place, Writer out) except -1


cpdef object load(str text, int limit)
