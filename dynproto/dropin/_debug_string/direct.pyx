# cython: boundscheck=False, wraparound=False, cdivision=True
"""The native twin of direct.py."""

cimport cython
from cpython.conversion cimport PyOS_double_to_string, PyOS_string_to_double
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset, strlen

from dynproto._support.stack cimport Reserve, is_within, stack_reserve
from dynproto.reflection._storage.cursor cimport (
    BOOL,
    BYTES,
    DOUBLE,
    ENUM,
    FLOAT,
    MESSAGE,
    STRING,
    UINT64,
    Cursor,
    Part,
    Reader,
    Shape,
    Value,
    character_size,
    child_shape,
    close_cursor,
    next_entry,
    next_field,
    next_value,
    object_of,
    open_cursor,
    order_fields,
    real_of,
    shape_of,
    start_reading,
    stop_reader,
)
from dynproto.reflection._storage.layout cimport Field
from dynproto.reflection._storage.store cimport MessageStore

from dynproto.dropin._debug_string.by_levels import IS_OLD, map_order


cdef bint is_old = IS_OLD


class OutOfStack(Exception):
    """Writing by levels needs none."""


def write_directly(MessageStore message not None):
    cdef Writer writer = Writer.__new__(Writer)
    cdef Shape* shape
    cdef Value value
    writer.reserve = stack_reserve()
    keeper = start_reading(&writer.reader, message, &value)
    if keeper is None:
        return None
    try:
        shape = shape_of(message._layout_)
        _owner = <object>shape.owner
        writer.fields(shape, &value, 0)
        return writer.text[:writer.size].decode("utf-8") if writer.size else ""
    except OutOfStack:
        return None
    finally:
        stop_reader(&writer.reader)


cdef uint32_t extensions_last(const Part* part) noexcept nogil:
    return part.number | <uint32_t>(part.epoch > 0) << 31


