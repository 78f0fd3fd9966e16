# Checking bytes that no scan has seen, without the GIL.
#
# SLACK bytes can be read after a record, so a tag and a number are read before it is known that
# they are whole: a loop that ends past its `end` has met a fault. NULL or 0 stands for whatever is
# faulty or merely unusual, such as a group.

cdef extern from *:
    const uint64_t HIGH_BITS "UINT64_C(0x8080808080808080)"
    const uint64_t LOW_BITS "UINT64_C(0x0101010101010101)"

cdef bytes _MASKS = b"\x80" * 16 + bytes(16)
cdef const uint8_t* HIGH_THEN_ZERO = _MASKS


cdef inline uint64_t load_word(const uint8_t* at) noexcept nogil:
    cdef uint64_t word = 0
    memcpy(&word, at, 8)
    return word


cdef inline const uint8_t* take_varint(const uint8_t* at, uint64_t* raw) noexcept nogil:
    """Up to eight bytes take no branch on their number, which seldom can be foreseen."""
    if at[0] < 0x80:
        raw[0] = at[0]
        return at + 1
    cdef uint64_t word = load_word(at), ends = ~word & HIGH_BITS
    cdef uint64_t kept = ends ^ ends - 1
    word &= kept
    word = word & 0x007F007F007F007FULL | (word & 0x7F007F007F007F00ULL) >> 1
    word = word & 0x00003FFF00003FFFULL | (word & 0x3FFF00003FFF0000ULL) >> 2
    raw[0] = word & 0xFFFFFFFULL | (word & 0x0FFFFFFF00000000ULL) >> 4
    if likely(ends != 0):
        return at + ((kept & LOW_BITS) * LOW_BITS >> 56)
    raw[0] |= <uint64_t>(at[8] & 0x7F) << 56
    if at[8] < 0x80:
        return at + 9
    raw[0] |= <uint64_t>at[9] << 63
    return at + 10 if at[9] < 0x80 else NULL


cdef inline const uint8_t* skip_varint(const uint8_t* at) noexcept nogil:
    cdef uint64_t unused = 0
    return take_varint(at, &unused)


cdef const uint8_t* take_long_prefix(const uint8_t* at, uint64_t* raw) noexcept nogil:
    cdef const uint8_t* after = take_varint(at, raw)
    return after if after != NULL and after - at <= 5 and not raw[0] >> 32 else NULL


cdef inline const uint8_t* take_prefix(const uint8_t* at, uint64_t* raw) noexcept nogil:
    """Read a tag or a length."""
    cdef uint64_t longer = 0  # Only this needs an address, so the caller's stays in a register.
    if likely(at[0] < 0x80):
        raw[0] = at[0]
        return at + 1
    if likely(at[1] < 0x80):
        raw[0] = at[0] - 0x80 + (<uint64_t>at[1] << 7)
        return at + 2
    at = take_long_prefix(at, &longer)
    raw[0] = longer
    return at


cdef inline const uint8_t* take_length(
    const uint8_t* at, const uint8_t* end, uint64_t* size
) noexcept nogil:
    at = take_prefix(at, size)
    return at if likely(at != NULL and <int64_t>size[0] <= end - at) else NULL


cdef inline const uint8_t* take_tag(
    const Work* work, const Shape* shape, const uint8_t* at, uint64_t* tag, Part** part
) noexcept nogil:
    """`part` is NULL for an unknown field."""
    tag[0], part[0] = at[0], shape.by_tag[at[0]]
    if likely(part[0] != NULL):
        return at + 1
    at = take_prefix(at, tag)
    if unlikely(at == NULL or tag[0] < 8):
        return NULL
    part[0] = known_part(shape, &work.reader, <uint32_t>tag[0])
    return at


cdef inline bint is_text(const uint8_t* at, size_t size) noexcept nogil:
    cdef const uint8_t* masks = HIGH_THEN_ZERO + 16 - min(size, <size_t>16)
    cdef uint64_t high = load_word(at) & load_word(masks) | load_word(at + 8) & load_word(masks + 8)
    return likely(size <= 16 and not high) or is_utf8(at, at + size)


cdef int check_message(
    Work* work, const Shape* shape, const uint8_t* at, const uint8_t* end, int room
) except -1 nogil:
    """`room` is how many levels may follow."""
    cdef uint64_t tag = 0
    cdef Part* part = NULL
    while at < end:
        at = take_tag(work, shape, at, &tag, &part)
        if likely(at != NULL):
            at = check_value(work, part, tag, at, end, room)
        if unlikely(at == NULL):
            return 0
    return at == end


cdef inline const uint8_t* check_value(
    Work* work, Part* part, uint64_t tag, const uint8_t* at, const uint8_t* end, int room
) except? NULL nogil:
    cdef uint64_t size = 0
    cdef bint is_sound = True
    if tag & 7 == VARINT:
        return skip_varint(at)
    if tag & 7 != LENGTH_DELIMITED:
        return at + 8 if tag & 7 == FIXED64 else at + 4 if tag & 7 == FIXED32 else NULL
    at = take_length(at, end, &size)
    if unlikely(at == NULL):
        return NULL
    if unlikely(part == NULL):
        return at + size
    if part.form == MESSAGE:
        is_sound = room and check_message(
            work, child_shape(part, &work.reader), at, at + size, room - 1
        )
    elif part.form < STRING:
        is_sound = is_packed_whole(part, at, at + size)
    elif part.checks_utf8:
        is_sound = is_text(at, size)
    return at + size if likely(is_sound) else NULL


cdef bint is_packed_whole(const Part* part, const uint8_t* at, const uint8_t* end) noexcept nogil:
    if part.wire_type != VARINT:
        return not (end - at) & (3 if part.wire_type == FIXED32 else 7)
    while at != NULL and at < end:
        at = skip_varint(at)
    return at == end
