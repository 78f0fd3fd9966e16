cimport cython

from dynproto._native.messages cimport *


cdef _pop(container, index)


cdef class RepeatedScalarContainer(RepeatedScalars):
    pass


cdef class RepeatedCompositeContainer(RepeatedMessages):
    pass


cdef class _UpbMap(Map):
    pass


cdef class ScalarMapContainer(_UpbMap):
    pass


cdef class MessageMapContainer(_UpbMap):
    pass


@cython.final
cdef class _Keys:
    cdef _UpbMap _map
    cdef object _keys, _owner
