from libc.stdint cimport int64_t, uint32_t, uint64_t

from dynproto.reflection._storage.layout cimport Field


cdef class Target:
    cdef readonly Field field
    cdef readonly bint is_string, is_bytes, is_bool, is_enum, is_float, is_real, is_integer
    cdef readonly int64_t lowest
    cdef readonly uint64_t highest
    cdef bint is_zigzag, is_packed, omits_zero, is_item
    cdef int wire_type
    cdef uint32_t tag
