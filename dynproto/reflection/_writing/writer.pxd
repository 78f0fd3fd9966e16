# writer.py documents the methods. The inline functions are for code that has C values.

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from dynproto.reflection._writing.target cimport Target


cdef enum:
    WIRE_VARINT = 0
    WIRE_GROUP = 3
    WIRE_FIXED32 = 5
    # Enough for a tag and a varint, or for the start of a MessageSet item.
    RECORD_ROOM = 16


cdef struct Opened:
    size_t start
    size_t content  # unless it is a group, one byte before this is left for the length
    size_t owed  # this and `length_count` are the writer's as of the opening
    size_t length_count
    uint32_t tag
    bint is_packed
    bint is_item


# A length that is put in when the bytes are copied out, so that long content moves only once.
cdef struct LateLength:
    size_t position
    size_t length


@cython.final
cdef class Writer:
    cdef uint8_t* start
    cdef uint8_t* at
    cdef uint8_t* end
    cdef Opened* opened
    cdef Py_ssize_t depth, opened_capacity
    cdef bint wrote_zero
    cdef LateLength* lengths
    cdef size_t length_count, length_capacity
    cdef size_t owed  # how many bytes `lengths` will add

    cdef int value(self, Target target, object value) except -1
    cdef int records(self, bytes data) except -1
    cdef int open(self, Target target) except -1
    cdef int close_to(self, Py_ssize_t depth) except -1
    cdef bytes content(self)
    cdef int discard(self) except -1
    cdef int grow(self, size_t size) except -1
    cdef int put_length(self, size_t position, size_t length) except -1


cdef inline uint8_t* room_for(Writer out, size_t size) except NULL:
    """Return where up to `size` bytes may go. The caller then sets `out.at` past those it wrote."""
    if <size_t>(out.end - out.at) <= size:
        out.grow(size)
    return out.at


cdef inline uint8_t* append_varint(uint8_t* at, uint64_t number) noexcept nogil:
    while number >= 0x80:
        at[0] = <uint8_t>(number | 0x80)
        number >>= 7
        at += 1
    at[0] = <uint8_t>number
    return at + 1


cdef inline uint8_t* append_varint_in_room(uint8_t* at, uint64_t number) noexcept nogil:
    """It may write over eight bytes, and so needs no branch on a length that is hard to foresee."""
    if number < 0x80 or number >> 56:
        return append_varint(at, number)
    cdef uint64_t word = number & 0xFFFFFFFULL | (number & 0xFFFFFFF0000000ULL) << 4
    word = word & 0x00003FFF00003FFFULL | (word & 0x0FFFC0000FFFC000ULL) << 2
    word = word & 0x007F007F007F007FULL | (word & 0x3F803F803F803F80ULL) << 1
    cdef uint64_t more = (word + 0x7F7F7F7F7F7F7F7FULL & 0x8080808080808080ULL) >> 8
    more |= more >> 8
    more |= more >> 16
    more |= more >> 32
    word |= more
    memcpy(at, &word, 8)
    return at + 1 + ((more >> 7) * 0x0101010101010101ULL >> 56)


cdef inline uint8_t* append_bits(uint8_t* at, Target target, uint64_t bits) noexcept:
    """Write a bool, an integer that is extended to 64 bits, or a float's bits, in RECORD_ROOM."""
    cdef int wire_type = target.wire_type
    if not bits and target.omits_zero:
        return at
    if target.is_zigzag:
        bits = bits << 1 ^ <uint64_t>(<int64_t>bits >> 63)
    if not target.is_packed:
        at = append_varint(at, target.tag)
    if wire_type == WIRE_VARINT:
        return append_varint_in_room(at, bits)
    memcpy(at, &bits, 8)
    return at + (4 if wire_type == WIRE_FIXED32 else 8)


cdef inline int write_bits(Writer out, Target target, uint64_t bits) except -1:
    out.wrote_zero = not bits
    out.at = append_bits(room_for(out, RECORD_ROOM), target, bits)
    return 0


cdef inline int write_real(Writer out, Target target, double number) except -1:
    """For a float field, the number must be within a float's range, infinite or NaN."""
    cdef uint64_t bits = 0
    cdef float narrow
    if target.is_float:
        narrow = <float>number
        memcpy(&bits, &narrow, 4)
    else:
        memcpy(&bits, &number, 8)
    return write_bits(out, target, bits)


cdef inline int write_string(Writer out, Target target, const void* start, size_t size) except -1:
    out.wrote_zero = not size
    if not size and target.omits_zero:
        return 0
    cdef uint8_t* at = room_for(out, size + RECORD_ROOM)
    at = append_varint(append_varint(at, target.tag), size)
    memcpy(at, start, size)
    out.at = at + size
    return 0


cdef inline bint write_integer(
    Writer out, Target target, uint64_t magnitude, bint is_negative
) except -1:
    """Write an integer or an enum's number, or return False if the field cannot hold it."""
    cdef uint64_t bits = -magnitude if is_negative else magnitude
    if magnitude > (-<uint64_t>target.lowest if is_negative else target.highest):
        return False
    if target.is_enum and target.field.closed_numbers is not None:
        if <int64_t>bits not in target.field.closed_numbers:
            return False
    write_bits(out, target, bits)
    return True
