# The one pass that validates untrusted bytes. It allocates nothing, and no read passes `end`
# by more than the one byte that always follows, if only the NUL that ends a bytes object.
#
# A function that returns NULL has either set `scan.fault` or raised.

cdef enum:
    # A larger map is taken for not canonical, rather than searched for a repeated key.
    MOST_KEYS_COMPARED = 64


cdef struct Scan:
    int32_t epoch
    int least_room
    unsigned facts
    const uint8_t* fault  # the innermost faulty record


# What has been read of one message.
cdef struct Level:
    uint64_t seen
    uint32_t next_number  # the least that may follow, among the fields that share a bit


cdef const uint8_t* scan_span(Layout layout, Span* span, int depth_limit) except? NULL:
    """Fill in a span's facts and height. Return NULL, or else the first faulty record."""
    cdef Scan scan = Scan(span.epoch, depth_limit, ALL_FACTS, NULL)
    scan_message(&scan, table_of(layout), span.start, span.start + span.size, depth_limit)
    if scan.fault == NULL:
        span.facts = scan.facts
        span.height = depth_limit - scan.least_room
    return scan.fault


cdef const uint8_t* fail(Scan* scan, const uint8_t* record) noexcept:
    if scan.fault == NULL:
        scan.fault = record
    return NULL


cdef inline const uint8_t* scan_prefix(
    Scan* scan, const uint8_t* p, const uint8_t* end, uint64_t* value
) noexcept:
    """Read a tag or a length."""
    if likely(p < end and p[0] < 0x80):
        value[0] = p[0]
        return p + 1
    p = read_varint_checked(p, end, MAX_PREFIX_BYTES, value)
    if p != NULL and byte_before(p) == 0:
        scan.facts &= ~CANONICAL
    return p


cdef const uint8_t* scan_message(
    Scan* scan, Table* table, const uint8_t* p, const uint8_t* end, int room
) except? NULL:
    """Read up to `end`. `room` is how many levels may follow.

    The loop itself takes only records that are valid and canonical. The rest go to `scan_record`.
    """
    cdef Level level = Level(0, 0)
    cdef uint64_t seen = 0
    cdef const uint8_t* after
    cdef uint32_t tag, byte
    cdef Rule* rule
    while p < end:
        tag, byte, after = p[0], p[1], p + 2
        if unlikely(tag >= 0x80):
            tag = tag - 0x80 + (byte << 7)
            if byte == 0 or tag >= 8 * table.dense_count or after > end:
                tag = 0
            else:
                byte = after[0]
                after += 1
        rule = table.by_tag[tag]
        if likely(byte - rule.low < rule.range):
            if rule.action == AS_MESSAGE:
                if likely(
                    after + byte <= end
                    and not seen & rule.forbidden
                    and room > scan.least_room
                    and rule.child.epoch >= scan.epoch
                ):
                    seen |= rule.bit
                    p = scan_message(scan, rule.child, after, after + byte, room - 1)
                    if unlikely(p == NULL):
                        return NULL
                    continue
                after = NULL
            elif rule.action == AS_BYTES:
                after += byte
            elif rule.action > AS_CLOSED_ENUM:
                after = pass_other(rule, after, byte, end)
        elif rule.action == AS_VARINT:
            after = pass_varint(rule, after - 1, end)
        else:
            after = NULL
        if likely(after != NULL and after <= end and not seen & rule.forbidden):
            seen |= rule.bit
            p = after
            continue
        level.seen = seen
        p = scan_record(scan, table, &level, p, end, room)
        if unlikely(p == NULL):
            return NULL
        seen = level.seen
    if unlikely(seen & table.checked != table.expected):
        scan.facts &= table.facts_otherwise
    return end


cdef inline const uint8_t* pass_other(
    Rule* rule, const uint8_t* p, uint32_t byte, const uint8_t* end
) noexcept:
    """Given what follows a record's first byte of length or value, return its end, or NULL."""
    if rule.action == AS_FIXED32:
        return p + 3
    if rule.action == AS_FIXED64:
        return p + 7
    if p + byte > end:
        return NULL
    if rule.action == AS_UTF8:
        return p + byte if is_ascii(p, p + byte) or is_utf8(p, p + byte) else NULL
    return p + byte if check_packed(rule, p, p + byte) == AS_WRITTEN else NULL


cdef inline const uint8_t* pass_varint(Rule* rule, const uint8_t* p, const uint8_t* end) noexcept:
    cdef uint64_t raw = 0
    cdef const uint8_t* after = read_varint_checked(p, end, MAX_VARINT_BYTES, &raw)
    return after if after != NULL and raw and is_as_written(rule, raw, p, after) else NULL


cdef const uint8_t* scan_group(
    Scan* scan, Table* table, const uint8_t* p, const uint8_t* end, int room, uint64_t end_tag
) except? NULL:
    """Read past `end_tag`. If there is none, the fault is for the caller to set."""
    cdef Level level = Level(0, 0)
    cdef const uint8_t* after
    cdef uint64_t tag = 0
    scan.least_room = min(scan.least_room, room)
    while p != NULL and p < end:
        after = scan_prefix(scan, p, end, &tag)
        if after != NULL and tag == end_tag:
            if level.seen & table.checked != table.expected:
                scan.facts &= table.facts_otherwise
            return after
        p = scan_record(scan, table, &level, p, end, room)
    return NULL


