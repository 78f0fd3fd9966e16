# Varints and records in memory.

cdef enum:
    VARINT = 0
    FIXED64 = 1
    LENGTH_DELIMITED = 2
    START_GROUP = 3
    END_GROUP = 4
    FIXED32 = 5

    MAX_PREFIX_BYTES = 5
    MAX_VARINT_BYTES = 10

    # A MessageSet item is a group that holds an extension's number and its bytes.
    ITEM_START = 1 << 3 | 3
    ITEM_END = 1 << 3 | 4
    ITEM_NUMBER = 2 << 3 | 0
    ITEM_PAYLOAD = 3 << 3 | 2


cdef struct Record:
    uint32_t tag
    uint64_t raw  # the number in a varint or fixed record, or a length
    const uint8_t* start
    const uint8_t* payload
    const uint8_t* payload_end  # before a group's end tag
    const uint8_t* end


cdef const uint8_t* find_end_tag(const uint8_t* group_content) noexcept nogil
cdef uint32_t read_item(const uint8_t* item, Record* payload) noexcept nogil


cdef inline uint64_t load64(const uint8_t* p) noexcept nogil:
    cdef uint64_t word = 0
    memcpy(&word, p, 8)
    return word


cdef inline uint32_t load32(const uint8_t* p) noexcept nogil:
    cdef uint32_t word = 0
    memcpy(&word, p, 4)
    return word


cdef inline uint8_t byte_before(const uint8_t* p) noexcept nogil:
    return (p - 1)[0]


cdef inline int width_of(int wire_type) noexcept nogil:
    return 4 if wire_type == FIXED32 else 8


cdef inline uint64_t zigzag(int64_t value) noexcept nogil:
    return <uint64_t>value << 1 ^ <uint64_t>(value >> 63)


cdef inline uint64_t unzigzag(uint64_t raw) noexcept nogil:
    return raw >> 1 ^ 0 - (raw & 1)


cdef inline bint is_same_text(const uint8_t* a, const uint8_t* b, size_t size) noexcept nogil:
    """Most names are short enough for two loads, which are quicker than a call."""
    if 8 <= size <= 16:
        return load64(a) == load64(b) and load64(a + size - 8) == load64(b + size - 8)
    if 4 <= size < 8:
        return load32(a) == load32(b) and load32(a + size - 4) == load32(b + size - 4)
    return not memcmp(a, b, size)


cdef inline uint64_t hash_of(const uint8_t* p, size_t size, uint64_t seed) noexcept nogil:
    cdef uint64_t mixed = (seed + size) * GOLDEN, word = 0
    cdef size_t offset = 0
    if size >= 8:
        while offset + 8 < size:
            mixed = (mixed ^ mixed >> 32 ^ load64(p + offset)) * GOLDEN
            offset += 8
        word = load64(p + size - 8)
    elif size >= 4:
        word = <uint64_t>load32(p) << 32 | load32(p + size - 4)
    elif size:
        word = p[0] << 16 | p[size >> 1] << 8 | p[size - 1]
    mixed = (mixed ^ mixed >> 32 ^ word) * GOLDEN
    mixed = (mixed ^ mixed >> 32) * GOLDEN
    return mixed ^ mixed >> 32


# Long varints are read and written a word at a time, since their length seldom can be foreseen.

cdef inline const uint8_t* read_varint_checked(
    const uint8_t* p, const uint8_t* end, int most_bytes, uint64_t* raw
) noexcept nogil:
    """Return the position after the varint, or NULL if it is cut off or too long."""
    cdef uint64_t word, last, value = 0
    cdef int size = 0
    if likely(end - p >= 8):
        word = load64(p)
        last = ~word & HIGH_BITS
        if likely(last != 0):
            last ^= last - 1
            word &= last
            word = word & 0x007F007F007F007FULL | (word & 0x7F007F007F007F00ULL) >> 1
            word = word & 0x00003FFF00003FFFULL | (word & 0x3FFF00003FFF0000ULL) >> 2
            raw[0] = word & 0xFFFFFFFULL | (word & 0x0FFFFFFF00000000ULL) >> 4
            size = bit_length(last) >> 3
            return p + size if size <= most_bytes else NULL
    while size < most_bytes and p + size < end:
        value |= <uint64_t>(p[size] & 0x7F) << 7 * size
        size += 1
        if p[size - 1] < 0x80:
            raw[0] = value
            return p + size
    return NULL


