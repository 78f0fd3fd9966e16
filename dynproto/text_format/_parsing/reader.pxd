cimport cython
from libc.stdint cimport uint64_t

from dynproto.reflection._storage.store cimport MessageStore, new_message
from dynproto.reflection._writing.writer cimport Writer
from dynproto.text_format._parsing.tables cimport Entry, Table, table_of
from dynproto.text_format._parsing.tokens cimport Tokens

cdef int _END, _COLON, _COMMA, _SEMICOLON
cdef int _OPEN_LIST, _CLOSE_LIST, _OPEN_BRACE, _CLOSE_BRACE, _OPEN_ANGLE, _CLOSE_ANGLE


@cython.final
cdef class Frame:
    cdef Table table
    cdef Py_ssize_t opened, level
    cdef int closer
    cdef str url
    cdef uint64_t seen
    cdef dict given
    cdef Entry entry
    cdef bint has_colon, is_in_list


@cython.final
cdef class Reader:
    cdef int limit
    cdef bint merging, allow_unknown_extension, allow_field_number, allow_unknown_field
    cdef object pool, qualify, unknown
    cdef Tokens tokens
    cdef Writer out
    cdef list frames
    cdef Py_ssize_t depth
    cdef Entry scalar

    @cython.locals(tokens=Tokens, frame=Frame, depth=Py_ssize_t)
    cdef bytes read(self, MessageStore target)

    @cython.locals(frame=Frame)
    cdef redacted(self)

    @cython.locals(frame=Frame)
    cdef Frame _push(self, Table table, int closer)

    @cython.locals(mark=int, frame=Frame)
    cdef Frame _open_message(self, Table table)

    @cython.locals(holder=Frame)
    cdef _pop(self, Frame frame)

    @cython.locals(tokens=Tokens, start=Py_ssize_t, entry=Entry, name=str)
    cdef _read_field(self, Frame frame)
    cdef bint _is_unknown(self, Table table, str name) except -1
    cdef _read_unknown(self, Frame frame, str name, Py_ssize_t start)
    cdef str _qualified(self, Table table, str name, Py_ssize_t start)
    cdef _entry_named(self, Table table, str name, Py_ssize_t start)
    cdef inline _read_singular(self, Frame frame, Entry entry, Py_ssize_t start)
    cdef inline _check_unseen(self, Frame frame, Entry entry, Py_ssize_t start)
    cdef inline _note_seen(self, Frame frame, Entry entry)

    @cython.locals(tokens=Tokens, out=Writer, entry=Entry)
    cdef _read_values(self, Frame frame)

    @cython.locals(tokens=Tokens)
    cdef inline bint _goes_on(self, Frame frame) except -1
    cdef _open_any(self, Frame frame, str url, Py_ssize_t start)

    @cython.locals(payload=MessageStore)
    cdef _pack_any(self, Table table, Frame payload_frame)


@cython.locals(data=bytes, target=MessageStore)
cpdef merge_text(str text, message, bint merging, tuple allowed, pool, depth)


@cython.locals(reader=Reader)
cpdef bytes translate(str text, message, bint merging, tuple allowed, pool, depth, qualify)
