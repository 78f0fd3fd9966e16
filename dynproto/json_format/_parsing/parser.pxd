cimport cython

from dynproto._support.floats cimport round_to_float32
from dynproto.json_format._tables cimport Member, Table
from dynproto.reflection._storage.layout cimport Field
from dynproto.reflection._storage.store cimport ContainerStore, MessageStore, new_message


@cython.final
cdef class Parser:
    cdef object _pool, _types
    cdef bint _ignore_unknown, _from_text
    cdef int _limit
    cdef Table _root

    @cython.locals(parsed=MessageStore)
    cpdef parse(self, value, MessageStore target)

    @cython.locals(member=Member, field=Field, child=MessageStore)
    cdef _merge(self, Table table, value, MessageStore parsed, MessageStore target)
    cdef bint _is_known(self, Member member, value) except -1

    @cython.locals(message=MessageStore)
    cdef MessageStore _message(self, Table table, value, int room)

    @cython.locals(member=Member)
    cdef _members(self, Table table, dict members, MessageStore message, int room)

    @cython.locals(member=Member)
    cdef Member _by_other_name(self, Table table, key, dict members)

    cdef _member(self, Member member, value, MessageStore message, int room)

    @cython.locals(rival=Field)
    cdef _check_oneof(self, Member member, value, MessageStore message)

    @cython.locals(field=Field)
    cdef _store(self, Member member, value, MessageStore message, int room)

    @cython.locals(index=Py_ssize_t)
    cdef _list(self, Member member, list values, ContainerStore target, int room)

    @cython.locals(key_member=Member)
    cdef _map(self, Member member, dict entries, ContainerStore target, int room)
    cdef _item(self, Member member, value, int room)

    @cython.locals(letter=Py_UCS4)
    cdef _usual_string(self, Member member, str text)
    cdef _usual_integer(self, Member member, number)
    cdef _usual_real(self, Member member, double number)
    cdef Member _kind_of(self, Table table, value)

    @cython.locals(held=Table, payload=MessageStore)
    cdef _any(self, Table table, dict members, MessageStore message, int room)
    cdef MessageStore _under_value(self, Table held, dict members, int room)

    @cython.locals(is_list=bint)
    cdef _skip(self, value, int room)
