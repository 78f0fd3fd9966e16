# The one pass that validates untrusted bytes. It needs no GIL, and no read passes `end` by more
# than the one byte that always follows, if only the NUL that ends a bytes object.
#
# It hands each valid record to a Sink, which the extension that includes this file defines. What a
# sink took is of use only if the whole span proves to be valid and DISTINCT.
#
# A function that returns NULL has either set `scan.fault` or raised.

cdef enum:
    # Deeper levels check the stack.
    DEEPEST_UNCHECKED = 16


cdef const uint8_t* scan_span(
    Table* table, Span* span, int depth_limit, uint64_t** marks, Sink sink
) except <const uint8_t*>RAISED nogil:
    """Return the first faulty record. If there is none, fill in the span's facts and height."""
    cdef Scan scan = Scan(
        epoch=span.epoch, facts=ALL_FACTS, flaw_count=0, least_room=depth_limit,
        checked_room=depth_limit - DEEPEST_UNCHECKED, known_room=depth_limit, fault=NULL,
        span=span, marks=marks,
    )
    if scan_message(&scan, table, span.start, span.start + span.size, depth_limit, sink):
        span.facts, span.height = scan.facts, depth_limit - scan.least_room
    return scan.fault


cdef const uint8_t* scan_message(
    Scan* scan, Table* table, const uint8_t* p, const uint8_t* end, int room, Sink sink
) except? NULL nogil:
    """Read up to `end`. `room` is how many levels may follow.

    The loop itself takes only records that are valid and canonical. The rest go to `scan_record`.
    """
    cdef Level level = Level(0, 0, 0)
    cdef uint64_t seen = 0
    cdef const uint8_t* after
    cdef uint32_t tag, byte
    cdef Rule* rule
    cdef Table* child
    cdef Value value
    cdef Sink inner
    cdef bint is_plain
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
        is_plain = byte - rule.low < rule.range
        if unlikely(not is_plain) and is_two_byte_length(rule, byte, after):
            byte, after, is_plain = byte - 0x80 + (after[0] << 7), after + 1, True
        value = Value(byte, after, after + byte)
        if likely(is_plain):
            if rule.action == AS_MESSAGE:
                child = <Table*>acquire_pointer(&rule.child)
                if likely(
                    value.end <= end
                    and not seen & rule.forbidden
                    and room
                    and acquire_number(&child.epoch) >= scan.epoch
                ):
                    seen |= rule.bit
                    descend(scan, room - 1)
                    enter_child(sink, tag, rule, &inner)
                    p = value.end
                    if unlikely(scan_message(scan, child, after, p, room - 1, inner) == NULL):
                        return NULL
                    leave_child(sink, inner, &value)
                    continue
                after = NULL
            elif rule.action == AS_BYTES:
                after = value.end
            elif rule.action > AS_CLOSED_ENUM:
                after = pass_other(rule, &value, end)
        elif rule.action == AS_VARINT:
            after = pass_varint(rule, after - 1, end, &value.raw)
        elif rule.action == AS_ENTRY and not seen & rule.forbidden:
            seen |= rule.bit
            if (p := scan_entries(scan, rule, p, end, room, sink)) == NULL:
                return NULL
            continue
        else:
            after = NULL
        if likely(after != NULL and after <= end and not seen & rule.forbidden):
            seen |= rule.bit
            take_value(sink, tag, rule, &value)
            p = after
            continue
        level.seen, value.start = seen, p
        p = value.end = scan_record(scan, table, &level, p, end, room)
        if unlikely(p == NULL):
            return NULL
        take_records(sink, scan, &value)
        seen = level.seen
    finish_level(scan, table, seen, level.earlier, end)
    return end


