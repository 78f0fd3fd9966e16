cimport cython

from dynproto._support.floats cimport format_double, format_float32
from dynproto.reflection._storage.store cimport ContainerStore, MessageStore
from dynproto.text_format._tables cimport TextField, TextTable


@cython.final
cdef class Printer:
    cdef bint as_utf8, as_one_line, use_short_repeated_primitives, use_index_order
    cdef bint use_field_number, print_unknown_fields, for_display, shortens
    cdef readonly bint was_shortened
    cdef object pool
    cdef int limit
    cdef str margin, line_end, quoted_end, step, opener, closer, unknown_mark
    cdef list out

    @cython.locals(entry=TextField)
    cdef _print_message(self, MessageStore message, str pad, int depth)
    cdef _stop(self, str pad)
    cdef _note_cut(self, str pad, str what)
    cdef _print_field(self, TextField entry, value, str pad, int depth)
    cdef _print_list(self, TextField entry, ContainerStore container, str pad, int depth)

    @cython.locals(key_entry=TextField, value_entry=TextField, items=dict)
    cdef _print_map(self, TextField entry, ContainerStore container, str pad, int depth)
    cdef _print_value(self, TextField entry, value, str pad, int depth)
    cdef _print_child(self, str name, MessageStore child, str pad, int depth)
    cdef _open(self, str name, str pad)
    cdef _close(self, str pad, str closer)
    cdef str _name(self, TextField entry)
    cdef str _label(self, TextField entry)
    cdef str _bare(self, TextField entry, value)

    @cython.locals(text=str, letter=Py_UCS4)
    cdef str _escaped(self, value)

    @cython.locals(parts=list, byte=cython.uchar)
    cdef str _escaped_bytes(self, bytes data)
    cdef bint _print_any(self, message, str pad, int depth) except -1
    cdef _print_unknown(self, fields, str pad, int depth)
