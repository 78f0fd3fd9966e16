from dynproto.reflection._fields.assigning cimport fill, message_from, scalars_from
from dynproto.reflection._storage.store cimport ContainerStore, new_message


cdef class Repeated(ContainerStore):
    cdef _accept(self, value)
    cdef _accept_all(self, values)
    cdef _sequence_of(self, list stored)
    cdef _position(self, index)
    cdef _range(self, bounds)
    cdef _set_slice(self, bounds, accepted)


cdef class RepeatedScalars(Repeated):
    cdef _accept(self, value)
    cdef _accept_all(self, values)


cdef class RepeatedMessages(Repeated):
    cdef _accept(self, value)
    cdef _accept_all(self, values)
