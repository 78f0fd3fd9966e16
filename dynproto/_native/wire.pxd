cimport cython

include "1_wire/python_api.pxi"
include "1_wire/records.pxi"
include "1_wire/utf8.pxi"
include "1_wire/digits.pxi"
include "1_wire/growing.pxi"


# The end of this thread's stack, which recursion leaves free for reporting an error.
cdef struct Reserve:
    uintptr_t start
    uintptr_t size


cdef Reserve stack_reserve() noexcept nogil
cpdef bint is_stack_low() noexcept nogil


# For a hot loop, which asks for the reserve once. On a coroutine's own stack it is never true.
cdef inline bint is_within(Reserve reserve) noexcept nogil:
    return stack_position() - reserve.start < reserve.size


cdef enum:
    LONGEST_REAL = 32  # the room that `put_real` needs

cdef int prepare_floats() except -1
cdef char* put_real(char* out, double value, bint is_float) except NULL nogil
cdef double shortest_float32(double value) except? -1 nogil
cdef double decimal_value(uint64_t digits, Py_ssize_t power) noexcept


@cython.final
cdef class CheckedReader:
    cdef readonly bytes data
    cdef public Py_ssize_t position, end
    cdef Py_ssize_t payload, payload_end
    cdef uint64_t value, tag
    cdef readonly bint is_padded

    cdef bint token(self) except -1
    cdef inline const uint8_t* varint(self, const uint8_t* p, const uint8_t* end, int most) noexcept
    cpdef bint record(self, Py_ssize_t depth_left) except -1
    cdef bint rest_of_group(self, Py_ssize_t depth_left) except -1
    cdef bint has_content(self) noexcept


# records/_framings/exact_reader.py
cdef unsigned long long _LARGEST, _LARGEST_READ
cdef int _LONGEST_PREFIX


@cython.final
cdef class ExactReader:
    cdef object parse, stream, read
    cdef bint may_step_back, is_over
    cdef int prefix_size
    cdef long long offset, start, count

    @cython.locals(size=cython.ulonglong, byte=cython.ulonglong, index=int, at=int, piece=bytes)
    cdef object next_record(self)
    cdef object read_rest(self, start, size)
    cdef object read_some(self, size)
    cdef object fault(self, reason)


cdef bytes _as_bytes(data)


# raw/_inference/scanning.py
cdef Py_ssize_t _FIRST_NUMBERS, _MOST_NUMBERS, _STRIDE


@cython.final
cdef class TagColumn:
    cdef readonly Py_ssize_t count, instances, most, zeros
    cdef readonly uint64_t largest
    cdef readonly set numbers
    cdef readonly object starts, ends, owners
    cdef Py_ssize_t _owner, _run

    cdef int _meet(self, Py_ssize_t owner) except -1
    cdef int _add_number(self, uint64_t number) except -1


@cython.locals(
    reader=CheckedReader,
    column=TagColumn,
    columns=dict,
    owner=Py_ssize_t,
    inexact=Py_ssize_t,
    previous=uint64_t,
    tag=uint64_t,
    is_exact=bint,
)
cpdef object scan_level(
    bytes data, object starts, object ends, Py_ssize_t depth_left, Py_ssize_t most_tags
)


@cython.locals(
    seen=set, previous=Py_ssize_t, owner=Py_ssize_t, reader=CheckedReader, start=Py_ssize_t
)
cpdef bint has_distinct_keys(bytes data, object starts, object ends, object owners) except -1
