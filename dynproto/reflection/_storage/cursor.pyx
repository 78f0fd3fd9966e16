# cython: boundscheck=False, wraparound=False, cdivision=True
"""The native twin of cursor.py. `cursor.pxd` describes what it offers to compiled code."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, UINT32_MAX
from libc.stdlib cimport free, malloc, qsort, realloc
from libc.string cimport memcmp, memset

from dynproto.reflection._storage.layout cimport Field
from dynproto.reflection._storage.store cimport CANONICAL, Span, accept_span, message_over, snapshot

from os import urandom
from struct import pack
from weakref import WeakKeyDictionary

from dynproto._support.float32 import pack_float32
from dynproto.descriptor import FieldDescriptor
from dynproto.wire import encode_tag, encode_varint


cdef extern from *:
    const uint64_t GOLDEN "UINT64_C(0x9E3779B97F4A7C15)"


include "native_cursor/shapes.pxi"
include "native_cursor/sorting.pxi"
include "native_cursor/levels.pxi"
include "native_cursor/maps.pxi"
include "native_cursor/objects.pxi"


cdef object start_reading(Reader* reader, MessageStore message, Value* value):
    """Start a reader on a message as it is now, and return what keeps those bytes alive.

    None means that its encoding would not give the same message: use `read_level`.
    """
    cdef Span span
    start_reader(reader, 0)
    keeper = snapshot(message, &span)
    if keeper is not None:
        reader.epoch, reader.is_canonical = span.epoch, span.facts & CANONICAL
        value[0] = value_over(span.start, span.start + span.size)
    return keeper


cdef bint accept_bytes(
    Reader* reader, Layout layout, object keeper, const Value* value, int depth_limit
) except -1:
    """Scan a part of the bytes object `keeper`. If it is a valid message, set the reader to it.

    Cursors that are open need the reader's `epoch` and `is_canonical` put back afterwards.
    """
    cdef Span span = Span(<PyObject*>keeper, value.start, value.end - value.start, 0, 0, 0)
    if not accept_span(layout, &span, depth_limit):
        return False
    reader.epoch, reader.is_canonical = span.epoch, span.facts & CANONICAL
    return True


def read_level(MessageStore message not None):
    cdef Field field
    cdef Span span = message._span_
    if span.buffer != NULL:
        keeper = <object>span.buffer
        return read_span(message._layout_, &span, keeper)
    fields = [
        (field, dict(held.items()) if field.is_map else list(held) if field.is_list else held)
        for field, held in message._listed_()
    ]
    return fields, message._unknown_()


cdef tuple read_span(Layout layout, const Span* span, object keeper):
    cdef Value value = value_over(span.start, span.start + span.size)
    cdef Shape* shape = shape_of(layout)
    cdef list fields = []
    cdef Reader reader
    cdef Cursor cursor
    _owner = <object>shape.owner
    start_reader(&reader, span.epoch)
    try:
        open_cursor(&cursor, &reader, shape, &value)
        while next_field(&cursor) != NULL:
            fields.append((<object>cursor.part.field, read_content(&cursor, span)))
        return fields, unknown_of(&cursor)
    finally:
        stop_reader(&reader)


cdef object read_content(Cursor* cursor, const Span* span):
    cdef const Part* part = cursor.part
    cdef Value key, value
    if part.is_map:
        entries = {}
        while next_entry(cursor, &key, &value):
            item = read_item(cursor.reader, part.child.dense[2], &value, span)
            entries[object_of(part.child.dense[1], &key)] = item
        return entries
    items = []
    while next_value(cursor, &value):
        items.append(read_item(cursor.reader, part, &value, span))
    return items if part.is_list else items[0]


cdef object read_item(const Reader* reader, const Part* part, const Value* value, const Span* span):
    cdef Span inner = span[0]
    cdef Record record
    cdef uint32_t index
    if part.form != MESSAGE:
        return object_of(part, value)
    inner.start, inner.size, inner.height = value.start, value.end - value.start, span.height - 1
    if value.run_count:
        pieces = []
        for index in range(value.first_run, value.first_run + value.run_count):
            read_record(reader.runs[index].start, &record)
            pieces.append((<const char*>record.payload)[:record.payload_end - record.payload])
        joined = b"".join(pieces)
        inner.buffer, inner.start, inner.size = <PyObject*>joined, <bytes>joined, len(joined)
        inner.facts = 0
    return message_over((<Field>part.field).child, inner)
