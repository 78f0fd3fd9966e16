cimport cython

from dynproto.reflection._storage.layout cimport Field
from dynproto.reflection._storage.store cimport ContainerStore, MessageStore


@cython.locals(field=Field, container=ContainerStore, children=list)
cdef list _children(MessageStore message, path)


@cython.locals(message=MessageStore, field=Field, pending=list)
cpdef list missing_fields(MessageStore root)


@cython.locals(message=MessageStore, pending=list)
cpdef discard_unknown(MessageStore root)
