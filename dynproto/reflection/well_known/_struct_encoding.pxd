cimport cython


@cython.locals(records=bytearray, inner=bytearray, above=list, value=bytes)
cpdef bytes encode(model, source)


cdef _pairs(source, bint is_struct)


@cython.locals(size=Py_ssize_t)
cdef bytes _record(bytes tag, payload)


cdef bytes _element(model, key, bytes value)


cdef bytes _leaf(model, item)
