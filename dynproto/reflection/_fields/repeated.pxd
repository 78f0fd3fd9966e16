from dynproto.reflection._fields.assigning cimport fill, message_from, scalars_from
from dynproto.reflection._storage.store cimport ContainerStore, new_message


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
