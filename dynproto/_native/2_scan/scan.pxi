# The scan's long way, which takes any record. short_way.pxi is its loop.

cdef enum:
    # A map's keys are compared in pairs up to this many, and then through a hash table.
    MOST_KEYS_PAIRED = 16
    # Keys that were made to collide are taken for repeated, which only loses a fact.
    MOST_PROBES = 200


# Parsing only validates, so its sink takes nothing.
ctypedef char Sink
cdef enum:
    NO_SINK


cdef inline int take_value(Sink sink, uint32_t tag, Rule* rule, const Value* value) noexcept nogil:
    return 0


cdef inline int take_records(Sink sink, Scan* scan, const Value* records) noexcept nogil:
    return 0


cdef inline void enter_child(Sink sink, uint32_t tag, Rule* rule, Sink* inner) noexcept nogil:
    inner[0] = sink


cdef inline int leave_child(Sink sink, Sink inner, const Value* child) noexcept nogil:
    return 0


cdef void flaw(Scan* scan, const uint8_t* p) noexcept nogil:
    """Note that the byte at `p` is not canonical. flaws.pxi says which byte to choose."""
    cdef size_t offset = p - scan.span.start
    scan.facts &= ~CANONICAL
    scan.flaw_count += 1
    if scan.marks != NULL and scan.marks[0] == NULL:
        scan.marks[0] = <uint64_t*>calloc(scan.span.size // 64 + 1, sizeof(uint64_t))
        if scan.marks[0] == NULL:
            scan.marks = NULL
    if scan.marks != NULL and offset < scan.span.size:
        scan.marks[0][offset // 64] |= <uint64_t>1 << offset % 64


cdef void check_distinct(Scan* scan, Table* table, uint64_t seen, uint64_t earlier) noexcept nogil:
    cdef int slot
    if seen & earlier & table.once:
        scan.facts &= ~DISTINCT
    seen &= SHARED_BIT - 1
    while seen and scan.facts & DISTINCT:
        slot = bit_length(seen) - 1
        seen ^= <uint64_t>1 << slot
        if earlier & table.rules[slot].rivals:
            scan.facts &= ~DISTINCT


cdef int out_of_stack_to_read() except -1 with gil:
    raise DecodeError(OUT_OF_STACK)


cdef const uint8_t* scan_group(
    Scan* scan, Table* table, const uint8_t* p, const uint8_t* end, int room, uint64_t end_tag
) except? NULL nogil:
    """Read past `end_tag`. If there is none, the fault is for the caller to set."""
    cdef Level level = Level(0, 0, 0)
    cdef const uint8_t* after
    cdef uint64_t tag = 0
    descend(scan, room)
    while p != NULL and p < end:
        after = scan_prefix(scan, p, end, &tag)
        if after != NULL and tag == end_tag:
            finish_level(scan, table, level.seen, level.earlier, p)
            return after
        p = scan_record(scan, table, &level, p, end, room)
    return NULL


cdef const uint8_t* scan_record(
    Scan* scan, Table* table, Level* level, const uint8_t* start, const uint8_t* end, int room
) except? NULL nogil:
    """Read any one record, or all the adjacent entries of a map."""
    cdef uint64_t tag = 0
    cdef const uint8_t* p = scan_prefix(scan, start, end, &tag)
    if p == NULL or tag > UINT32_MAX:
        return fail(scan, start)
    cdef Rule* rule = find_rule(table, <uint32_t>tag >> 3, scan.epoch)
    cdef int action = rule.actions[tag & 7]
    if action == AS_UNKNOWN:
        level.seen |= UNKNOWN_SEEN
        scan.facts &= ~KNOWN
        p = scan_unknown(scan, table, start, tag, p, end, room)
        return p if p != NULL else fail(scan, start)
    if tag != rule.tag:
        flaw(scan, start + 1)
    if rule.epoch:
        scan.facts &= ~SORTED
    if (level.seen | level.earlier) & rule.rivals:
        scan.facts &= ~DISTINCT
    if level.seen & (rule.forbidden & ~SHARED_BIT | rule.rivals) or rule.number < level.next_number:
        flaw(scan, start)
        check_distinct(scan, table, level.seen, level.earlier)
        # Starting afresh lets the records that follow take the short way again.
        level.seen, level.earlier = 0, level.earlier | level.seen
    level.next_number = rule.number + (not may_repeat(rule))
    if action == AS_ENTRY:
        p = scan_entries(scan, rule, start, end, room, NO_SINK)
    elif action >= AS_BYTES:
        p = scan_payload(scan, rule, action, p, end, room)
    elif action == AS_GROUP and room:
        p = scan_group(scan, child_table(rule, scan.epoch), p, end, room - 1, tag + 1)
    elif action == AS_GROUP:
        p = NULL
    else:
        p = scan_number(scan, rule, level, p, end)
        return p if p != NULL else fail(scan, start)
    level.seen |= rule.bit
    return p if p != NULL else fail(scan, start)


cdef inline const uint8_t* scan_payload(
    Scan* scan, Rule* rule, int action, const uint8_t* p, const uint8_t* end, int room
) except? NULL nogil:
    cdef uint64_t size = 0
    cdef Verdict verdict = AS_WRITTEN
    p = scan_prefix(scan, p, end, &size)
    if p == NULL or size > <uint64_t>(end - p):
        return NULL
    if action == AS_MESSAGE:
        return scan_child(scan, rule, p, p + size, room, NO_SINK)
    if action == AS_PACKED:
        verdict = check_packed(rule, p, p + size)
        if verdict == VALID and rule.is_closed:
            scan.facts &= ~(KNOWN | DISTINCT)
    elif action == AS_UTF8 and not is_ascii(p, p + size) and not is_utf8(p, p + size):
        return NULL
    if verdict == VALID or size < rule.least:
        flaw(scan, p - 1)
    if verdict == INVALID:
        return NULL
    return p + size


cdef inline const uint8_t* scan_number(
    Scan* scan, Rule* rule, Level* level, const uint8_t* p, const uint8_t* end
) noexcept nogil:
    cdef const uint8_t* after
    cdef uint64_t raw = 0
    if rule.wire_type == VARINT:
        after = read_varint_checked(p, end, MAX_VARINT_BYTES, &raw)
        if after != NULL and not is_as_written(rule, raw, p, after):
            flaw(scan, p)
    elif end - p >= width_of(rule.wire_type):
        after = read_number(p, rule.wire_type, &raw)
    else:
        return NULL
    if rule.is_closed and not is_declared(rule, raw):
        scan.facts &= ~(KNOWN | DISTINCT)
        flaw(scan, p)
    else:
        level.seen |= rule.bit
    if raw < rule.least:
        flaw(scan, p)
    return after


cdef bint may_repeat_a_key(const uint8_t* p, Py_ssize_t count) noexcept nogil:
    """Judge adjacent entries that are valid. The answer matters only if each is canonical."""
    cdef uint64_t hashes[MOST_KEYS_PAIRED]
    cdef Py_ssize_t index, other
    if count > MOST_KEYS_PAIRED:
        return may_repeat_among_many(p, count)
    for index in range(count):
        hashes[index] = hash_next_key(&p)
        for other in range(index):
            if hashes[other] == hashes[index]:
                return True
    return False


cdef bint may_repeat_among_many(const uint8_t* p, Py_ssize_t count) noexcept nogil:
    cdef size_t room = 64, index
    cdef uint64_t mixed
    cdef int probes
    while room < 2 * <size_t>count:
        room *= 2
    cdef uint64_t* hashes = <uint64_t*>calloc(room, sizeof(uint64_t))
    while count and hashes != NULL:
        mixed = hash_next_key(&p) | 1
        index, probes = mixed >> 32 & room - 1, 0
        while hashes[index] and hashes[index] != mixed and probes < MOST_PROBES:
            index, probes = index + 1 & room - 1, probes + 1
        if hashes[index]:
            break
        hashes[index] = mixed
        count -= 1
    free(hashes)
    return count != 0


cdef inline uint64_t hash_next_key(const uint8_t** cursor) noexcept nogil:
    """Pass over an entry, and hash its first record, which is the key if it is canonical."""
    cdef Record entry, key
    read_token(cursor[0], &entry)
    cursor[0] = entry.end
    if entry.payload == entry.end:
        return 0
    read_token(entry.payload, &key)
    return hash_of(key.start, key.end - key.start, 0)


cdef const uint8_t* scan_unknown(
    Scan* scan,
    Table* table,
    const uint8_t* start,
    uint64_t tag,
    const uint8_t* p,
    const uint8_t* end,
    int room,
) except? NULL nogil:
    """Read what follows an unknown tag. NULL with no fault means that this record is at fault."""
    cdef uint64_t raw = 0
    cdef int wire_type = tag & 7
    if tag < 8:
        return NULL
    if wire_type == VARINT:
        return read_varint_checked(p, end, MAX_VARINT_BYTES, &raw)
    if wire_type == START_GROUP and room:
        p = scan_group(scan, &UNKNOWN_TABLE, p, end, room - 1, tag + 1)
        if p != NULL and table.is_message_set and tag == ITEM_START:
            return scan_item(scan, table, start, room)
        return p
    if wire_type == LENGTH_DELIMITED:
        p = read_varint_checked(p, end, MAX_PREFIX_BYTES, &raw)
    elif wire_type == FIXED32 or wire_type == FIXED64:
        raw = width_of(wire_type)
    else:
        return NULL
    return p + raw if p != NULL and raw <= <uint64_t>(end - p) else NULL


cdef const uint8_t* scan_item(
    Scan* scan, Table* table, const uint8_t* p, int room
) except? NULL nogil:
    """Check the payload of a MessageSet item that is known to be a well-formed group."""
    cdef Record item, payload
    cdef Rule* rule = find_rule(table, read_item(p, &payload), scan.epoch)
    scan.facts &= ~SORTED
    if rule.number and not scan_child(scan, rule, payload.payload, payload.end, room, NO_SINK):
        return NULL
    return read_record(p, &item)