cdef const uint8_t* scan_entries(
    Scan* scan, Rule* rule, const uint8_t* p, const uint8_t* end, int room, Sink sink
) except? NULL nogil:
    """Read all the adjacent entries of a map, which are not canonical if a key repeats."""
    cdef Py_ssize_t count = 0
    cdef const uint8_t* first = p
    cdef const uint8_t* start
    cdef uint64_t tag = 0, size = 0
    cdef size_t flaw_count = scan.flaw_count
    cdef Sink inner
    while True:
        start = p
        p = scan_prefix(scan, p, end, &tag)
        if p == NULL or tag != rule.tag:
            break
        p = scan_prefix(scan, p, end, &size)
        if p == NULL or size > <uint64_t>(end - p):
            return fail(scan, start)
        enter_child(sink, tag, rule, &inner)
        if scan_child(scan, rule, p, p + size, room, inner) == NULL:
            return fail(scan, start)
        count += 1
        p += size
    if count > 1:
        scan.facts &= ~SORTED
        if (scan.marks != NULL or scan.facts & AS_ENCODED) and may_repeat_a_key(first, count):
            flaw(scan, first + 1)
    if scan.flaw_count != flaw_count:
        scan.facts &= ~DISTINCT
    return start


cdef inline const uint8_t* scan_child(
    Scan* scan, Rule* rule, const uint8_t* p, const uint8_t* end, int room, Sink sink
) except? NULL nogil:
    if unlikely(not room):
        return NULL
    descend(scan, room - 1)
    return scan_message(scan, child_table(rule, scan.epoch), p, end, room - 1, sink)


cdef inline const uint8_t* scan_prefix(
    Scan* scan, const uint8_t* p, const uint8_t* end, uint64_t* value
) noexcept nogil:
    """Read a tag or a length."""
    if likely(p < end and p[0] < 0x80):
        value[0] = p[0]
        return p + 1
    p = read_varint_checked(p, end, MAX_PREFIX_BYTES, value)
    if p != NULL and byte_before(p) == 0:
        flaw(scan, p - 1)
    return p


cdef const uint8_t* fail(Scan* scan, const uint8_t* record) noexcept nogil:
    if scan.fault == NULL:
        scan.fault = record
    return NULL


cdef inline bint is_two_byte_length(Rule* rule, uint32_t byte, const uint8_t* after) noexcept nogil:
    """A first byte with its high bit is not the final NUL, so another follows it."""
    return rule.action >= AS_BYTES and rule.range and byte >= 0x80 and 0 < after[0] < 0x80


cdef inline const uint8_t* pass_other(Rule* rule, Value* value, const uint8_t* end) noexcept nogil:
    """Finish reading a value whose first byte was taken for a length. Return its end, or NULL."""
    cdef const uint8_t* p = value.start
    if rule.action == AS_FIXED32 or rule.action == AS_FIXED64:
        if p + (3 if rule.action == AS_FIXED32 else 7) > end:
            return NULL
        return read_number(p - 1, FIXED32 if rule.action == AS_FIXED32 else FIXED64, &value.raw)
    if value.end > end:
        return NULL
    if rule.action == AS_UTF8:
        return value.end if is_ascii(p, value.end) or is_utf8(p, value.end) else NULL
    return value.end if check_packed(rule, p, value.end) == AS_WRITTEN else NULL


cdef inline const uint8_t* pass_varint(
    Rule* rule, const uint8_t* p, const uint8_t* end, uint64_t* raw
) noexcept nogil:
    cdef const uint8_t* after = read_varint_checked(p, end, MAX_VARINT_BYTES, raw)
    return after if after != NULL and raw[0] and is_as_written(rule, raw[0], p, after) else NULL


cdef inline int descend(Scan* scan, int room) except -1 nogil:
    if unlikely(room < scan.known_room):
        if room < scan.checked_room and is_stack_low():
            out_of_stack_to_read()
        scan.least_room = min(scan.least_room, room)
        scan.known_room = max(scan.least_room, scan.checked_room)
    return 0


cdef inline void finish_level(
    Scan* scan, Table* table, uint64_t seen, uint64_t earlier, const uint8_t* end
) noexcept nogil:
    if unlikely(earlier != 0):
        check_distinct(scan, table, seen, earlier)
    if unlikely((seen | earlier) & table.checked != table.expected):
        scan.facts &= table.facts_otherwise
        if not table.facts_otherwise & CANONICAL:
            flaw(scan, end - 1)
