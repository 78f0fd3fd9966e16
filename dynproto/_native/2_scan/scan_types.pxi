# What the scan's short way needs of its long way.

cdef struct Scan:
    int32_t epoch
    unsigned facts
    size_t flaw_count
    int least_room
    int checked_room  # from here down, the stack is checked
    int known_room  # the greater of the two
    const uint8_t* fault  # the innermost faulty record
    Span* span
    uint64_t** marks  # NULL unless flaws are marked; it holds NULL until the first


# What has been read of one message.
cdef struct Level:
    uint64_t seen  # since the last record that was out of place
    uint64_t earlier
    uint32_t next_number  # the least that may follow, among the fields that share a bit


cdef enum Verdict:
    INVALID
    VALID
    AS_WRITTEN  # valid, and just as the encoder would write it


cdef inline bint is_as_written(
    Rule* rule, uint64_t raw, const uint8_t* start, const uint8_t* end
) noexcept nogil:
    """Say whether a varint is in its type's range, and spelt as the encoder spells it."""
    return raw + rule.bias <= rule.most and is_shortest(start, end)


cdef int out_of_stack_to_read() except -1 nogil
cdef void flaw(Scan* scan, const uint8_t* p) noexcept nogil
cdef void check_distinct(Scan* scan, Table* table, uint64_t seen, uint64_t earlier) noexcept nogil
cdef bint may_repeat_a_key(const uint8_t* p, Py_ssize_t count) noexcept nogil
cdef Verdict check_packed(Rule* rule, const uint8_t* p, const uint8_t* end) noexcept nogil
cdef const uint8_t* scan_record(
    Scan* scan, Table* table, Level* level, const uint8_t* start, const uint8_t* end, int room
) except? NULL nogil
