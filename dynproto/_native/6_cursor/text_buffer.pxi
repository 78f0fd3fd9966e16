# Valid UTF-8 that is written into a str's own memory, so that ASCII text needs no copy at the end.
#
# Nothing is stored without a `reserve` of at least its size just before. Each gives SLACK bytes
# more, so that short pieces can be written with stores of a fixed size.

cdef enum:
    SLACK = 64
    FIRST_CAPACITY = 440
    LARGEST_GUESS = 1 << 24


cdef struct Buffer:
    char* at
    char* end  # SLACK before the real one
    char* start
    PyObject* text  # owned, and seen by nobody else
    bint has_high_bytes


cdef int start_buffer(Buffer* buffer, Py_ssize_t capacity) except -1:
    capacity = min(max(capacity, FIRST_CAPACITY), LARGEST_GUESS)
    release_buffer(buffer)
    buffer.text = PyUnicode_New(capacity, 0x7F)
    buffer.start = buffer.at = <char*>PyUnicode_DATA(buffer.text)
    buffer.end, buffer.has_high_bytes = buffer.start + capacity - SLACK, False
    return 0


cdef inline void release_buffer(Buffer* buffer) noexcept nogil:
    Py_XDECREF(buffer.text)
    buffer.text = NULL


cdef object take_text(Buffer* buffer):
    """Return what was written. The buffer must be started again."""
    if buffer.has_high_bytes:
        return decode_valid(<const uint8_t*>buffer.start, <const uint8_t*>buffer.at)
    PyUnicode_Resize(&buffer.text, buffer.at - buffer.start)
    return <object>buffer.text


ctypedef fused Character:
    uint8_t
    uint16_t
    uint32_t


cdef object decode_valid(const uint8_t* start, const uint8_t* end):
    """Decode valid UTF-8. Python's own decoder would start again each time that it has to widen."""
    cdef const uint8_t* at = start
    cdef Py_ssize_t count = end - start
    cdef uint8_t lead = 0
    while at < end:
        if end - at >= 8 and not load64(at) & HIGH_BITS:
            at += 8
            continue
        for _ in range(min(end - at, 8)):
            count -= at[0] & 0xC0 == 0x80
            lead = max(lead, at[0])
            at += 1
    text = own(PyUnicode_New(
        count, 0x7F if lead < 0x80 else 0xFF if lead < 0xC4 else 0xFFFF if lead < 0xF0 else 0x10FFFF
    ))
    cdef void* characters = PyUnicode_DATA(<PyObject*>text)
    if lead < 0xC4:
        widen(<uint8_t*>characters, start, end)
    elif lead < 0xF0:
        widen(<uint16_t*>characters, start, end)
    else:
        widen(<uint32_t*>characters, start, end)
    return text


cdef void widen(Character* out, const uint8_t* at, const uint8_t* end) noexcept nogil:
    cdef uint8_t eight[8]
    cdef int index, size
    while at < end:
        if end - at >= 8 and not load64(at) & HIGH_BITS:
            memcpy(eight, at, 8)
            for index in range(8):
                out[index] = eight[index]
            out += 8
            at += 8
            continue
        while at < end and at[0] < 0x80:
            out[0] = at[0]
            out += 1
            at += 1
        while at < end and at[0] >= 0x80:
            size = 2 if at[0] < 0xE0 else 3 if at[0] < 0xF0 else 4
            out[0] = <Character>code_point(at, size)
            out += 1
            at += size


cdef inline uint32_t code_point(const uint8_t* text, int size) noexcept nogil:
    cdef uint32_t code = text[0] if size == 1 else text[0] & (0x7F >> size)
    cdef int index
    for index in range(1, size):
        code = code << 6 | text[index] & 0x3F
    return code


cdef inline char* reserve(Buffer* buffer, Py_ssize_t size) except NULL nogil:
    """Return where to write. The caller then moves `buffer.at`."""
    return buffer.at if likely(buffer.end - buffer.at >= size) else grow(buffer, size)


cdef char* grow(Buffer* buffer, Py_ssize_t size) except NULL with gil:
    cdef Py_ssize_t used = buffer.at - buffer.start, capacity = 2 * used + size + SLACK
    PyUnicode_Resize(&buffer.text, capacity)
    buffer.start = <char*>PyUnicode_DATA(buffer.text)
    buffer.at, buffer.end = buffer.start + used, buffer.start + capacity - SLACK
    return buffer.at


cdef inline char* put_spaces(char* at, Py_ssize_t count) noexcept nogil:
    memset(at, c" ", 32)
    if unlikely(count > 32):
        memset(at, c" ", count)
    return at + count


cdef inline int write(Buffer* buffer, const void* text, Py_ssize_t size) except -1 nogil:
    buffer.at = put(reserve(buffer, size), text, size)
    return 0


cdef int write_str(Buffer* buffer, str text) except -1:
    cdef Py_ssize_t size = 0
    cdef const char* start = PyUnicode_AsUTF8AndSize(<PyObject*>text, &size)
    buffer.has_high_bytes |= size != len(text)
    return write(buffer, start, size)


cdef inline uint64_t holds_byte(uint64_t word, uint8_t byte) noexcept nogil:
    """The result has a high bit set if an ASCII word has this byte."""
    return (word ^ LOW_BITS * byte) - LOW_BITS


cdef inline uint64_t holds_unusual(uint64_t word) noexcept nogil:
    """The result has a high bit set if the word has more than printable ASCII, or `"` or `\\`."""
    cdef uint64_t outside = word | (word + LOW_BITS) | (word - LOW_BITS * 0x20)
    return outside | holds_byte(word, c'"') | holds_byte(word, c"\\")


cdef inline bint copy_if_plain(
    char* at, const uint8_t* text, size_t size, uint8_t quote
) noexcept nogil:
    """Copy a text, and say whether it has nothing unusual, and no `quote` either."""
    cdef uint64_t word = 0, found = 0
    cdef uint32_t low = 0, high = 0
    cdef size_t offset = 0
    if size >= 8:
        while size - offset > 8:
            word = load64(text + offset)
            memcpy(at + offset, &word, 8)
            found |= holds_unusual(word) | holds_byte(word, quote)
            offset += 8
        word = load64(text + size - 8)
        memcpy(at + size - 8, &word, 8)
    elif size >= 4:
        memcpy(&low, text, 4)
        memcpy(&high, text + size - 4, 4)
        memcpy(at, &low, 4)
        memcpy(at + size - 4, &high, 4)
        word = <uint64_t>high << 32 | low
    elif size:
        at[0], at[size >> 1], at[size - 1] = text[0], text[size >> 1], text[size - 1]
        word = (LOW_BITS * text[0]) << 16 | text[size >> 1] << 8 | text[size - 1]
    else:
        return True
    return not (found | holds_unusual(word) | holds_byte(word, quote)) & HIGH_BITS
