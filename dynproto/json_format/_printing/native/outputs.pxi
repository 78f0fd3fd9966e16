# The twins of output.py's classes. What takes a string of a message returns 1 if it is not UTF-8.
#
# `open` returns what its `close` needs.

cdef extern from "Python.h":
    object PyUnicode_FromOrdinal(int code)
    bint PyUnicode_IS_ASCII(object text)
    int PyDict_SetItem(object entries, object key, object value) except -1
    size_t strspn(const char* text, const char* accepted)


cdef TextOutput text_output(indent, bint ensure_ascii, Py_ssize_t size):
    cdef TextOutput out = TextOutput.__new__(TextOutput)
    out.ensure_ascii, out.is_empty, out.has_lines = ensure_ascii, True, indent is not None
    start_buffer(&out.buffer, size)
    if out.has_lines:
        out.kept = indent
        out.indent = PyUnicode_AsUTF8AndSize(indent, &out.width)
        out.buffer.has_high_bytes = not PyUnicode_IS_ASCII(indent)
        out.has_spaces = strspn(out.indent, " ") == <size_t>out.width
    return out


@cython.final
@cython.internal
@cython.no_gc
cdef class TextOutput:
    cdef Buffer buffer
    cdef bint ensure_ascii, is_empty, has_lines, has_spaces
    cdef object kept
    cdef const char* indent
    cdef Py_ssize_t width, margin

    def __dealloc__(self):
        release_buffer(&self.buffer)

    cdef inline object open(self, char bracket):
        cdef char* at = reserve(&self.buffer, 1)
        at[0] = bracket
        self.buffer.at, self.margin, self.is_empty = at + 1, self.margin + self.width, True

    cdef inline int close(self, char bracket, outer) except -1:
        self.margin -= self.width
        cdef char* at = reserve(&self.buffer, self.margin + 2)
        if self.has_lines and not self.is_empty:
            at = self.put_new_line(at)
        at[0] = bracket
        self.buffer.at, self.is_empty = at + 1, False
        return 0

    cdef inline char* put_new_line(self, char* at) noexcept:
        at[0] = c"\n"
        if likely(self.has_spaces):
            return put_spaces(at + 1, self.margin)
        at += 1
        for _ in range(self.margin // self.width):
            at = put(at, self.indent, self.width)
        return at

    cdef inline char* start_item(self, Py_ssize_t size) except NULL:
        """Return the place for an item, with room for `size`."""
        cdef char* at = reserve(&self.buffer, self.margin + 2 + size)
        cdef bint is_first = self.is_empty
        self.is_empty = False
        at[0], at[1] = c",", c" "
        if self.has_lines:
            return self.put_new_line(at + (not is_first))
        return at if is_first else at + 2

    cdef inline int next_item(self) except -1:
        self.buffer.at = self.start_item(0)
        return 0

    cdef inline int field_key(self, FieldNote note, bint proto_names) except -1:
        cdef const Phrase* key = &note.keys[2 * proto_names + self.ensure_ascii]
        self.buffer.has_high_bytes |= note.has_high_bytes
        self.buffer.at = put_phrase(self.start_item(key.size), key)
        return 0

    cdef int text_key(self, str name) except -1:
        self.next_item()
        self.text(name)
        return write(&self.buffer, ": ", 2)

    cdef inline int map_key(self, const Part* part, const Value* key) except -1:
        self.next_item()
        if part.form == BOOL:
            self.text("true" if key.bits else "false")
        elif part.form != STRING:
            self.quoted_integer(key.bits, part.form != UINT64)
        elif self.string(part, key):
            return 1
        return write(&self.buffer, ": ", 2)

    cdef inline int null(self) except -1:
        return write(&self.buffer, "null", 4)

    cdef inline int boolean(self, bint value) except -1:
        return write(&self.buffer, "true", 4) if value else write(&self.buffer, "false", 5)

    cdef inline int integer(self, uint64_t bits, bint is_signed) except -1:
        self.buffer.at = put_integer(reserve(&self.buffer, 0), bits, is_signed)
        return 0

    cdef inline int quoted_integer(self, uint64_t bits, bint is_signed) except -1:
        cdef char* at = reserve(&self.buffer, 0)
        self.buffer.at = put(put_integer(put(at, '"', 1), bits, is_signed), '"', 1)
        return 0

    cdef inline int real(self, double number, bint is_float) except -1:
        cdef char* at = reserve(&self.buffer, LONGEST_REAL)
        self.buffer.at = write_float32(at, number) if is_float else write_double(at, number)
        return 0

    cdef inline int string(self, const Part* part, const Value* value) except -1:
        return self.utf8(value.start, value.end - value.start)

    cdef inline int text(self, str text) except -1:
        cdef Py_ssize_t size = 0
        cdef const char* start = PyUnicode_AsUTF8AndSize(text, &size)
        return self.utf8(<const uint8_t*>start, size)

    cdef inline int plain(self, const char* start, Py_ssize_t size) except -1:
        return self.utf8(<const uint8_t*>start, size)

    cdef inline int utf8(self, const uint8_t* start, Py_ssize_t size) except -1:
        cdef char* at = put(reserve(&self.buffer, size), '"', 1)
        if likely(copy_if_plain(at, start, size, c'"')):
            self.buffer.at = put(at + size, '"', 1)
            return 0
        self.buffer.at = at
        if escape(&self.buffer, start, start + size, self.ensure_ascii):
            return 1
        return write(&self.buffer, '"', 1)

    cdef int base64(self, const Value* value) except -1:
        cdef char* at = put(reserve(&self.buffer, base64_size(value)), '"', 1)
        self.buffer.at = put(put_base64(at, value.start, value.end), '"', 1)
        return 0


@cython.final
@cython.internal
@cython.no_gc
cdef class ValueOutput:
    cdef object result
    cdef object container  # None at the top
    cdef object key

    cdef inline int add(self, value) except -1:
        if type(self.container) is dict:
            return PyDict_SetItem(self.container, self.key, value)
        if self.container is None:
            self.result = value
        else:
            (<list>self.container).append(value)
        return 0

    cdef inline object open(self, char bracket):
        inner = <object>{} if bracket == c"{" else <object>[]
        self.add(inner)
        outer, self.container = self.container, inner
        return outer

    cdef inline int close(self, char bracket, outer) except -1:
        self.container = outer
        return 0

    cdef inline int next_item(self) except -1:
        return 0

    cdef inline int field_key(self, FieldNote note, bint proto_names) except -1:
        self.key = note.proto_name if proto_names else note.json_name
        return 0

    cdef inline int text_key(self, str name) except -1:
        self.key = name
        return 0

    cdef inline int map_key(self, const Part* part, const Value* key) except -1:
        if part.form == STRING:
            self.key = object_of(part, key)
        elif part.form == BOOL:
            self.key = "true" if key.bits else "false"
        else:
            self.key = digits_of(key.bits, part.form != UINT64)
        return type(self.key) is not str

    cdef inline int null(self) except -1:
        return self.add(None)

    cdef inline int boolean(self, bint value) except -1:
        return self.add(value)

    cdef inline int integer(self, uint64_t bits, bint is_signed) except -1:
        return self.add(<int64_t>bits) if is_signed else self.add(bits)

    cdef inline int quoted_integer(self, uint64_t bits, bint is_signed) except -1:
        return self.add(digits_of(bits, is_signed))

    cdef inline int real(self, double number, bint is_float) except -1:
        return self.add(shortest_float32(number) if is_float else number)

    cdef inline int string(self, const Part* part, const Value* value) except -1:
        text = object_of(part, value)
        return self.add(text) if type(text) is str else 1

    cdef inline int text(self, str text) except -1:
        return self.add(text)

    cdef inline int plain(self, const char* start, Py_ssize_t size) except -1:
        return self.add(ascii_text(start, size))

    cdef int base64(self, const Value* value) except -1:
        text = new_text(base64_size(value), 0x7F)
        put_base64(text_of(<PyObject*>text), value.start, value.end)
        return self.add(text)


ctypedef fused Output:
    TextOutput
    ValueOutput


cdef inline object digits_of(uint64_t bits, bint is_signed):
    cdef char digits[32]
    return ascii_text(digits, put_integer(digits, bits, is_signed) - &digits[0])


cdef inline object ascii_text(const char* start, Py_ssize_t size):
    if size == 1:
        return PyUnicode_FromOrdinal(start[0])
    text = new_text(size, 0x7F)
    memcpy(text_of(<PyObject*>text), start, size)
    return text
