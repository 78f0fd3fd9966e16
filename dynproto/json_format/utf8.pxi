# Character-level pieces that the scanner and the output buffer share.

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
    unsigned int PyUnicode_READ(int kind, const void* data, Py_ssize_t index)
    str PyUnicode_New(Py_ssize_t size, unsigned int largest)


cdef enum:
    SHORT_ESCAPE_COUNT = 8

cdef const char* ESCAPE_LETTERS = b'"\\/bfnrt'
cdef const char* ESCAPED_CHARACTERS = b'"\\/\b\f\n\r\t'


cdef inline char* put_utf8(char* out, unsigned int code) noexcept:
    """Write a code point in up to four bytes, and return the position after it."""
    cdef int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    cdef int index
    for index in range(following, 0, -1):
        out[index] = <char>(0x80 | (code & 0x3F))
        code >>= 6
    out[0] = <char>(code | (0xFF80 >> following if following else 0))
    return out + following + 1
