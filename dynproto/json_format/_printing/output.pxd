cimport cython


@cython.final
cdef class Output:
    cdef char* start
    cdef char* at
    cdef char* end
    cdef bytes indent
    cdef bint ensure_ascii
    cdef bint is_empty
    cdef Py_ssize_t level

    cdef int open(self, str bracket) except -1
    cdef int next_item(self) except -1
    cdef int key(self, str name) except -1
    cdef int close(self, str bracket) except -1
    cdef int literal(self, str text) except -1
    cdef int string(self, str text) except -1
    cdef int integer(self, object number, bint quoted) except -1
    cdef str text(self)

    cdef inline int reserve(self, Py_ssize_t size) except -1
    cdef int grow(self, Py_ssize_t size) except -1
    cdef inline int write(self, const char* data, Py_ssize_t size) except -1
    cdef int new_line(self) except -1
    cdef int character(self, unsigned int code) except -1
    cdef int unicode_escape(self, unsigned int unit) except -1
