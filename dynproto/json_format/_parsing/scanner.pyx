"""Turns well-formed JSON text into dicts and lists, as `_syntax.read_json` does.

It gives up on anything else with a bare ValueError, and `read_json` then words the error.

Every read is in bounds for one reason: the text ends in a NUL, no rule accepts a NUL, and the
cursor moves only over bytes that a rule has accepted.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport floor
from libc.string cimport memcmp, memcpy, strncmp

from dynproto._support.floats cimport read_double

from dynproto.json_format._parsing.syntax import deepest_nesting, read_integer, read_json, read_real

include "../utf8.pxi"


cdef enum:
    MOST_SHARED_KEYS = 1024
    BYTES_PER_SHARED_KEY = 64
    # A double holds this many decimal digits exactly, and a long long holds this many.
    EXACT_DOUBLE_DIGITS = 15
    EXACT_INTEGER_DIGITS = 18

cdef double[EXACT_DOUBLE_DIGITS + 1] POWERS_OF_TEN = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
]


def scan(str text not None, int limit):
    """Return the one value in `text`, for a parser that allows `limit` levels of messages."""
    cdef Scanner scanner
    try:
        scanner = scanner_over(text)
        value = scanner.value(deepest_nesting(limit))
        scanner.expect_end()
        return value
    except ValueError:
        pass
    return read_json(text, limit)


cdef Scanner scanner_over(str text):
    cdef Scanner scanner = Scanner.__new__(Scanner)
    cdef Py_ssize_t size, key_count = 1
    if PyUnicode_IS_ASCII(text):
        scanner.source = text
        scanner.at, size = <const unsigned char*>PyUnicode_DATA(text), len(text)
    else:
        scanner.source = text.encode()
        scanner.at, size = <bytes>scanner.source, len(scanner.source)
    scanner.end = scanner.at + size
    while key_count < MOST_SHARED_KEYS and key_count * BYTES_PER_SHARED_KEY < size:
        key_count *= 2
    scanner.keys = [""] * key_count
    return scanner


cdef inline str ascii_string(const unsigned char* start, Py_ssize_t size):
    cdef str text = PyUnicode_New(size, 127)
    memcpy(PyUnicode_DATA(text), start, size)
    return text


cdef inline bint is_digit(unsigned char byte) noexcept:
    return b"0" <= byte <= b"9"


@cython.final
cdef class Scanner:
    cdef unsigned char peek(self) noexcept:
        """Pass white space, and return the byte after it."""
        cdef const unsigned char* at = self.at
        while at[0] == b" " or at[0] == b"\n" or at[0] == b"\r" or at[0] == b"\t":
            at += 1
        self.at = at
        return at[0]

    cdef int expect_end(self) except -1:
        self.peek()
        if self.at != self.end:
            raise ValueError
        return 0

    cdef bint opens(self, unsigned char closer) noexcept:
        """Pass an opening bracket and say whether anything follows. If not, pass `closer` too."""
        self.at += 1
        if self.peek() != closer:
            return True
        self.at += 1
        return False

    cdef str key(self):
        """Read a key and its colon."""
        if self.peek() != b'"':
            raise ValueError
        key = self.string(True)
        if self.peek() != b":":
            raise ValueError
        self.at += 1
        return key

    cdef object value(self, int room):
        cdef unsigned char first = self.peek()
        if first == b'"':
            return self.string(False)
        if first == b"{" and room:
            return self.members(room - 1)
        if first == b"[" and room:
            return self.items(room - 1)
        if first == b"t":
            return self.word("true", 4, True)
        if first == b"f":
            return self.word("false", 5, False)
        if first == b"n":
            return self.word("null", 4, None)
        return self.number()

    cdef dict members(self, int room):
        cdef dict members = {}
        cdef Py_ssize_t count = 0
        if not self.opens(b"}"):
            return members
        while True:
            key = self.key()
            members[key] = self.value(room)
            count += 1
            if len(members) != count:
                raise ValueError
            if not self.has_more(b"}"):
                return members

    cdef list items(self, int room):
        cdef list items = []
        if not self.opens(b"]"):
            return items
        while True:
            items.append(self.value(room))
            if not self.has_more(b"]"):
                return items

    cdef bint has_more(self, unsigned char closer) except -1:
        cdef unsigned char mark = self.peek()
        if mark != b"," and mark != closer:
            raise ValueError
        self.at += 1
        return mark != closer

    cdef object word(self, const char* spelling, size_t size, object meaning):
        if strncmp(<const char*>self.at, spelling, size):
            raise ValueError
        self.at += size
        return meaning

    cdef str string(self, bint is_key):
        cdef const unsigned char* start = self.at + 1
        cdef const unsigned char* at = start
        cdef unsigned char seen = 0
        while at[0] >= b" " and at[0] != b'"' and at[0] != b"\\":
            seen |= at[0]
            at += 1
        if at[0] != b'"':
            return self.escaped_string(start)
        self.at = at + 1
        if seen & 0x80:
            return PyUnicode_DecodeUTF8(<const char*>start, at - start, NULL)
        return self.shared_key(start, at - start) if is_key else ascii_string(start, at - start)

    cdef str shared_key(self, const unsigned char* start, Py_ssize_t size):
        """Return an ASCII key, reusing the object (and so the hash) of an earlier equal one."""
        # An empty key reads its own closing quote and the opening one.
        cdef size_t slot = size * 131 + start[0] * 31 + start[size // 2] * 7 + start[size - 1]
        slot &= len(self.keys) - 1
        cdef str key = <str>self.keys[slot]
        if len(key) != size or memcmp(PyUnicode_DATA(key), start, size):
            key = ascii_string(start, size)
            self.keys[slot] = key
        return key

    cdef str escaped_string(self, const unsigned char* start):
        cdef const unsigned char* close = start
        while close[0] != b'"':
            close += close[0] == b"\\"
            if close[0] < b" ":
                raise ValueError
            close += 1
        # No escape is shorter than its UTF-8, so the written length is room enough.
        if self.unescaped is None:
            self.unescaped = bytearray()
        if len(self.unescaped) < close - start:
            PyByteArray_Resize(self.unescaped, close - start)
        cdef char* first = PyByteArray_AS_STRING(self.unescaped)
        cdef char* out = first
        self.at = start
        while self.at < close:
            if self.at[0] == b"\\":
                out = put_utf8(out, self.escape())
            else:
                out[0] = self.at[0]
                out += 1
                self.at += 1
        self.at += 1
        # Strict decoding is what refuses an unpaired surrogate.
        return PyUnicode_DecodeUTF8(first, out - first, NULL)

    cdef unsigned int escape(self) except? 0:
        cdef unsigned char letter = self.at[1]
        cdef unsigned int code, low
        cdef int index
        self.at += 2
        if letter != b"u":
            for index in range(SHORT_ESCAPE_COUNT):
                if ESCAPE_LETTERS[index] == letter:
                    return ESCAPED_CHARACTERS[index]
            raise ValueError
        code = self.hex_digits()
        if 0xD800 <= code < 0xDC00 and self.at[0] == b"\\" and self.at[1] == b"u":
            self.at += 2
            low = self.hex_digits()
            if not 0xDC00 <= low < 0xE000:
                raise ValueError
            return 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00)
        return code

    cdef unsigned int hex_digits(self) except? 0:
        cdef unsigned int code = 0
        cdef unsigned char letter
        for _ in range(4):
            letter = self.at[0] | 0x20
            if is_digit(self.at[0]):
                code = code * 16 + (self.at[0] - c"0")
            elif b"a" <= letter <= b"f":
                code = code * 16 + (letter - c"a" + 10)
            else:
                raise ValueError
            self.at += 1
        return code

    cdef object number(self):
        cdef const unsigned char* start = self.at
        cdef bint is_negative = start[0] == b"-"
        cdef unsigned long long total = 0, exponent = 0
        cdef Py_ssize_t whole, fraction = 0, exponent_digits = 0
        cdef double real
        self.at += is_negative
        whole = self.digits(&total)
        if whole > 1 and start[is_negative] == b"0":
            raise ValueError
        if self.at[0] == b".":
            self.at += 1
            fraction = self.digits(&total)
        if self.at[0] == b"e" or self.at[0] == b"E":
            self.at += 1 + (self.at[1] == b"+" or self.at[1] == b"-")
            exponent_digits = self.digits(&exponent)
        if not fraction and not exponent_digits:
            if whole > EXACT_INTEGER_DIGITS or (is_negative and not total):
                return read_integer(ascii_string(start, self.at - start))
            return -<long long>total if is_negative else <long long>total
        if not exponent_digits and is_negative + whole + fraction <= EXACT_DOUBLE_DIGITS:
            # Both operands are exact, so the quotient is correctly rounded.
            real = <double>total / POWERS_OF_TEN[fraction]
            return -real if is_negative else real
        real = read_double(<const char*>start, <const char*>self.at)
        if real == floor(real):
            return read_real(ascii_string(start, self.at - start))
        return real

    cdef Py_ssize_t digits(self, unsigned long long* total) except -1:
        """Add at least one digit to a total, which wraps if there are many. Return their count."""
        cdef const unsigned char* at = self.at
        cdef unsigned long long running = total[0]
        while is_digit(at[0]):
            running = running * 10 + (at[0] - c"0")
            at += 1
        cdef Py_ssize_t count = at - self.at
        if not count:
            raise ValueError
        self.at, total[0] = at, running
        return count
