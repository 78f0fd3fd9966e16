# The characters of JSON's strings: escapes, base64 and times.

cdef enum:
    LONGEST_ESCAPE = 12
    # A string is escaped this much at a time, so that the room for the worst case stays small.
    SLICE = 1024
    LONGEST_TIME = 64

cdef bytes ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
cdef char base64_pairs[2 * 4096]
# The letter that follows the backslash, for each ASCII character that has a short escape.
cdef char short_escapes[128]


cdef void fill_tables() noexcept:
    cdef const char* alphabet = ALPHABET
    cdef const char* escaped = b'"\\\b\f\n\r\t'
    cdef const char* letters = b'"\\bfnrt'
    cdef int index
    for index in range(4096):
        base64_pairs[2 * index] = alphabet[index >> 6]
        base64_pairs[2 * index + 1] = alphabet[index & 63]
    for index in range(7):
        short_escapes[<int>escaped[index]] = letters[index]


fill_tables()


cdef int escape(
    Buffer* out, const uint8_t* text, const uint8_t* end, bint ensure_ascii
) except -1 nogil:
    """Write the content of a string. Return 1 if it is not valid UTF-8."""
    cdef const uint8_t* stop
    cdef uint8_t byte
    cdef char* at
    cdef int size
    while text < end:
        stop = text + min(end - text, <Py_ssize_t>SLICE)
        at = reserve(out, 6 * (stop - text) + LONGEST_ESCAPE)
        while text < stop:
            byte = text[0]
            size = character_size(text, end)
            if byte < 0x80 and short_escapes[byte]:
                at[0], at[1] = c"\\", short_escapes[byte]
                at += 2
            elif not size:
                return 1
            elif byte < 0x20 or byte >= 0x7F and ensure_ascii:
                at = put_code_point(at, text, size)
            elif size == 1:
                at[0] = byte
                at += 1
            else:
                at, out.has_high_bytes = put(at, text, size), True
            text += size
        out.at = at
    return 0


cdef inline char* put_code_point(char* at, const uint8_t* text, int size) noexcept nogil:
    cdef uint32_t code = code_point(text, size)
    if code < 0x10000:
        return put_unit(at, code)
    return put_unit(put_unit(at, 0xD800 + ((code - 0x10000) >> 10)), 0xDC00 + (code & 0x3FF))


cdef inline char* put_unit(char* at, uint32_t unit) noexcept nogil:
    cdef const char* digits = "0123456789abcdef"
    at[0], at[1] = c"\\", c"u"
    at[2], at[3] = digits[unit >> 12], digits[unit >> 8 & 15]
    at[4], at[5] = digits[unit >> 4 & 15], digits[unit & 15]
    return at + 6


cdef inline Py_ssize_t base64_size(const Value* value) noexcept nogil:
    return (value.end - value.start + 2) // 3 * 4


cdef char* put_base64(char* at, const uint8_t* data, const uint8_t* end) noexcept nogil:
    """Takes exactly `base64_size` bytes of room."""
    cdef uint32_t bits
    while end - data >= 3:
        bits = <uint32_t>data[0] << 16 | <uint32_t>data[1] << 8 | data[2]
        memcpy(at, &base64_pairs[2 * (bits >> 12)], 2)
        memcpy(at + 2, &base64_pairs[2 * (bits & 4095)], 2)
        data += 3
        at += 4
    if data == end:
        return at
    bits = <uint32_t>data[0] << 16 | (<uint32_t>data[1] << 8 if end - data == 2 else 0)
    memcpy(at, &base64_pairs[2 * (bits >> 12)], 2)
    at[2], at[3] = base64_pairs[2 * (bits & 4095)] if end - data == 2 else c"=", c"="
    return at + 4


cdef char* put_timestamp(char* at, int64_t seconds, int64_t nanos) noexcept nogil:
    """Return NULL for what is left to `format_timestamp`: all but the years 1970 to 2514."""
    if not 0 <= seconds < <int64_t>1 << 34 or not 0 <= nanos < 1_000_000_000:
        return NULL
    # Years start on 1 March here, so that a leap day is the last of its year, and of its era.
    cdef uint32_t days = seconds // 86_400 + 719_468, second = seconds % 86_400
    cdef uint32_t era = days // 146_097, day = days % 146_097
    cdef uint32_t year = (day - day // 1_460 + day // 36_524 - day // 146_096) // 365
    day -= 365 * year + year // 4 - year // 100
    cdef uint32_t month = (5 * day + 2) // 153
    year += 400 * era + (month >= 10)
    at = put_pair(put_pair(at, year // 100, 0) - 1, year % 100, c"-")
    at = put_pair(at, (month + 2) % 12 + 1, c"-")
    at = put_pair(at, day - (153 * month + 2) // 5 + 1, c"T")
    at = put_pair(put_pair(at, second // 3600, c":"), second // 60 % 60, c":")
    return put(put_fraction(put_pair(at, second % 60, 0) - 1, nanos), "Z", 1)


cdef char* put_duration(char* at, int64_t seconds, int64_t nanos) noexcept nogil:
    """Return NULL for what is left to `format_duration`: the negative and the very long."""
    if not 0 <= seconds < <int64_t>1 << 34 or not 0 <= nanos < 1_000_000_000:
        return NULL
    return put(put_fraction(put_integer(at, seconds, False), nanos), "s", 1)


cdef inline char* put_pair(char* at, uint32_t number, char after) noexcept nogil:
    at[0], at[1], at[2] = c"0" + number // 10, c"0" + number % 10, after
    return at + 3


cdef char* put_fraction(char* at, uint32_t nanos) noexcept nogil:
    if not nanos:
        return at
    put_integer(at, 1_000_000_000 + nanos, False)
    at[0] = c"."
    return at + (10 if nanos % 1_000 else 7 if nanos % 1_000_000 else 4)
