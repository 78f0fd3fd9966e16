# The C types of the Python modules that are compiled into messages.pyx.


# reflection/_copying.py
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


# reflection/_fields/assigning.py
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


# reflection/_fields/maps.py
cdef class Map(ContainerStore):
    cdef _key(self, key)

    @cython.locals(field=Field)
    cdef _accept(self, value)


# reflection/_fields/repeated.py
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


# reflection/_walking.py
@cython.locals(field=Field, container=ContainerStore, children=list)
cdef list _children(MessageStore message, path)


@cython.locals(message=MessageStore, field=Field, pending=list)
cpdef list missing_fields(MessageStore root)


@cython.locals(message=MessageStore, pending=list)
cpdef discard_unknown(MessageStore root)


# reflection/_message.py
cdef class Message(MessageStore):
    pass


cdef _limit(max_recursion_depth)


cdef bytes _immutable(serialized)


cdef Field _field_for(MessageStore message, key)


@cython.locals(twin=MessageStore)
cdef bint _is_twin(MessageStore message, other) except -1


cdef bint _has(MessageStore message, Field field) except -1


cdef MessageStore _copy_of(MessageStore message, other, str method)


cdef _parse(MessageStore message, serialized, max_recursion_depth, bint replace)


cdef _encode(MessageStore message, deterministic, depth, bint complete)


cdef _as_raised(MessageStore message, error)


cpdef bytes unknown_bytes(MessageStore message)


# reflection/well_known/_struct_encoding.py
@cython.locals(out=Writer, kinds=tuple, depth=Py_ssize_t, above=list, holder=Field, field=Field)
cpdef bytes encode_plain(MessageStore model, source)


cdef _pairs(source, bint is_struct)


cdef Field _write_leaf(Writer out, tuple kinds, item)
