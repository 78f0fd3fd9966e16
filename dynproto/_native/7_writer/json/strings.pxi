# The contents of JSON strings: escapes, base64, and what else a field may find in quotes.
#
# Each is followed by a closing quote or a NUL, which no rule here accepts.

cdef const char* ESCAPE_LETTERS = b'"\\/bfnrt'
cdef const char* ESCAPED_CHARACTERS = b'"\\/\b\f\n\r\t'

cdef enum:
    ESCAPE_COUNT = 8
    NOT_BASE64 = 64

# The value of each letter of both alphabets.
cdef uint8_t[256] SEXTETS


cdef void fill_sextets() noexcept:
    cdef bytes letters = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    cdef int value
    memset(SEXTETS, NOT_BASE64, 256)
    for value in range(64):
        SEXTETS[letters[value]] = value
    SEXTETS[c"-"], SEXTETS[c"_"] = SEXTETS[c"+"], SEXTETS[c"/"]


fill_sextets()


cdef bint write_quoted(Writer out, JsonField member, const uint8_t* start, size_t size) except -1:
    """Write what a string in valid UTF-8 stands for, or return False with nothing written."""
    cdef Numeral numeral
    cdef bint is_negative
    if member.field.is_string:
        write_string(out, member.field.rule, start, size)
        return True
    if member.field.is_enum:
        return write_enum_name(out, member.field.rule, member.names, start, size)
    if member.field.is_bytes:
        return write_base64(out, member, start, size)
    is_negative = start[0] == c"-"
    return (
        read_numeral(start + is_negative, &numeral)
        and numeral.end == start + size
        and write_numeral(out, member.field.rule, &numeral, is_negative)
    )


cdef bint write_base64(Writer out, JsonField member, const uint8_t* at, size_t size) except -1:
    cdef uint32_t bits, first, second, third, fourth, faults = 0
    while size and at[size - 1] == c"=":
        size -= 1
    if not size:
        write_string(out, member.field.rule, at, 0)
        return True
    cdef const uint8_t* whole_end = at + size - size % 4
    out.open(member.field)
    cdef uint8_t* to = room_for(out, size + 3)
    while at < whole_end:
        first, second = SEXTETS[at[0]], SEXTETS[at[1]]
        third, fourth = SEXTETS[at[2]], SEXTETS[at[3]]
        faults |= first | second | third | fourth
        bits = first << 18 | second << 12 | third << 6 | fourth
        to[0], to[1], to[2] = <uint8_t>(bits >> 16), <uint8_t>(bits >> 8), <uint8_t>bits
        at += 4
        to += 3
    if size % 4:
        # If one letter is left, the second is what follows the letters, and so is a fault.
        first, second = SEXTETS[at[0]], SEXTETS[at[1]]
        third = SEXTETS[at[2]] if size % 4 == 3 else 0
        faults |= first | second | third
        to[0], to[1] = <uint8_t>(first << 2 | second >> 4), <uint8_t>(second << 4 | third >> 2)
        to += size % 4 - 1
    if faults & NOT_BASE64:
        out.discard()
        return False
    out.at = to
    out.close_to(out.depth - 1)
    return True


cdef const uint8_t* closing_quote(const uint8_t* at, const uint8_t* end) except NULL:
    while True:
        at = pass_plain(at, end, c'"')
        if at[0] == c'"':
            return at
        if at[0] != c"\\" or at[1] < 0x20:
            raise ValueError
        at += 2


cdef uint8_t* unescape(const uint8_t* at, const uint8_t* close, uint8_t* to) except NULL:
    """Return the end of the UTF-8, which is never longer than its spelling."""
    cdef uint32_t code, low
    cdef int index
    while at < close:
        if at[0] != c"\\":
            to[0] = at[0]
            to += 1
            at += 1
        elif at[1] == c"u":
            code = code_unit(at)
            at += 6
            if 0xD800 <= code < 0xE000:
                low = code_unit(at) if at[0] == c"\\" and at[1] == c"u" else 0
                if code >= 0xDC00 or not 0xDC00 <= low < 0xE000:
                    raise ValueError
                code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00)
                at += 6
            to = append_utf8(to, code)
        else:
            for index in range(ESCAPE_COUNT):
                if ESCAPE_LETTERS[index] == at[1]:
                    break
            else:
                raise ValueError
            to[0] = ESCAPED_CHARACTERS[index]
            to += 1
            at += 2
    return to


cdef inline int code_unit(const uint8_t* escape) except -1:
    cdef int code = 0, index, digit
    for index in range(2, 6):
        digit = hex_value(escape[index])
        if digit < 0:
            raise ValueError
        code = code * 16 + digit
    return code


cdef inline uint8_t* append_utf8(uint8_t* to, uint32_t code) noexcept:
    cdef int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    cdef int index
    for index in range(following, 0, -1):
        to[index] = 0x80 | (code & 0x3F)
        code >>= 6
    to[0] = <uint8_t>(code | (0xFF80 >> following if following else 0))
    return to + following + 1
