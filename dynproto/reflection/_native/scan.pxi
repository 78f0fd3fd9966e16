# The one pass that validates untrusted bytes. It allocates nothing, and no read passes `end`.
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


cdef const uint8_t* scan_span(Layout layout, Span* span, int depth_limit) except? NULL:
    """Fill in a span's facts and height. Return NULL, or else the first faulty record."""
    cdef Scan scan = Scan(span.epoch, depth_limit, ALL_FACTS, NULL)
    scan_fields(&scan, table_of(layout), span.start, span.start + span.size, depth_limit, 0)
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


cdef const uint8_t* scan_fields(
    Scan* scan, Table* table, const uint8_t* p, const uint8_t* end, int room, uint64_t end_tag
) except? NULL:
    """Read up to `end` or, in a group, past `end_tag`. `room` is how many levels may follow.

    A group that is never closed gives NULL and no fault, since the fault is its caller's record.
    """
    cdef const uint8_t* start
    cdef const uint8_t* payload
    cdef uint64_t tag = 0, raw = 0, seen = 0, flaws = 0
    cdef uint32_t next_number = 0
    cdef Rule* rule
    cdef int action
    scan.least_room = min(scan.least_room, room)
    while p < end:
        start = p
        tag = p[0]
        p += 1
        if unlikely(tag >= 0x80):
            p = scan_prefix(scan, start, end, &tag)
            if p == NULL or tag > UINT32_MAX:
                return fail(scan, start)
        rule = find_rule(table, <uint32_t>tag >> 3, scan.epoch)
        action = rule.actions[tag & 7]
        if unlikely(action == AS_UNKNOWN):
            if tag == end_tag and end_tag:
                end_tag = 0
                break
            p = scan_unknown(scan, table, start, tag, p, end, room)
            if p == NULL:
                return fail(scan, start)
            next_number = UINT32_MAX
            continue
        flaws |= (rule.number < next_number) | (tag ^ rule.tag) | (seen & rule.bit)
        next_number = rule.next_number
        if action >= AS_BYTES:
            payload = scan_prefix(scan, p, end, &raw)
            if unlikely(payload == NULL or raw > <uint64_t>(end - payload)):
                return fail(scan, start)
            p = payload + raw
            flaws |= raw < rule.least
            if action == AS_UTF8:
                if unlikely(not is_ascii(payload, p)) and not is_utf8(payload, p):
                    return fail(scan, start)
            elif action == AS_MESSAGE:
                if unlikely(scan_child(scan, rule, payload, p, room) == NULL):
                    return fail(scan, start)
            elif action == AS_PACKED:
                raw = check_packed(rule, payload, p)
                if raw == INVALID:
                    return fail(scan, start)
                flaws |= raw != AS_WRITTEN
            elif action == AS_ENTRY:
                p = scan_entries(scan, rule, start, end, room)
                if p == NULL:
                    return NULL
        elif action <= AS_CLOSED_ENUM:
            if likely(p < end and p[0] < 0x80):
                raw = p[0]
                p += 1
                flaws |= raw > rule.most
            else:
                payload = p
                p = read_varint_checked(p, end, MAX_VARINT_BYTES, &raw)
                if p == NULL:
                    return fail(scan, start)
                flaws |= not is_as_written(rule, raw, payload, p)
            flaws |= raw < rule.least
            if action == AS_CLOSED_ENUM and not is_declared(rule, raw):
                flaws = 1
                continue
        elif action == AS_GROUP:
            if not room:
                return fail(scan, start)
            p = scan_fields(scan, child_table(rule, scan.epoch), p, end, room - 1, tag + 1)
            if p == NULL:
                return fail(scan, start)
        else:
            if end - p < width_of(rule.wire_type):
                return fail(scan, start)
            p = read_number(p, rule.wire_type, &raw)
            flaws |= raw < rule.least
        seen |= rule.bit
    if unlikely(flaws != 0):
        scan.facts &= ~CANONICAL
    if unlikely(seen & table.expected != table.expected):
        scan.facts &= table.facts_if_lacking
    if unlikely(next_number == UINT32_MAX) and table.layout and (<Layout>table.layout).is_entry:
        scan.facts &= ~CANONICAL
    scan.facts &= table.possible_facts
    if unlikely(end_tag != 0):
        return NULL
    return p


cdef inline const uint8_t* scan_child(
    Scan* scan, Rule* rule, const uint8_t* p, const uint8_t* end, int room
) except? NULL:
    if unlikely(not room):
        return NULL
    return scan_fields(scan, child_table(rule, scan.epoch), p, end, room - 1, 0)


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
        p = scan_fields(scan, &UNKNOWN_TABLE, p, end, room - 1, tag + 1)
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
