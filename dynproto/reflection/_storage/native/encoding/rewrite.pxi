# Encoding a span that was never opened, in the cheapest way that gives the encoder's own bytes:
# copy it, else rewrite it record by record, else open it.

cdef struct Noted:
    const uint8_t* start
    Rule* rule


cdef inline bint can_copy(Span* span, bint deterministic, int room) noexcept:
    cdef int needed = CANONICAL | SORTED if deterministic else CANONICAL
    return span.facts & needed == needed and span.height <= room


cdef inline int write_span(
    Writer* writer, Table* table, Span span, object keeper, int room
) except -1:
    """`keeper` holds the buffer, in case another thread opens the span's message meanwhile."""
    writer.facts &= span.facts | CANONICAL
    if span.epoch != writer.epoch:
        writer.is_of_one_epoch = False
    if not can_copy(&span, writer.deterministic, room):
        return write_changed(writer, table, &span, room)
    writer.least_room = min(writer.least_room, room - span.height)
    return write_bytes(writer, span.start, span.size, span.buffer)


cdef int write_changed(Writer* writer, Table* table, Span* span, int room) except -1:
    cdef size_t base = writer.scratch.size
    cdef bint is_simple = note_records(writer, table, span, base)
    if is_simple:
        rewrite_records(writer, span, base, room)
    writer.scratch.size = base
    if is_simple:
        return 0
    # The facts may have been lost to some other part of the buffer.
    cdef Layout layout = <Layout>table.layout
    scan_span(layout, span, room)
    if can_copy(span, writer.deterministic, room):
        return write_span(writer, table, span[0], None, room)
    cdef MessageStore opened = message_over(layout, span[0])
    open_message(opened)
    return write_body(writer, table, opened, room)


cdef inline uint64_t rank_of(const Noted* noted) noexcept nogil:
    return UINT32_MAX if noted.rule == &UNKNOWN_RULE else noted.rule.number


cdef int compare_noted(const void* left, const void* right) noexcept nogil:
    cdef const Noted* first = <const Noted*>left
    cdef const Noted* second = <const Noted*>right
    if first.rule == second.rule:
        return -1 if first.start < second.start else 1
    return -1 if rank_of(first) < rank_of(second) else 1


cdef bint note_records(Writer* writer, Table* table, Span* span, size_t base) except -1:
    """List a level's records in the encoder's order. False means that it has to be opened."""
    cdef const uint8_t* p = span.start
    cdef Record record
    cdef Noted* noted
    cdef Rule* rule
    cdef uint64_t seen = 0, last_rank = 0
    cdef size_t count = 0, index
    cdef bint is_ordered = True
    cdef int action
    if table.is_message_set:
        return False
    while p < span.start + span.size:
        p = read_record(p, &record)
        rule = find_rule(table, record.tag >> 3, span.epoch)
        action = rule.actions[record.tag & 7]
        if action == AS_UNKNOWN:
            rule = &UNKNOWN_RULE
        elif action == AS_ENTRY or seen & rule.rivals or has_undeclared(rule, &record):
            return False
        seen |= rule.bit
        noted = <Noted*>push(&writer.scratch, sizeof(Noted))
        noted[0] = Noted(record.start, rule)
        if rank_of(noted) < last_rank + (not rule.is_container):
            is_ordered = is_ordered and rule == &UNKNOWN_RULE
        last_rank = rank_of(noted)
        count += 1
    if is_ordered:
        return True
    noted = <Noted*>(writer.scratch.items + base)
    qsort(noted, count, sizeof(Noted), compare_noted)
    for index in range(1, count):
        rule = noted[index].rule
        if rule == noted[index - 1].rule and not rule.is_container and rule != &UNKNOWN_RULE:
            return False
    return True


cdef inline bint has_undeclared(Rule* rule, Record* record) noexcept:
    cdef const uint8_t* p = record.payload
    cdef uint64_t raw = 0
    while rule.is_closed and p < record.end:
        p = read_varint(p, &raw)
        if not is_declared(rule, raw):
            return True
    return False


cdef int rewrite_records(Writer* writer, Span* span, size_t base, int room) except -1:
    cdef size_t offset = writer.scratch.size
    cdef uint64_t mark = written(writer)
    cdef Noted noted
    cdef Record record
    while offset > base:
        offset -= sizeof(Noted)
        noted = (<Noted*>(writer.scratch.items + offset))[0]
        read_record(noted.start, &record)
        rewrite_record(writer, noted.rule, span, &record, room)
        if offset > base and (<Noted*>(writer.scratch.items + offset) - 1).rule == noted.rule:
            continue
        if noted.rule.is_packed and written(writer) > mark:
            write_header(writer, noted.rule.tag, written(writer) - mark)
        mark = written(writer)
    return 0


cdef inline int rewrite_record(
    Writer* writer, Rule* rule, Span* span, Record* record, int room
) except -1:
    """Write a record, or of a packed field only its numbers."""
    cdef int action = rule.actions[record.tag & 7]
    cdef uint64_t mark, raw
    if action == AS_UNKNOWN:
        return write_bytes(writer, record.start, record.end - record.start, span.buffer)
    if action == AS_PACKED:
        return rewrite_packed(writer, rule, span, record)
    if action == AS_MESSAGE or action == AS_GROUP:
        mark = end_child(writer, rule)
        enter_level(writer, room - 1)
        write_span(writer, child_table(rule, writer.epoch), inside(span, record), None, room - 1)
        return start_child(writer, rule, mark)
    raw = as_written(rule.kind, record.raw)
    if raw < rule.least:
        return 0
    if action < AS_BYTES:
        return write_number(writer, rule, raw)
    return write_delimited(writer, rule.tag, record.payload, raw, span.buffer)


cdef int rewrite_packed(Writer* writer, Rule* rule, Span* span, Record* record) except -1:
    cdef const uint8_t* p = record.end
    cdef uint64_t raw = 0
    if rule.is_packed and check_packed(rule, record.payload, p) == AS_WRITTEN:
        return write_bytes(writer, record.payload, p - record.payload, span.buffer)
    while p > record.payload:
        if rule.wire_type == VARINT:
            p -= 1
            while p > record.payload and byte_before(p) >= 0x80:
                p -= 1
        else:
            p -= width_of(rule.wire_type)
        read_number(p, rule.wire_type, &raw)
        write_number(writer, rule, as_written(rule.kind, raw))
    return 0
