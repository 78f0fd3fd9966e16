from dynproto.reflection._store cimport ContainerStore, MessageStore


cdef class Repeated(ContainerStore):
    cdef _accept(self, value)
    cdef _accept_all(self, values)
    cdef _changed(self, removed, added)


cdef class RepeatedScalars(Repeated):
    cdef _accept(self, value)
    cdef _accept_all(self, values)


cdef class RepeatedMessages(Repeated):
    cdef _accept(self, value)
    cdef _accept_all(self, values)
