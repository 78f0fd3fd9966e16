cimport cython

from dynproto.reflection._storage.layout cimport Field
from dynproto.reflection._storage.store cimport ContainerStore, new_message


cdef class Map(ContainerStore):
    cdef _key(self, key)

    @cython.locals(field=Field)
    cdef _accept(self, value)
