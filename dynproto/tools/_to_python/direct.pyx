# cython: boundscheck=False, nonecheck=False, wraparound=False
"""The native twin of direct.py."""

cimport cython

from dynproto._support.stack cimport Reserve, is_within, stack_reserve
from dynproto.reflection._storage.cursor cimport (
    ENUM,
    MESSAGE,
    PYTHON_NOTE,
    Cursor,
    Part,
    Reader,
    Shape,
    Value,
    accept_bytes,
    child_shape,
    close_cursor,
    find_value,
    keep_note,
    next_entry,
    next_field,
    next_value,
    object_of,
    only_value,
    open_cursor,
    shape_of,
    start_reading,
    stop_reader,
)
from dynproto.reflection._storage.layout cimport Field, Layout
from dynproto.reflection._storage.store cimport MessageStore

from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING
from dynproto.reflection._storage.layout import layout_of
from dynproto.tools._paths import field_name, payload_name


class OutOfStack(Exception):
    """The conversion by levels needs none."""


def convert_directly(MessageStore message not None, bint enum_names):
    cdef Converter converter = Converter.__new__(Converter)
    cdef Shape* shape
    cdef Value value
    converter.enum_names, converter.reserve = enum_names, stack_reserve()
    converter.keeper = start_reading(&converter.reader, message, &value)
    if converter.keeper is None:
        return None
    try:
        shape = shape_of(message._layout_)
        _owner = <object>shape.owner
        return converter.message(shape, &value)
    except OutOfStack:
        return None
    finally:
        stop_reader(&converter.reader)


cdef inline object key_of(Part* part):
    if part.notes[<int>PYTHON_NOTE] == NULL:
        name = field_name((<Field>part.field).descriptor)
        keep_note(part.shape, &part.notes[<int>PYTHON_NOTE], name)
    return <object>part.notes[<int>PYTHON_NOTE]


cdef inline bint is_any(Shape* shape) except -1:
    if shape.notes[<int>PYTHON_NOTE] == NULL:
        name = (<Layout>shape.layout).descriptor.well_known_name
        keep_note(shape, &shape.notes[<int>PYTHON_NOTE], name == "Any")
    return <object>shape.notes[<int>PYTHON_NOTE] is True


@cython.final
@cython.internal
@cython.no_gc
cdef class Converter:
    cdef Reader reader
    cdef object keeper
    cdef Reserve reserve
    cdef bint enum_names
    cdef int anys_above

    cdef dict message(self, Shape* shape, const Value* message):
        cdef dict converted = {}
        cdef Cursor cursor
        cdef Value value
        cdef Part* part
        if is_within(self.reserve):
            raise OutOfStack
        open_cursor(&cursor, &self.reader, shape, message)
        if not (is_any(shape) and self.open_any(&cursor, converted)):
            while (part := next_field(&cursor)) != NULL:
                if part.is_map:
                    content = self.map(&cursor)
                elif part.is_list:
                    content = self.list(&cursor)
                else:
                    only_value(&cursor, &value)
                    content = self.item(part, &value)
                converted[key_of(part)] = content
        close_cursor(&cursor)
        return converted

    cdef inline object list(self, Cursor* cursor):
        cdef Value value
        items = []
        while next_value(cursor, &value):
            items.append(self.item(cursor.part, &value))
        return items

    cdef dict map(self, Cursor* cursor):
        cdef Shape* shape = child_shape(cursor.part, &self.reader)
        cdef dict entries = {}
        cdef Value key, value
        while next_entry(cursor, &key, &value):
            entries[object_of(shape.dense[1], &key)] = self.item(shape.dense[2], &value)
        return entries

    cdef inline object item(self, Part* part, const Value* value):
        if part.form == MESSAGE:
            return self.message(child_shape(part, &self.reader), value)
        plain = object_of(part, value)
        if self.enum_names and part.form == ENUM:
            member = (<Field>part.field).descriptor.enum_type.values_by_number.get(plain)
            return plain if member is None else member.name
        return plain

    cdef bint open_any(self, Cursor* cursor, dict converted) except -1:
        cdef int epoch = self.reader.epoch
        cdef bint is_canonical = self.reader.is_canonical
        cdef Value value
        find_value(cursor, 1, &value)
        url = object_of(cursor.shape.dense[1], &value)
        held = (<Layout>cursor.shape.layout).descriptor.file.pool.type_for_url(url)
        if held is None or self.anys_above >= DEFAULT_DEPTH:
            return False
        cdef Layout layout = layout_of(held)
        find_value(cursor, 2, &value)
        if not accept_bytes(&self.reader, layout, self.keeper, &value, DEPTH_CEILING):
            return False
        cdef Shape* shape = shape_of(layout)
        _owner = <object>shape.owner
        self.anys_above += 1
        converted["type_url"] = url
        converted[payload_name(held)] = self.message(shape, &value)
        self.anys_above -= 1
        self.reader.epoch, self.reader.is_canonical = epoch, is_canonical
        return True
