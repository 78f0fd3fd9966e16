cimport cython

from dynproto.reflection._storage.layout cimport Field, Layout
from dynproto.reflection._storage.store cimport ContainerStore, MessageStore, Node, new_container


@cython.locals(copy=MessageStore, target=MessageStore, original=MessageStore, field=Field)
cpdef MessageStore clone(MessageStore source)


@cython.locals(copy=ContainerStore, field=Field)
cpdef ContainerStore clone_container(ContainerStore source)


cdef MessageStore _promise_copy(MessageStore original, list pending)


@cython.locals(field=Field)
cdef _copy_items(ContainerStore target, ContainerStore original, list pending)


cdef _copy_unknown(MessageStore target, MessageStore source)


@cython.locals(ours=MessageStore, copy=MessageStore)
cpdef MessageStore copy_as(Layout layout, source)


@cython.locals(target=MessageStore, source=MessageStore, child=MessageStore, field=Field)
cpdef absorb(MessageStore root, MessageStore private)


cdef _move_items(ContainerStore target, ContainerStore source)


cpdef swap(MessageStore left, MessageStore right)


cdef bint _is_inside(Node node, Node ancestor) except -1


@cython.locals(field=Field, child=MessageStore)
cdef list _take_unset_children(MessageStore message)


@cython.locals(content=MessageStore)
cdef _give_back(MessageStore owner, Field field, MessageStore child)
