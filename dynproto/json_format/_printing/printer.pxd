cimport cython

from dynproto.json_format._printing.output cimport Output
from dynproto.json_format._tables cimport Member, Table
from dynproto.reflection._storage.store cimport ContainerStore, MessageStore


@cython.final
cdef class Printer:
    cdef object _pool, _types
    cdef int _limit
    cdef bint _proto_names, _enum_numbers, _without_presence, _unquote_int64
    cdef Output _out
    cdef Table _root

    cpdef str print(self, MessageStore message, indent, bint ensure_ascii)

    @cython.locals(member=Member)
    cdef _message(self, Table table, MessageStore message, int room)
    cdef _enter(self, Table table, int room)

    @cython.locals(member=Member)
    cdef _members(self, Table table, MessageStore message, int room)
    cdef _member(self, Member member, content, int room)
    cdef _content(self, Member member, content, int room)

    @cython.locals(index=Py_ssize_t)
    cdef _list(self, Member member, ContainerStore container, int room)

    @cython.locals(entries=dict)
    cdef _map(self, Member member, ContainerStore container, int room)

    @cython.locals(is_bare=bint)
    cdef _item(self, Member member, item, int room)

    @cython.locals(number=double)
    cdef _real(self, Member member, item)
    cdef _enum(self, Member member, number)

    @cython.locals(member=Member)
    cdef _value(self, Table table, MessageStore message, int room)

    @cython.locals(held=Table)
    cdef _any(self, message, int room)

    @cython.locals(payload=MessageStore)
    cdef _payload(self, Table held, bytes data, int room)