cdef const uint8_t* scan_record(
    Scan* scan, Table* table, Level* level, const uint8_t* start, const uint8_t* end, int room
) except? NULL:
    """Read any one record, or all the adjacent entries of a map."""
    cdef uint64_t tag = 0
    cdef const uint8_t* p = scan_prefix(scan, start, end, &tag)
    if p == NULL or tag > UINT32_MAX:
        return fail(scan, start)
    cdef Rule* rule = find_rule(table, <uint32_t>tag >> 3, scan.epoch)
    cdef int action = rule.actions[tag & 7]
    if action == AS_UNKNOWN:
        level.seen |= UNKNOWN_SEEN
        p = scan_unknown(scan, table, start, tag, p, end, room)
        return p if p != NULL else fail(scan, start)
    if tag != rule.tag or level.seen & rule.forbidden or rule.number < level.next_number:
        scan.facts &= ~CANONICAL
    level.next_number = rule.number + (not may_repeat(rule))
    if action == AS_ENTRY:
        p = scan_entries(scan, rule, start, end, room)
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
) except? NULL:
    cdef uint64_t size = 0
    cdef Verdict verdict = AS_WRITTEN
    p = scan_prefix(scan, p, end, &size)
    if p == NULL or size > <uint64_t>(end - p):
        return NULL
    if action == AS_MESSAGE:
        return scan_child(scan, rule, p, p + size, room)
    if action == AS_PACKED:
        verdict = check_packed(rule, p, p + size)
    elif action == AS_UTF8 and not is_ascii(p, p + size) and not is_utf8(p, p + size):
        return NULL
    if verdict == VALID or size < rule.least:
        scan.facts &= ~CANONICAL
    if verdict == INVALID:
        return NULL
    return p + size


cdef inline const uint8_t* scan_number(
    Scan* scan, Rule* rule, Level* level, const uint8_t* p, const uint8_t* end
) noexcept:
    cdef const uint8_t* after
    cdef uint64_t raw = 0
    if rule.wire_type == VARINT:
        after = read_varint_checked(p, end, MAX_VARINT_BYTES, &raw)
        if after != NULL and not is_as_written(rule, raw, p, after):
            scan.facts &= ~CANONICAL
    elif end - p >= width_of(rule.wire_type):
        after = read_number(p, rule.wire_type, &raw)
    else:
        return NULL
    if rule.is_closed and not is_declared(rule, raw):
        scan.facts &= ~CANONICAL
    else:
        level.seen |= rule.bit
    if raw < rule.least:
        scan.facts &= ~CANONICAL
    return after


cdef inline const uint8_t* scan_child(
    Scan* scan, Rule* rule, const uint8_t* p, const uint8_t* end, int room
) except? NULL:
    if unlikely(not room):
        return NULL
    scan.least_room = min(scan.least_room, room - 1)
    return scan_message(scan, child_table(rule, scan.epoch), p, end, room - 1)


cdef const uint8_t* scan_entries(
    Scan* scan, Rule* rule, const uint8_t* p, const uint8_t* end, int room
) except? NULL:
    """Read all the adjacent entries of a map, which are not canonical if a key repeats."""
    cdef uint32_t hashes[MOST_KEYS_COMPARED]
    cdef Py_ssize_t count = 0, index
    cdef const uint8_t* start
    cdef uint64_t tag = 0, size = 0
    while True:
        start = p
        p = scan_prefix(scan, p, end, &tag)
        if p == NULL or tag != rule.tag:
            return start
        p = scan_prefix(scan, p, end, &size)
        if p == NULL or size > <uint64_t>(end - p):
            return fail(scan, start)
        if scan_child(scan, rule, p, p + size, room) == NULL:
            return fail(scan, start)
        if count:
            scan.facts &= ~SORTED
        if count == MOST_KEYS_COMPARED:
            scan.facts &= ~CANONICAL
        if scan.facts & CANONICAL:
            hashes[count] = hash_key(p)
            for index in range(count):
                if hashes[index] == hashes[count]:
                    scan.facts &= ~CANONICAL
        count += 1
        p += size


cdef inline uint32_t hash_key(const uint8_t* p) noexcept:
    """Hash the key of a canonical entry, which is its first record."""
    cdef Record key
    cdef uint64_t mixed = 0, odd = 0x9E3779B97F4A7C15ULL
    read_token(p, &key)
    while key.end - p > 8:
        mixed = (mixed ^ mixed >> 32 ^ load64(p)) * odd
        p += 8
    return ((mixed ^ mixed >> 32 ^ load_short(key.end, key.end - p)) * odd) >> 32


cdef const uint8_t* scan_unknown(
    Scan* scan,
    Table* table,
    const uint8_t* start,
    uint64_t tag,
    const uint8_t* p,
    const uint8_t* end,
    int room,
) except? NULL:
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


cdef const uint8_t* scan_item(Scan* scan, Table* table, const uint8_t* p, int room) except? NULL:
    """Check the payload of a MessageSet item that is known to be a well-formed group."""
    cdef Record item, payload
    read_record(p, &item)
    cdef Rule* rule = find_rule(table, read_item(&item, &payload), scan.epoch)
    if rule != &UNKNOWN_RULE and scan_child(scan, rule, payload.payload, payload.end, room) == NULL:
        return NULL
    return item.end