cdef inline bint is_shortest(const uint8_t* start, const uint8_t* end) noexcept nogil:
    """Say whether a varint has no padding, and no bits past the 64th."""
    cdef uint8_t last = byte_before(end)
    return end - start == 1 or (last != 0 and (last == 1 or end - start < MAX_VARINT_BYTES))


cdef inline uint64_t spread_varint(uint64_t raw) noexcept nogil:
    """Return the low 56 bits as 8 bytes, each with its continuation bit."""
    cdef uint64_t word = raw & 0xFFFFFFFULL | (raw & 0xFFFFFFF0000000ULL) << 4
    word = word & 0x00003FFF00003FFFULL | (word & 0x0FFFC0000FFFC000ULL) << 2
    return word & 0x007F007F007F007FULL | (word & 0x3F803F803F803F80ULL) << 1 | HIGH_BITS


cdef inline uint8_t* append_varint(uint8_t* p, uint64_t raw) noexcept nogil:
    """Write at `p`, where there must be room for the longest varint; return its end."""
    if likely(raw < 0x80):
        p[0] = <uint8_t>raw
        return p + 1
    cdef int size = (bit_length(raw) + 6) // 7
    cdef uint64_t word = spread_varint(raw)
    memcpy(p, &word, 8)
    p[8], p[9] = <uint8_t>(raw >> 56), 1  # That byte's top bit is the 64th, which a tenth follows.
    p[size - 1] = <uint8_t>(raw >> 7 * (size - 1))
    return p + size


cdef inline uint8_t* prepend_varint(uint8_t* p, uint64_t raw) noexcept nogil:
    """Write before `p`, where there must be room for the longest varint; return its start."""
    if likely(raw < 0x80):
        (p - 1)[0] = <uint8_t>raw
        return p - 1
    if raw < 1 << 14:
        (p - 2)[0], (p - 1)[0] = <uint8_t>(raw | 0x80), <uint8_t>(raw >> 7)
        return p - 2
    cdef int size = (bit_length(raw) + 6) // 7
    cdef uint64_t word = spread_varint(raw)
    if likely(size <= 8):
        word = word << 8 * (8 - size) & UINT64_MAX >> 1
        memcpy(p - 8, &word, 8)
    else:
        (p - 1)[0] = 1
        memcpy(p - size, &word, 8)
        (p - size)[8] = <uint8_t>(raw >> 56)
    return p - size


# What follows checks no bounds, so it is only for bytes that the scan accepted.

cdef inline const uint8_t* read_varint(const uint8_t* p, uint64_t* raw) noexcept nogil:
    cdef uint64_t byte = p[0], value = byte & 0x7F
    cdef int shift = 0
    while unlikely(byte >= 0x80):
        p += 1
        shift += 7
        byte = p[0]
        value |= (byte & 0x7F) << shift
    raw[0] = value
    return p + 1


cdef inline const uint8_t* read_number(
    const uint8_t* p, int wire_type, uint64_t* raw
) noexcept nogil:
    if wire_type == VARINT:
        return read_varint(p, raw)
    raw[0] = load32(p) if wire_type == FIXED32 else load64(p)
    return p + width_of(wire_type)


cdef inline void read_token(const uint8_t* p, Record* record) noexcept nogil:
    """Read a record, taking a group's start and end tags as records of their own."""
    cdef uint64_t tag = 0, raw = 0
    record.start = p
    p = record.payload = read_varint(p, &tag)
    if tag & 7 == LENGTH_DELIMITED:
        record.payload = read_varint(p, &raw)
        p = record.payload + raw
    elif likely(tag & 7 != START_GROUP and tag & 7 != END_GROUP):
        p = read_number(p, tag & 7, &raw)
    record.tag, record.raw = <uint32_t>tag, raw
    record.payload_end = record.end = p


cdef inline const uint8_t* read_record(const uint8_t* p, Record* record) noexcept nogil:
    cdef uint64_t end_tag = 0
    read_token(p, record)
    if unlikely(record.tag & 7 == START_GROUP):
        record.payload_end = find_end_tag(record.payload)
        record.end = read_varint(record.payload_end, &end_tag)
    return record.end


cdef inline size_t count_packed(const uint8_t* p, const uint8_t* end, int wire_type) noexcept nogil:
    cdef size_t count = end - p
    if wire_type != VARINT:
        return count // width_of(wire_type)
    while end - p >= 8:
        count -= (((load64(p) & HIGH_BITS) >> 7) * LOW_BITS) >> 56
        p += 8
    while p < end:
        count -= p[0] >> 7
        p += 1
    return count