@cython.final
@cython.internal
@cython.no_gc
cdef class Writer:
    cdef Reader reader
    cdef Reserve reserve
    cdef char* text
    cdef Py_ssize_t size, capacity

    def __dealloc__(self):
        PyMem_Free(self.text)

    cdef inline char* room(self, Py_ssize_t count) except NULL:
        """Return the end of the text, after which `count` bytes may be written."""
        cdef void* grown
        if self.capacity - self.size <= count:
            grown = PyMem_Realloc(self.text, 2 * self.size + count + 256)
            if grown == NULL:
                raise MemoryError
            self.text, self.capacity = <char*>grown, 2 * self.size + count + 256
        return self.text + self.size

    cdef inline int put(self, const char* start, Py_ssize_t count) except -1:
        memcpy(self.room(count), start, count)
        self.size += count
        return 0

    cdef inline int put_str(self, str text) except -1:
        cdef Py_ssize_t count = 0
        cdef const char* start = PyUnicode_AsUTF8AndSize(text, &count)
        return self.put(start, count)

    cdef inline int indent(self, Py_ssize_t depth) except -1:
        memset(self.room(2 * depth), c" ", 2 * depth)
        self.size += 2 * depth
        return 0

    cdef int fields(self, Shape* shape, const Value* message, Py_ssize_t depth) except -1:
        cdef Cursor cursor
        cdef Value value
        cdef Part* part
        if is_within(self.reserve):
            raise OutOfStack
        open_cursor(&cursor, &self.reader, shape, message)
        order_fields(&cursor, extensions_last)
        while (part := next_field(&cursor)) != NULL:
            if part.is_map:
                self.entries(&cursor, depth)
            else:
                while next_value(&cursor, &value):
                    self.field(part, &value, depth)
        close_cursor(&cursor)
        return 0

    cdef int entries(self, Cursor* cursor, Py_ssize_t depth) except -1:
        """Write each entry aside, since a value is only good until the next one is read."""
        cdef Shape* shape = child_shape(cursor.part, &self.reader)
        cdef Py_ssize_t start = self.size
        cdef Value key, value
        cdef bytes entry
        written = []
        while next_entry(cursor, &key, &value):
            self.indent(depth)
            self.put_str((<Field>cursor.part.field).name)
            self.put(" {\n", 3)
            self.field(shape.dense[1], &key, depth + 1)
            self.field(shape.dense[2], &value, depth + 1)
            self.indent(depth)
            self.put("}\n", 2)
            written.append((map_order(object_of(shape.dense[1], &key)), self.text[start:self.size]))
            self.size = start
        written.sort()
        for _, entry in written:
            self.put(entry, len(entry))
        return 0

    cdef int field(self, Part* part, const Value* value, Py_ssize_t depth) except -1:
        cdef Field field = <Field>part.field
        self.indent(depth)
        self.put_str(f"[{field.descriptor.full_name}]" if field.is_extension else field.name)
        if part.form == MESSAGE:
            self.put(" {\n", 3)
            self.fields(child_shape(part, &self.reader), value, depth + 1)
            self.indent(depth)
            return self.put("}\n", 2)
        self.put(": ", 2)
        if part.form == STRING or part.form == BYTES:
            self.quoted(value.start, value.end, part.form == STRING)
        elif part.form == FLOAT or part.form == DOUBLE:
            self.real(real_of(part, value), part.form == FLOAT)
        elif part.form == BOOL:
            self.put_str("true" if value.bits else "false")
        elif part.form == ENUM and (
            member := field.descriptor.enum_type.values_by_number.get(<int64_t>value.bits)
        ):
            self.put_str(member.name)
        else:
            self.integer(value.bits, part.form != UINT64 and <int64_t>value.bits < 0)
        return self.put("\n", 1)

    cdef int integer(self, uint64_t bits, bint is_negative) except -1:
        cdef char[20] digits
        cdef int first = 20
        if is_negative:
            self.put("-", 1)
            bits = -bits
        while bits or first == 20:
            first -= 1
            digits[first] = c"0" + bits % 10
            bits //= 10
        return self.put(digits + first, 20 - first)

    cdef int real(self, double value, bint is_single) except -1:
        cdef char* digits = PyOS_double_to_string(value, c"g", 6 if is_single else 15, 0, NULL)
        cdef double read
        try:
            read = PyOS_string_to_double(digits, NULL, NULL)
            if (<double><float>read if is_single else read) != value:
                PyMem_Free(digits)
                digits = NULL
                digits = PyOS_double_to_string(value, c"g", 9 if is_single else 17, 0, NULL)
            return self.put(digits, strlen(digits))
        finally:
            PyMem_Free(digits)

    cdef int quoted(self, const uint8_t* at, const uint8_t* end, bint is_text) except -1:
        # No byte takes more than four.
        cdef char* out = self.room(4 * (end - at) + 2)
        cdef uint8_t byte
        cdef int size
        out[0] = c'"'
        out += 1
        while at < end:
            byte = at[0]
            size = character_size(at, end) if is_text else byte < 0x80
            if (byte == c'"' or byte == c"'" or byte == c"\\") and (is_text or not is_old):
                out[0], out[1], size = c"\\", byte, 1
                out += 2
            elif byte == c"\n" or byte == c"\r" or byte == c"\t":
                out[0], out[1] = c"\\", c"n" if byte == c"\n" else c"r" if byte == c"\r" else c"t"
                out += 2
            elif not size or byte < 0x20 or byte == 0x7F:
                out[0], out[1], size = c"\\", c"0" + (byte >> 6), 1
                out[2], out[3] = c"0" + (byte >> 3 & 7), c"0" + (byte & 7)
                out += 4
            elif size == 1:
                out[0] = byte
                out += 1
            else:
                memcpy(out, at, size)
                out += size
            at += size
        out[0] = c'"'
        self.size = out + 1 - self.text
        return 0
