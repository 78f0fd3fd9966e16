# UTF-8. Every pointer here is into the content of a bytes object.

cdef inline uint64_t load_short(const uint8_t* end, size_t size) noexcept:
    """Load the 1 to 8 bytes before `end`. At worst this also reads the bytes object's header."""
    return load64(end - 8) >> (8 * (8 - size))


cdef inline bint is_ascii(const uint8_t* p, const uint8_t* end) noexcept:
    cdef uint64_t seen
    if end - p <= 8:
        return p == end or not load_short(end, end - p) & HIGH_BITS
    seen = load64(end - 8)
    while end - p > 8:
        seen |= load64(p)
        p += 8
    return not seen & HIGH_BITS


cdef bint is_utf8(const uint8_t* p, const uint8_t* end) noexcept:
    """Accept what Python's decoder does: nothing overlong, no surrogates, nothing too high."""
    cdef uint8_t lead, low, high
    cdef int size, index
    while p < end:
        lead = p[0]
        if lead < 0x80:
            p += 8 if end - p >= 8 and not load64(p) & HIGH_BITS else 1
            continue
        size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
        if lead < 0xC2 or lead > 0xF4 or end - p < size:
            return False
        low = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
        high = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
        if not low <= p[1] <= high:
            return False
        for index in range(2, size):
            if p[index] & 0xC0 != 0x80:
                return False
        p += size
    return True


cdef inline object read_bytes(const uint8_t* p, const uint8_t* end):
    return PyBytes_FromStringAndSize(<const char*>p, end - p)


cdef inline object read_text(const uint8_t* p, const uint8_t* end, bint is_checked):
    """Return a str, or bytes where the schema lets a string be invalid and it is."""
    if end - p > 1 and is_ascii(p, end):
        text = PyUnicode_New(end - p, 0x7F)
        memcpy(PyUnicode_DATA(<PyObject*>text), p, end - p)
        return text
    if is_checked or is_utf8(p, end):
        return PyUnicode_DecodeUTF8(<const char*>p, end - p, NULL)
    return read_bytes(p, end)
