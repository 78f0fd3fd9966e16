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
    uint64_t raw  # the number in a varint or fixed record
    const uint8_t* start
    const uint8_t* payload
    const uint8_t* payload_end  # before a group's end tag
    const uint8_t* end


cdef inline uint64_t load64(const uint8_t* p) noexcept:
    cdef uint64_t word = 0
    memcpy(&word, p, 8)
    return word


cdef inline uint8_t byte_before(const uint8_t* p) noexcept:
    return (p - 1)[0]


cdef inline uint32_t load32(const uint8_t* p) noexcept:
    cdef uint32_t word = 0
    memcpy(&word, p, 4)
    return word


cdef inline const uint8_t* read_varint_checked(
    const uint8_t* p, const uint8_t* end, int most_bytes, uint64_t* raw
) noexcept:
    """Return the position after the varint, or NULL if it is cut off or too long."""
    cdef uint64_t value = 0, byte
    cdef int shift = 0
    if end - p > most_bytes:
        end = p + most_bytes
    while p < end:
        byte = p[0]
        p += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            raw[0] = value
            return p
        shift += 7
    return NULL


cdef inline uint8_t* put_varint(uint8_t* p, uint64_t raw) noexcept:
    """Write before `p`, where there must be room for the longest varint; return the new start."""
    if likely(raw < 0x80):
        (p - 1)[0] = <uint8_t>raw
        return p - 1
    if raw < 1 << 14:
        (p - 2)[0], (p - 1)[0] = <uint8_t>(raw | 0x80), <uint8_t>(raw >> 7)
        return p - 2
    return put_long_varint(p, raw)


cdef inline uint8_t* put_long_varint(uint8_t* p, uint64_t raw) noexcept:
    cdef int size = (bit_length(raw) + 6) // 7
    # Spread the low 56 bits over 8 bytes.
    cdef uint64_t word = raw & 0xFFFFFFFULL | (raw & 0xFFFFFFF0000000ULL) << 4
    word = word & 0x00003FFF00003FFFULL | (word & 0x0FFFC0000FFFC000ULL) << 2
    word = word & 0x007F007F007F007FULL | (word & 0x3F803F803F803F80ULL) << 1
    if likely(size <= 8):
        word = word << 8 * (8 - size) | HIGH_BITS >> 8
        memcpy(p - 8, &word, 8)
        return p - size
    word |= HIGH_BITS
    memcpy(p - size, &word, 8)
    (p - size)[8] = <uint8_t>(raw >> 56)  # Its top bit is the 64th, which a tenth byte follows.
    if size == MAX_VARINT_BYTES:
        (p - 1)[0] = 1
    return p - size


# What follows checks no bounds, so it is only for bytes that the scan accepted.

cdef inline const uint8_t* read_varint(const uint8_t* p, uint64_t* raw) noexcept:
    cdef uint64_t byte = p[0], value = byte & 0x7F
    cdef int shift = 0
    while byte >= 0x80:
        p += 1
        shift += 7
        byte = p[0]
        value |= (byte & 0x7F) << shift
    raw[0] = value
    return p + 1


cdef inline const uint8_t* read_number(const uint8_t* p, int wire_type, uint64_t* raw) noexcept:
    if wire_type == VARINT:
        return read_varint(p, raw)
    if wire_type == FIXED32:
        raw[0] = load32(p)
        return p + 4
    raw[0] = load64(p)
    return p + 8


cdef inline void read_token(const uint8_t* p, Record* record) noexcept:
    """Read a record, taking a group's start and end tags as records of their own."""
    cdef uint64_t tag = 0
    record.start = p
    record.raw = 0
    p = record.payload = read_varint(p, &tag)
    record.tag = <uint32_t>tag
    if tag & 7 == LENGTH_DELIMITED:
        record.payload = read_varint(p, &record.raw)
        p = record.payload + record.raw
    elif tag & 7 != START_GROUP and tag & 7 != END_GROUP:
        p = read_number(p, tag & 7, &record.raw)
    record.payload_end = record.end = p


cdef void find_group_end(Record* group) noexcept:
    cdef Record token = group[0]
    cdef Py_ssize_t depth = 1
    while depth:
        read_token(token.end, &token)
        depth += (token.tag & 7 == START_GROUP) - (token.tag & 7 == END_GROUP)
    group.payload_end = token.start
    group.end = token.end


cdef inline const uint8_t* read_record(const uint8_t* p, Record* record) noexcept:
    read_token(p, record)
    if unlikely(record.tag & 7 == START_GROUP):
        find_group_end(record)
    return record.end


cdef uint32_t read_item(Record* item, Record* payload) noexcept:
    """Return a MessageSet item's number, or 0 if it lacks a part. The first of each part wins."""
    cdef Record part
    cdef const uint8_t* p = item.payload
    cdef uint32_t number = 0
    cdef bint has_number = False, has_payload = False
    while p < item.payload_end:
        p = read_record(p, &part)
        if part.tag == ITEM_NUMBER and not has_number:
            number, has_number = <uint32_t>part.raw, True
        elif part.tag == ITEM_PAYLOAD and not has_payload:
            payload[0], has_payload = part, True
    return number if has_payload else 0


cdef inline int width_of(int wire_type) noexcept:
    return 4 if wire_type == FIXED32 else 8


cdef Py_ssize_t count_packed(Record* record, int wire_type) noexcept:
    cdef const uint8_t* p = record.payload
    cdef Py_ssize_t count = record.end - p
    if wire_type != VARINT:
        return count // width_of(wire_type)
    while record.end - p >= 8:
        count -= (((load64(p) & HIGH_BITS) >> 7) * LOW_BITS) >> 56
        p += 8
    while p < record.end:
        count -= p[0] >> 7
        p += 1
    return count
