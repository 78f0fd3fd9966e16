# Checking the varints and packed numbers that the scan meets.

cdef inline uint64_t nonzero_bytes(uint64_t word) noexcept nogil:
    return (((word & ~HIGH_BITS) + ~HIGH_BITS) | word) & HIGH_BITS


cdef inline uint64_t shifted(uint64_t word, uint64_t previous, int count) noexcept nogil:
    """Move each byte `count` places on, filling in from the word before."""
    return word << 8 * count | previous >> 64 - 8 * count


cdef bint are_plain_varints(Rule* rule, const uint8_t* p, const uint8_t* end) noexcept nogil:
    """Check eight bytes at a time. False only means that they need a closer look.

    `after_N` marks the bytes that follow N bytes with the continuation bit.
    """
    cdef uint64_t word, suspect = 0, last_byte
    cdef uint64_t more, after_1, after_2, after_4, after_8
    cdef uint64_t old_more = 0, old_1 = 0, old_2 = 0, old_4 = 0, old_8 = 0
    cdef uint64_t excess = LOW_BITS * (0xFE if rule.most != UINT32_MAX else 0xF8)
    while p < end:
        word = load64(p) if end - p >= 8 else load_short(end, end - p)
        p += min(8, end - p)
        more = word & HIGH_BITS
        after_1 = shifted(more, old_more, 1)
        after_2 = after_1 & shifted(after_1, old_1, 1)
        after_4 = after_2 & shifted(after_2, old_2, 2)
        after_8 = after_4 & shifted(after_4, old_4, 4)
        if rule.most == UINT64_MAX:
            last_byte = after_8 & shifted(after_8, old_8, 1)
        else:
            last_byte = after_4 if rule.most == UINT32_MAX else HIGH_BITS
        suspect |= (after_1 & ~nonzero_bytes(word)) | (last_byte & nonzero_bytes(word & excess))
        old_more, old_1, old_2, old_4, old_8 = more, after_1, after_2, after_4, after_8
    return not suspect and byte_before(end) < 0x80


cdef Verdict check_packed(Rule* rule, const uint8_t* p, const uint8_t* end) noexcept nogil:
    cdef const uint8_t* start
    cdef uint64_t raw = 0
    cdef Verdict verdict = AS_WRITTEN
    if p == end:
        return VALID
    if rule.wire_type != VARINT:
        return INVALID if (end - p) & (width_of(rule.wire_type) - 1) else AS_WRITTEN
    if not rule.is_closed and are_plain_varints(rule, p, end):
        return AS_WRITTEN
    while p < end:
        start = p
        p = read_varint_checked(p, end, MAX_VARINT_BYTES, &raw)
        if p == NULL:
            return INVALID
        if not is_as_written(rule, raw, start, p) or rule.is_closed and not is_declared(rule, raw):
            verdict = VALID
    return verdict
