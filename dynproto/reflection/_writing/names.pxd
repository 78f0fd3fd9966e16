cimport cython
from libc.stdint cimport uint8_t, uint32_t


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
