cdef enum:
    # The room that `write_double` and `write_float32` need.
    LONGEST_REAL = 32

cpdef double round_to_float32(double value) noexcept
cpdef double shortest_float32(double value) except? -1
cpdef str format_float32(double value)
cpdef str format_double(double value)
cpdef double parse_double(str text) except? -1

cdef char* write_float32(char* out, double value) except NULL
cdef char* write_double(char* out, double value) except NULL
cdef double read_double(const char* start, const char* end) except? -1
