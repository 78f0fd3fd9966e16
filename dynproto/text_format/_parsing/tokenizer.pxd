cimport cython


@cython.final
cdef class Tokenizer:
    cdef readonly str text, token
    cdef readonly Py_ssize_t start, end, previous_end
    cdef bint _proto_comments
    cdef str _newline

    cpdef str advance(self)
    cpdef bint accept(self, str token) except -1
    cpdef seek(self, Py_ssize_t offset)

    @cython.locals(size=Py_ssize_t, end=Py_ssize_t, letter=Py_UCS4)
    cdef Py_ssize_t _skip_blanks(self, Py_ssize_t position) except -1

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _comment_end(self, Py_ssize_t start) except -1

    @cython.locals(size=Py_ssize_t, end=Py_ssize_t, first=Py_UCS4, letter=Py_UCS4)
    cdef Py_ssize_t _token_end(self, Py_ssize_t start) except -1

    @cython.locals(size=Py_ssize_t, letter=Py_UCS4)
    cdef Py_ssize_t _number_end(self, Py_ssize_t end) except -1

    @cython.locals(searched=Py_ssize_t, closing=Py_ssize_t, run_start=Py_ssize_t)
    cdef Py_ssize_t _string_end(self, Py_ssize_t start) except -1
