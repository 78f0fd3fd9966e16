cimport cython

from dynproto.reflection._storage.layout cimport Field, Layout
from dynproto.reflection._storage.store cimport (
    ContainerStore,
    MessageStore,
    Node,
    new_container,
    new_message,
)


@cython.locals(copy=MessageStore, target=MessageStore, original=MessageStore, field=Field)
cpdef MessageStore clone(MessageStore source)


@cython.locals(copy=ContainerStore)
cpdef ContainerStore clone_container(ContainerStore source)


cpdef copy_of_items(ContainerStore container)


cpdef MessageStore _promise_copy(list pending, MessageStore original)


@cython.locals(field=Field)
cdef _add_items(ContainerStore target, ContainerStore source, convert)


cdef _copy_unknown(MessageStore target, MessageStore source)


@cython.locals(ours=MessageStore, copy=MessageStore)
cpdef MessageStore copy_as(Layout layout, source)


@cython.locals(target=MessageStore, source=MessageStore, child=MessageStore, field=Field)
cpdef absorb(MessageStore root, MessageStore private)


cpdef swap(MessageStore left, MessageStore right)


cdef bint _is_inside(Node node, Node ancestor) except -1


@cython.locals(field=Field, child=MessageStore)
cdef list _take_unset_children(MessageStore message)


@cython.locals(content=MessageStore)
cdef _give_back(MessageStore owner, Field field, MessageStore child)
