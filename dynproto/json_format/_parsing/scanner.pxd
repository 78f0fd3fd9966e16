cimport cython


@cython.final
cdef class Scanner:
    cdef object source  # what `at` points into
    cdef const unsigned char* at
    cdef const unsigned char* end
    cdef list keys
    cdef bytearray unescaped

    cdef unsigned char peek(self) noexcept
    cdef int expect_end(self) except -1
    cdef bint opens(self, unsigned char closer) noexcept
    cdef str key(self)
    cdef object value(self, int room)
    cdef dict members(self, int room)
    cdef list items(self, int room)
    cdef bint has_more(self, unsigned char closer) except -1
    cdef object word(self, const char* spelling, size_t size, object meaning)
    cdef str string(self, bint is_key)
    cdef str shared_key(self, const unsigned char* start, Py_ssize_t size)
    cdef str escaped_string(self, const unsigned char* start)
    cdef unsigned int escape(self) except? 0
    cdef unsigned int hex_digits(self) except? 0
    cdef object number(self)
    cdef Py_ssize_t digits(self, unsigned long long* total) except -1


cdef Scanner scanner_over(str text)
