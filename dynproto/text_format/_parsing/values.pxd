cimport cython
from libc.stdint cimport uint64_t

from dynproto._support.floats cimport parse_double, round_to_float32
from dynproto.text_format._tables cimport TextField
from dynproto.text_format._parsing.tokenizer cimport Tokenizer

cdef dict _BOOLS
cdef Py_ssize_t _LONGEST_DECIMAL
cdef object _pack_float, _pack_double


@cython.final
cdef class ValueReader:
    cdef Tokenizer tokens
    cdef bytearray out

    @cython.locals(bits=uint64_t, index=int)
    cdef bint read(self, TextField entry) except -1
    cdef skip(self)
    cdef write(self, bytes data)
    cdef write_varint(self, uint64_t bits)
    cdef bint _read_sign(self) except -1

    @cython.locals(number=object)
    cdef _read_integer(self, TextField entry)
    cdef _read_bool(self)
    cdef _read_enum(self, TextField entry)

    @cython.locals(value=double)
    cdef bint _read_float(self, TextField entry) except -1
    cdef double _plain_float(self, str token) except? -2
    cdef bint _read_string(self, TextField entry) except -1
    cdef bytes _read_bytes(self)
    cdef bint _is_at_string(self) except -1
    cdef bytes _read_literal(self)
