"""The native twin of writer.py. Every write goes to memory that `room_for` has just returned."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsUnsignedLongLongMask
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport INT32_MAX
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memmove

from dynproto.reflection._writing.faults import too_large


cdef enum:
    FIRST_SIZE = 256
    FIRST_COUNT = 8
    # Content up to this size is moved to make room for a second byte of length.
    MOST_MOVED = 1024

    ITEM_START = 1 << 3 | 3
    ITEM_NUMBER = 2 << 3 | 0
    ITEM_PAYLOAD = 3 << 3 | 2


cdef void* resized(void* memory, size_t size) except NULL:
    memory = PyMem_Realloc(memory, size)
    if memory == NULL:
        raise MemoryError
    return memory


cdef int by_position(const void* left, const void* right) noexcept nogil:
    return -1 if (<LateLength*>left).position < (<LateLength*>right).position else 1


@cython.final
cdef class Writer:
    def __cinit__(self):
        self.start = self.at = <uint8_t*>resized(NULL, FIRST_SIZE)
        self.end = self.start + FIRST_SIZE

    def __dealloc__(self):
        PyMem_Free(self.start)
        PyMem_Free(self.opened)
        PyMem_Free(self.lengths)

    cdef int value(self, Target target, object value) except -1:
        cdef bytes data
        if target.is_string or target.is_bytes:
            data = (<str>value).encode() if type(value) is str else value
            return write_string(self, target, <const char*>data, len(data))
        if target.is_real:
            return write_real(self, target, value)
        return write_bits(self, target, PyLong_AsUnsignedLongLongMask(value))

    cdef int records(self, bytes data) except -1:
        cdef size_t size = len(data)
        memcpy(room_for(self, size), <const char*>data, size)
        self.at += size
        return 0

    cdef int open(self, Target target) except -1:
        cdef Py_ssize_t capacity = 2 * self.depth + FIRST_COUNT
        if self.depth == self.opened_capacity:
            self.opened = <Opened*>resized(self.opened, capacity * sizeof(Opened))
            self.opened_capacity = capacity
        cdef uint8_t* at = room_for(self, RECORD_ROOM)
        cdef Opened* record = &self.opened[self.depth]
        record.start, record.tag = at - self.start, target.tag
        if target.is_item:
            at[0], at[1] = ITEM_START, ITEM_NUMBER
            at = append_varint(at + 2, target.field.number)
            record.tag = ITEM_PAYLOAD
        self.at = append_varint(at, record.tag) + (record.tag & 7 != WIRE_GROUP)
        record.content = self.at - self.start
        record.owed, record.length_count = self.owed, self.length_count
        record.is_packed, record.is_item = target.is_packed, target.is_item
        self.depth += 1
        self.wrote_zero = False
        return 0

    cdef int close_to(self, Py_ssize_t depth) except -1:
        cdef Opened* record
        cdef size_t length
        while self.depth > depth:
            self.depth -= 1
            record = &self.opened[self.depth]
            length = (self.at - self.start) - record.content + self.owed - record.owed
            if record.tag & 7 == WIRE_GROUP:
                self.at = append_varint(room_for(self, RECORD_ROOM), record.tag + 1)
            elif record.is_packed and not length:
                self.at = self.start + record.start
            elif length < 0x80:
                self.start[record.content - 1] = length
            else:
                self.put_length(record.content - 1, length)
            if record.is_item:
                self.at = append_varint(room_for(self, RECORD_ROOM), ITEM_START + 1)
        return 0

    cdef int put_length(self, size_t position, size_t length) except -1:
        cdef uint8_t[RECORD_ROOM] spelled
        cdef size_t capacity = 2 * self.length_count + FIRST_COUNT
        if length <= MOST_MOVED:
            # Content this short holds no late length, so no position that is kept moves.
            self.at = room_for(self, 1) + 1
            memmove(self.start + position + 2, self.start + position + 1, length)
            append_varint(self.start + position, length)
            return 0
        if self.length_count == self.length_capacity:
            self.lengths = <LateLength*>resized(self.lengths, capacity * sizeof(LateLength))
            self.length_capacity = capacity
        self.lengths[self.length_count] = LateLength(position, length)
        self.length_count += 1
        self.owed += append_varint(spelled, length) - &spelled[1]
        return 0

    cdef bytes content(self):
        cdef size_t copied = 0, first = 0, owed = self.owed, used = self.at - self.start, index
        cdef Opened* record
        cdef LateLength late
        if self.depth:
            record = &self.opened[self.depth - 1]
            copied, first, owed = record.content, record.length_count, owed - record.owed
        if used - copied + owed > INT32_MAX:
            raise too_large()
        data = PyBytes_FromStringAndSize(NULL, used - copied + owed)
        cdef uint8_t* at = <uint8_t*>PyBytes_AS_STRING(data)
        if self.length_count > first:
            qsort(self.lengths + first, self.length_count - first, sizeof(LateLength), by_position)
        for index in range(first, self.length_count):
            late = self.lengths[index]
            memcpy(at, self.start + copied, late.position - copied)
            at = append_varint(at + (late.position - copied), late.length)
            copied = late.position + 1
        memcpy(at, self.start + copied, used - copied)
        return data

    cdef int discard(self) except -1:
        if not self.depth:
            raise IndexError("no record is open")
        self.depth -= 1
        cdef Opened* record = &self.opened[self.depth]
        self.at = self.start + record.start
        self.owed, self.length_count = record.owed, record.length_count
        return 0

    cdef int grow(self, size_t size) except -1:
        cdef size_t used = self.at - self.start
        cdef size_t capacity = min(2 * used, <size_t>INT32_MAX) + size + FIRST_SIZE
        if used > INT32_MAX:
            raise too_large()
        self.start = <uint8_t*>resized(self.start, capacity)
        self.at, self.end = self.start + used, self.start + capacity
        return 0
