cimport cython

from dynproto._support.stack cimport is_stack_low

cdef int _MAX_DEPTH, _TEXT, _NUMBER, _BLOB, _TEXTS, _NUMBERS, _RECORDS
cdef int _VARINT, _LENGTH_DELIMITED, _LONGEST_QUICK_VALUE


cpdef read(record_class, data)


@cython.locals(
    slots=dict, repeats=dict,
    slot=tuple, name=str, kind=int, tag=int, number=int, wire_type=int,
    value=Py_ssize_t, size=Py_ssize_t, start=Py_ssize_t, stop=Py_ssize_t
)
cdef _read(record_class, bytes data, Py_ssize_t position, Py_ssize_t end, int depth)


@cython.locals(position=Py_ssize_t)
cdef Py_ssize_t _end_of_varint(bytes data, Py_ssize_t second, Py_ssize_t end) except -2


@cython.locals(position=Py_ssize_t, value=Py_ssize_t)
cdef Py_ssize_t _varint(bytes data, Py_ssize_t start, Py_ssize_t stop) except -2


cdef _check_depth(int depth, Py_ssize_t position)


cdef list _list_of(record, str name)


cdef _store_list(record, str name, int kind, bytes data, Py_ssize_t start, Py_ssize_t stop)
