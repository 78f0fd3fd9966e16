from dynproto.reflection._message cimport Message
from dynproto.reflection._storage.layout cimport Field


cdef Field _declared(Message message, name)


cdef class Presence(Message):
    pass
