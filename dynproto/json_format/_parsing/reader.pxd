cimport cython

from dynproto.json_format._parsing.source cimport Place, Source, load
from dynproto.json_format._parsing.tables cimport Member, Table, table_of
from dynproto.reflection._storage.layout cimport Field
from dynproto.reflection._storage.store cimport MessageStore, new_message
from dynproto.reflection._writing.writer cimport Writer

cdef int _MESSAGE, _LIST, _MAP, _ANY, _DEEPEST


@cython.final
cdef class Frame(Place):
    cdef int kind, room
    cdef Table table
    cdef Member member
    cdef Py_ssize_t level
    cdef bint is_inside
    cdef object given, existing


@cython.final
cdef class Reader:
    cdef MessageStore target
    cdef Table root
    cdef bint ignore_unknown, has_members
    cdef object pool, unknown
    cdef int limit
    cdef Source source
    cdef Writer out
    cdef list frames, replaced
    cdef dict any_tables
    cdef Py_ssize_t depth

    cdef bytes encode(self)

    @cython.locals(holder=MessageStore, field=Field, limit=int)
    cdef merge(self, bytes data)

    @cython.locals(source=Source, out=Writer, frame=Frame, depth=Py_ssize_t)
    cdef _run(self)

    @cython.locals(frame=Frame)
    cdef _located(self, error)
    cdef inline Frame _spare_frame(self)
    cdef inline _push(self, Frame frame, int kind, int room)

    @cython.locals(frame=Frame)
    cdef _message(self, Table table, int room, existing)

    @cython.locals(frame=Frame)
    cdef bint _field(self, Member member, int room, existing) except -1
    cdef inline bint _item(self, Member member, int room, existing) except -1

    @cython.locals(frame=Frame, members=dict)
    cdef _any(self, Table table, int room)
    cdef Table _table_for(self, url)

    @cython.locals(held=Table, payload=MessageStore, member=Member, levels=int)
    cdef _step_any(self, Frame frame)

    @cython.locals(member=Member)
    cdef _member(self, Frame frame)
    cdef _other_member(self, Frame frame)

    @cython.locals(holder=MessageStore, is_child=bint, is_merged=bint)
    cdef _entangled_member(self, Frame frame, Member member)

    @cython.locals(out=Writer, key_member=Member, is_new=bint)
    cdef _entry(self, Frame frame)


@cython.locals(reader=Reader)
cpdef merge_text(text, message, ignore_unknown, pool, most_depth, unknown)


@cython.locals(reader=Reader)
cpdef merge_value(value, message, ignore_unknown, pool, most_depth, unknown)


@cython.locals(reader=Reader)
cdef Reader _new_reader(message, bint ignore_unknown, pool, most_depth, unknown)
