cimport cython

from dynproto._support.stack cimport is_stack_low
from dynproto.reflection._storage.layout cimport Field, Layout
from dynproto.reflection._storage.store cimport (
    ContainerStore,
    MessageStore,
    new_container,
    new_message,
)


cpdef fill(MessageStore message, dict values)


cpdef assign(MessageStore message, Field field, value)


cpdef MessageStore message_from(Field field, value)


@cython.locals(other=ContainerStore)
cpdef scalars_from(ContainerStore container, values)


cpdef pairs_of(Field field, values)


@cython.locals(layout=Layout, field=Field)
cdef _fill(MessageStore message, dict values, int depth, list waiting)


cdef bint _is_nested(MessageStore message, Field field) except -1


cdef bint _takes_none(Field field) except -1


@cython.locals(container=ContainerStore)
cdef _node_from(Field field, value, int depth, list waiting)


@cython.locals(message=MessageStore, layout=Layout)
cdef MessageStore _message_from(Field field, value, int depth, list waiting)
