# cython: nonecheck=False, boundscheck=False, wraparound=False
"""The native twin of rows.py.

A column checks when it is made that its buffers hold `count` values, and that each of a message's
fields has as many. An offset is checked when it is read, since a buffer may be changed.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.object cimport PyObject
from libc.stdint cimport UINT32_MAX, UINT64_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from dynproto._support.stack cimport Reserve, is_within, stack_reserve
from dynproto.reflection._writing.target cimport Target
from dynproto.reflection._writing.writer cimport (
    RECORD_ROOM,
    Writer,
    append_bits,
    room_for,
    write_string,
)

from dynproto._support.errors import EncodeError
from dynproto._support.limits import OUT_OF_STACK


cdef extern from "Python.h":
    Py_ssize_t PyTuple_GET_SIZE(PyObject* items)
    PyObject* PyTuple_GET_ITEM(PyObject* items, Py_ssize_t index)


KINDS = ("number", "bytes", "serialized", "records", "list", "message")

cdef enum:
    NUMBER, BYTES, SERIALIZED, RECORDS, LIST, MESSAGE

cdef enum:
    # No count or offset is so large that its size in bits overflows.
    COUNT_BITS = 48
    MOST_RESERVED = 1 << 20
    RESERVED_SLACK = 1 << 12


# One of an array's buffers. `first` is the index of the array's first value.
cdef struct Part:
    Py_buffer view
    Py_ssize_t first


cdef int hold(Part* part, object array, int number, Py_ssize_t count, int bits) except -1:
    part.first = array.offset
    if part.first >> COUNT_BITS or count >> COUNT_BITS:
        raise ValueError("a count or an offset is out of range")
    buffer = array.buffers()[number]
    PyObject_GetBuffer(b"" if buffer is None else buffer, &part.view, PyBUF_SIMPLE)
    if count and part.view.len * 8 < (part.first + count) * bits:
        raise ValueError("a buffer is too short")
    return 0


cdef inline bint bit_at(const Part* part, Py_ssize_t index) noexcept:
    index += part.first
    return (<const uint8_t*>part.view.buf)[index >> 3] >> (index & 7) & 1


cdef inline int64_t wide_at(const Part* part, Py_ssize_t index) noexcept:
    cdef int64_t value = 0
    memcpy(&value, <const uint8_t*>part.view.buf + 8 * (part.first + index), 8)
    return value


@cython.final
@cython.no_gc
cdef class Column:
    cdef int kind, bits
    cdef Target target
    cdef uint64_t narrow_mask  # which bits a 32-bit value has once it is extended with its sign
    cdef Py_ssize_t count
    cdef bint has_gaps
    cdef Part present, values, data
    cdef tuple children

    def __cinit__(self, kind, target, Py_ssize_t count, present, values, tuple children):
        self.kind, self.target, self.count = KINDS.index(kind), target, count
        self.children = children
        if not NUMBER <= self.kind <= MESSAGE or count >> COUNT_BITS:
            raise ValueError("the kind or the count is out of range")
        if target is None and self.kind != RECORDS and self.kind != MESSAGE:
            raise TypeError("the column needs a target")
        if self.target is not None and self.target.field is None:
            raise TypeError("the target has no field")
        for child in children:
            if type(child) is not Column:
                raise TypeError("expected a column")
            if self.kind == MESSAGE and (<Column>child).count != count:
                raise ValueError("the fields differ in length")
        self.has_gaps = present is not None
        if self.has_gaps:
            hold(&self.present, present, 1, count, 1)
        if self.kind == NUMBER:
            self.bits = values.type.bit_width
            if self.bits not in (1, 32, 64):
                raise TypeError("expected bools, or numbers of 32 or 64 bits")
            hold(&self.values, values, 1, count, self.bits)
            self.narrow_mask = UINT64_MAX if self.target.lowest < 0 else UINT32_MAX
        elif self.kind == LIST:
            hold(&self.values, values, 1, count, 64)
        elif self.kind != MESSAGE:
            hold(&self.values, values, 1, count + 1 if count else 0, 64)
            hold(&self.data, values, 2, 0, 8)

    def __dealloc__(self):
        PyBuffer_Release(&self.present.view)
        PyBuffer_Release(&self.values.view)
        PyBuffer_Release(&self.data.view)


def write_rows(Column root, Py_ssize_t first, size_t enough):
    if root.kind != MESSAGE or not 0 <= first <= root.count:
        raise ValueError("expected a message, and one of its rows")
    cdef Writer out = Writer()
    cdef Reserve reserve = stack_reserve()
    cdef Py_ssize_t count = 0
    # One allocation, in place of many doublings.
    room_for(out, min(enough, <size_t>MOST_RESERVED) + RESERVED_SLACK)
    offsets = PyBytes_FromStringAndSize(NULL, 8 * (root.count - first + 1))
    cdef int64_t* ends = <int64_t*>PyBytes_AS_STRING(offsets)
    ends[0] = 0
    while first + count < root.count:
        write_fields(out, root, first + count, &reserve)
        count += 1
        ends[count] = out.at - out.start + out.owed
        if <size_t>ends[count] >= enough:
            break
    return out.content(), offsets[:8 * (count + 1)]


cdef int write_fields(Writer out, Column message, Py_ssize_t index, Reserve* reserve) except -1:
    # The children are borrowed from a tuple that the root keeps, and no Python runs meanwhile.
    cdef PyObject* children = <PyObject*>message.children
    cdef PyObject* child
    cdef Py_ssize_t place, count = PyTuple_GET_SIZE(children)
    cdef uint8_t* at = room_for(out, count * RECORD_ROOM)
    for place in range(count):
        child = PyTuple_GET_ITEM(children, place)
        if (<Column>child).has_gaps and not bit_at(&(<Column>child).present, index):
            continue
        if (<Column>child).kind == NUMBER:
            at = append_number(at, <Column>child, index)
        else:
            out.at = at
            write_other(out, <Column>child, index, reserve)
            at = room_for(out, (count - place) * RECORD_ROOM)
    out.at = at
    return 0


cdef inline uint8_t* append_number(uint8_t* at, Column column, Py_ssize_t index) noexcept:
    """Write no more than RECORD_ROOM bytes."""
    # A cast of a local is passed without counting references.
    cdef PyObject* target = <PyObject*>column.target
    cdef uint64_t bits
    cdef int32_t narrow = 0
    if column.bits == 64:
        bits = wide_at(&column.values, index)
    elif column.bits == 32:
        index += column.values.first
        memcpy(&narrow, <const uint8_t*>column.values.view.buf + 4 * index, 4)
        bits = <uint64_t><int64_t>narrow & column.narrow_mask
    else:
        bits = bit_at(&column.values, index)
    return append_bits(at, <Target>target, bits)


cdef inline int write_other(
    Writer out, Column column, Py_ssize_t index, Reserve* reserve
) except -1:
    cdef PyObject* target = <PyObject*>column.target
    cdef const uint8_t* start = NULL
    if column.kind != BYTES:
        return write_nested(out, column, index, reserve)
    cdef size_t size = bytes_at(column, index, &start)
    return write_string(out, <Target>target, start, size)


cdef inline Py_ssize_t bytes_at(Column column, Py_ssize_t index, const uint8_t** start) except -1:
    cdef int64_t begin = wide_at(&column.values, index), end = wide_at(&column.values, index + 1)
    if not 0 <= begin <= end <= column.data.view.len:
        raise ValueError("an offset is outside its buffer")
    start[0] = <const uint8_t*>column.data.view.buf + begin if begin < end else <const uint8_t*>b""
    return end - begin


cdef int write_nested(Writer out, Column column, Py_ssize_t index, Reserve* reserve) except -1:
    cdef Py_ssize_t depth = out.depth, size, item, begin, end
    cdef const uint8_t* start = NULL
    cdef PyObject* target = <PyObject*>column.target
    cdef Column items
    if is_within(reserve[0]):
        raise EncodeError(OUT_OF_STACK)
    if column.kind == LIST:
        begin = wide_at(&column.values, index - 1) if index else 0
        end = wide_at(&column.values, index)
        if begin == end:
            return 0
        if not column.children or not 0 <= begin < end <= (<Column>column.children[0]).count:
            raise ValueError("an offset is outside its list")
        items = <Column>column.children[0]
        if column.target.is_packed:
            out.open(<Target>target)
        for item in range(begin, end):
            if items.has_gaps and not bit_at(&items.present, item):
                continue
            if items.kind == NUMBER:
                out.at = append_number(room_for(out, RECORD_ROOM), items, item)
            else:
                write_other(out, items, item, reserve)
    else:
        if column.target is not None:
            out.open(<Target>target)
        if column.kind == MESSAGE:
            write_fields(out, column, index, reserve)
        else:
            size = bytes_at(column, index, &start)
            memcpy(room_for(out, size), start, size)
            out.at += size
    return out.close_to(depth) if out.depth > depth else 0
