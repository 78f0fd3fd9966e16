# tokens.py documents these.

cimport cython
from libc.stdint cimport uint8_t

from dynproto.reflection._writing.names cimport NameIndex
from dynproto.reflection._writing.writer cimport Writer
from dynproto.text_format._parsing.tables cimport Entry


@cython.final
cdef class Tokens:
    cdef readonly int mark
    cdef readonly Py_ssize_t start
    cdef str text
    cdef object encoded  # the immutable object that `first` points into
    cdef const uint8_t* first
    cdef const uint8_t* end
    cdef uint8_t newline  # what ends a comment, or 0 until there is one
    cdef bint has_surrogates

    cpdef str token(self)
    cpdef advance(self)
    cpdef seek(self, Py_ssize_t start)
    cpdef bint accept(self, int mark) except -1
    cdef object accept_name(self, NameIndex names)
    cdef object accept_extension(self, NameIndex names)
    cdef str take_name(self)
    cdef bint skip_usual(self) except -1
    cdef bint write_usual(self, Entry entry, Writer out) except -1
