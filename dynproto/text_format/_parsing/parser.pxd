cimport cython

from dynproto.reflection._storage.layout cimport Layout
from dynproto.text_format._tables cimport TextField, TextTable
from dynproto.text_format._parsing.tokenizer cimport Tokenizer
from dynproto.text_format._parsing.values cimport ValueReader


@cython.final
cdef class Parser:
    cdef bint merging, allow_unknown_extension, allow_field_number, allow_unknown_field
    cdef object pool
    cdef public object qualify
    cdef int limit
    cdef Tokenizer tokens
    cdef bytearray out
    cdef ValueReader values
    cdef TextField scalar

    @cython.locals(entry=TextField)
    cdef _read_fields(self, TextTable table, str closer, Py_ssize_t opened, int depth, dict seen)
    cdef _read_other(self, TextTable table, str name, Py_ssize_t start, int depth, dict seen)
    cdef bint _may_skip(self, TextTable table, str name) except -1
    cdef str _read_name(self, str closer, Py_ssize_t opened)
    cdef _read_field(self, TextField entry, Py_ssize_t start, int depth, dict seen)
    cdef _check_unseen(self, TextField entry, Py_ssize_t start, dict seen)

    @cython.locals(mark=Py_ssize_t, size=Py_ssize_t)
    cdef bint _read_value(self, TextField entry, int depth) except -1
    cdef _read_message(self, Layout layout, int depth)
    cdef _read_any(self, TextTable table, str url, Py_ssize_t start, int depth, dict seen)
    cdef _type_at(self, TextTable table, str url, Py_ssize_t start)
    cdef _skip_field(self, int depth)
    cdef _skip_value(self, bint may_be_scalar, int depth)
    cdef str _open(self, int depth)
    cdef _check_depth(self, int depth)
    cdef bint _list_goes_on(self) except -1
    cdef _pass_separator(self)
    cdef _expect(self, str token)
