cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef struct Entry:
    uint32_t hash
    uint32_t number  # 1 + its place in `values`, or 0 if the entry is free
    size_t offset  # of its name in `spellings`
    size_t size


@cython.final
cdef class NameIndex:
    cdef readonly dict by_name
    cdef list values
    cdef Entry* entries  # a power of two of them, less than half in use
    cdef size_t capacity, count
    cdef uint8_t* spellings
    cdef size_t spelled, spellings_capacity

    cpdef add(self, str name, object value)
    # Return the value for a name in UTF-8, or None.
    cdef object find(self, const uint8_t* name, size_t size)
    cdef Entry* entry_for(self, uint32_t hashed, const uint8_t* name, size_t size) noexcept
    cdef int make_room(self, size_t size) except -1


cdef inline uint64_t hash_of(const uint8_t* name, size_t size, uint64_t seed) noexcept:
    cdef uint64_t odd = 0x9E3779B97F4A7C15ULL, mixed = (seed + size) * odd, word = 0
    cdef uint32_t first = 0, last = 0
    cdef size_t offset = 0
    if size >= 8:
        while offset + 8 < size:
            memcpy(&word, name + offset, 8)
            mixed = (mixed ^ mixed >> 32 ^ word) * odd
            offset += 8
        memcpy(&word, name + size - 8, 8)
    elif size >= 4:
        memcpy(&first, name, 4)
        memcpy(&last, name + size - 4, 4)
        word = <uint64_t>first << 32 | last
    elif size:
        word = name[0] << 16 | name[size >> 1] << 8 | name[size - 1]
    mixed = (mixed ^ mixed >> 32 ^ word) * odd
    mixed = (mixed ^ mixed >> 32) * odd
    return mixed ^ mixed >> 32
