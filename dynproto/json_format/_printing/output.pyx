"""Collects JSON text in a UTF-8 buffer. `output.py` describes the methods.

Nothing is stored without a `reserve` of at least its size just before.
"""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_AsUnsignedLongLong
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memcpy

include "../utf8.pxi"


cdef enum:
    FIRST_CAPACITY = 480
    LONGEST_INTEGER = 20


cdef inline bint is_plain(unsigned int code) noexcept:
    return 0x20 <= code < 0x7F and code != c'"' and code != c"\\"


@cython.final
cdef class Output:
    def __cinit__(self, indent, bint ensure_ascii):
        self.indent = None if indent is None else indent.encode()
        self.ensure_ascii = ensure_ascii
        self.is_empty = True
        self.grow(FIRST_CAPACITY)

    def __dealloc__(self):
        PyMem_Free(self.start)

    cdef int open(self, str bracket) except -1:
        self.level += 1
        self.is_empty = True
        return self.write(<const char*>PyUnicode_DATA(bracket), 1)

    cdef int next_item(self) except -1:
        if self.indent is not None:
            if not self.is_empty:
                self.write(",", 1)
            self.new_line()
        elif not self.is_empty:
            self.write(", ", 2)
        self.is_empty = False
        return 0

    cdef int key(self, str name) except -1:
        self.next_item()
        self.string(name)
        return self.write(": ", 2)

    cdef int close(self, str bracket) except -1:
        self.level -= 1
        if self.indent is not None and not self.is_empty:
            self.new_line()
        self.is_empty = False
        return self.write(<const char*>PyUnicode_DATA(bracket), 1)

    cdef int literal(self, str text) except -1:
        return self.write(<const char*>PyUnicode_DATA(text), len(text))

    cdef int string(self, str text) except -1:
        cdef Py_ssize_t index = 0, size = len(text)
        cdef int kind = PyUnicode_KIND(text)
        cdef const unsigned char* data = <const unsigned char*>PyUnicode_DATA(text)
        self.write('"', 1)
        if kind == 1:
            while index < size and is_plain(data[index]):
                index += 1
            self.write(<const char*>data, index)
        while index < size:
            self.character(PyUnicode_READ(kind, data, index))
            index += 1
        return self.write('"', 1)

    cdef int integer(self, object number, bint quoted) except -1:
        cdef char[LONGEST_INTEGER] digits
        cdef int first = LONGEST_INTEGER, overflow = 0
        cdef long long small = PyLong_AsLongLongAndOverflow(number, &overflow)
        cdef unsigned long long rest = small
        if overflow:
            rest = PyLong_AsUnsignedLongLong(number)
        elif small < 0:
            rest = 0 - rest
        while rest or first == LONGEST_INTEGER:
            first -= 1
            digits[first] = <char>(c"0" + rest % 10)
            rest //= 10
        if quoted:
            self.write('"', 1)
        if small < 0 and not overflow:
            self.write("-", 1)
        self.write(&digits[first], LONGEST_INTEGER - first)
        return self.write('"', 1) if quoted else 0

    cdef str text(self):
        return PyUnicode_DecodeUTF8(self.start, self.at - self.start, NULL)

    cdef inline int reserve(self, Py_ssize_t size) except -1:
        return self.grow(size) if self.end - self.at < size else 0

    cdef int grow(self, Py_ssize_t size) except -1:
        cdef Py_ssize_t used = self.at - self.start, capacity = 2 * used + size
        cdef char* moved = <char*>PyMem_Realloc(self.start, capacity)
        if moved == NULL:
            raise MemoryError
        self.start, self.at, self.end = moved, moved + used, moved + capacity
        return 0

    cdef inline int write(self, const char* data, Py_ssize_t size) except -1:
        self.reserve(size)
        memcpy(self.at, data, size)
        self.at += size
        return 0

    cdef int new_line(self) except -1:
        cdef const char* indent = self.indent
        cdef Py_ssize_t index, width = len(self.indent)
        self.reserve(1 + width * self.level)
        cdef char* at = self.at
        at[0] = c"\n"
        at += 1
        for _ in range(self.level):
            for index in range(width):
                at[index] = indent[index]
            at += width
        self.at = at
        return 0

    cdef int character(self, unsigned int code) except -1:
        cdef char[2] escape = [c"\\", 0]
        cdef int index
        if is_plain(code) or (code >= 0x7F and not self.ensure_ascii):
            self.reserve(4)
            self.at = put_utf8(self.at, code)
            return 0
        for index in range(SHORT_ESCAPE_COUNT):
            if code == <unsigned int>ESCAPED_CHARACTERS[index]:
                escape[1] = ESCAPE_LETTERS[index]
                return self.write(escape, 2)
        if code < 0x10000:
            return self.unicode_escape(code)
        self.unicode_escape(0xD800 + ((code - 0x10000) >> 10))
        return self.unicode_escape(0xDC00 + (code & 0x3FF))

    cdef int unicode_escape(self, unsigned int unit) except -1:
        cdef const char* hex_digits = "0123456789abcdef"
        cdef char[6] escape = [c"\\", c"u", 0, 0, 0, 0]
        cdef int index
        for index in range(4):
            escape[5 - index] = hex_digits[(unit >> (4 * index)) & 0xF]
        return self.write(escape, 6)
