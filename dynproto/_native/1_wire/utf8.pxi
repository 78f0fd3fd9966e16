# UTF-8, and the objects for strings.

cdef bint is_utf8(const uint8_t* p, const uint8_t* end) noexcept nogil


cdef inline uint64_t load_short(const uint8_t* end, size_t size) noexcept nogil:
    """Load the 1 to 8 bytes before `end`. At worst this also reads a bytes object's header."""
    return load64(end - 8) >> (8 * (8 - size))


cdef inline bint is_ascii(const uint8_t* p, const uint8_t* end) noexcept nogil:
    """The text is in a bytes object."""
    cdef uint64_t seen
    if end - p <= 8:
        return p == end or not load_short(end, end - p) & HIGH_BITS
    seen = load64(end - 8)
    while end - p > 8:
        seen |= load64(p)
        p += 8
    return not seen & HIGH_BITS


cdef inline int character_size(const uint8_t* p, const uint8_t* end) noexcept nogil:
    """Return 0 for what Python's decoder refuses: overlong forms, surrogates, and too high."""
    cdef uint8_t lead = p[0]
    cdef int size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0x80:
        return 1
    if lead < 0xC2 or lead > 0xF4 or end - p < size:
        return 0
    if p[1] < (0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80):
        return 0
    if p[1] > (0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF):
        return 0
    return size if size == 2 or p[2] & 0xC0 == p[size - 1] & 0xC0 == 0x80 else 0


cdef inline PyObject* new_ascii(const void* text, Py_ssize_t size) except NULL nogil:
    if size < 2:  # Python shares these.
        return PyUnicode_DecodeUTF8(<const char*>text, size, NULL)
    cdef PyObject* made = PyUnicode_New(size, 0x7F)
    memcpy(PyUnicode_DATA(made), text, size)
    return made


cdef inline bytes read_bytes(const uint8_t* p, const uint8_t* end):
    return <bytes>own(PyBytes_FromStringAndSize(<const char*>p, end - p))


cdef inline bytes blank_bytes(size_t size):
    return <bytes>own(PyBytes_FromStringAndSize(NULL, size))
