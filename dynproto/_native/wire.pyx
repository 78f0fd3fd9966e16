"""Bytes with no schema: records, framings, numbers as text, and the room on the stack."""

cimport cython
from libc.math cimport INFINITY, copysign, ldexp, rint, signbit

from dynproto._support.floats import shortest_float32 as search_by_text
from dynproto._support.limits import MAX_MESSAGE_SIZE

include "1_wire/doubles.pxi"
include "1_wire/floats.pxi"
include "1_wire/checked_reader.pxi"
include "1_wire/framings.pxi"
include "records/_framings/exact_reader.py"
include "raw/_inference/scanning.py"


cdef const uint8_t* find_end_tag(const uint8_t* group_content) noexcept nogil:
    cdef Record token
    cdef Py_ssize_t depth = 1
    token.start = token.end = group_content
    while depth:
        read_token(token.end, &token)
        depth += (token.tag & 7 == START_GROUP) - (token.tag & 7 == END_GROUP)
    return token.start


cdef uint32_t read_item(const uint8_t* item, Record* payload) noexcept nogil:
    """Return a MessageSet item's number, or 0 if it lacks a part. The first of each part wins."""
    cdef Record part
    cdef uint32_t number = 0
    cdef bint has_number = False, has_payload = False
    read_token(item, &part)
    while part.tag != ITEM_END:
        read_record(part.end, &part)
        if part.tag == ITEM_NUMBER and not has_number:
            number, has_number = <uint32_t>part.raw, True
        elif part.tag == ITEM_PAYLOAD and not has_payload:
            payload[0], has_payload = part, True
    return number if has_payload else 0


cdef bint is_utf8(const uint8_t* p, const uint8_t* end) noexcept nogil:
    cdef int size = 1
    while p < end and size:
        size = 8 if end - p >= 8 and not load64(p) & HIGH_BITS else character_size(p, end)
        p += size
    return size != 0


cdef extern from "1_wire/stack.h" nogil:
    uintptr_t stack_end, stack_size
    void measure_stack(uintptr_t position)
    # From 3.14, Python refuses to run in the last part of a stack.
    uintptr_t KEPT_BY_CPYTHON "(PY_VERSION_HEX >= 0x030E0000 ? 32 * 1024 : 0)"


cdef enum:
    # Raising an error runs Python, and may import a module.
    LARGEST_RESERVE = 128 * 1024


cdef Reserve stack_reserve() noexcept nogil:
    if stack_size == 0:
        measure_stack(stack_position())
    return Reserve(stack_end, min((stack_size + KEPT_BY_CPYTHON) // 2, <uintptr_t>LARGEST_RESERVE))


cpdef bint is_stack_low() noexcept nogil:
    return is_within(stack_reserve())
