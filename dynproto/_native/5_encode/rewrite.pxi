# Encoding a span that was never opened, in the cheapest way that gives the encoder's own bytes:
# copy it, else rewrite it record by record, else open it.

cdef enum:
    MOST_SORTED_BY_INSERTION = 12


# A record, or adjacent records of one field that can be copied as they are.
cdef struct Noted:
    const uint8_t* start
    const uint8_t* copied_end  # NULL if it is to be rewritten
    Rule* rule


cdef inline bint may_copy_parts(Span* span, bint deterministic, int room) noexcept:
    return span.height <= room and (not deterministic or span.facts & SORTED)


cdef inline bint can_copy(Span* span, bint deterministic, int room) noexcept:
    return may_copy_parts(span, deterministic, room) and is_canonical(
        span, span.start, span.start + span.size
    )


cdef inline int emit_span(Encoder* encoder, Table* table, Span span, int room) except -1:
    encoder.facts &= span.facts | AS_ENCODED
    if span.epoch != encoder.epoch:
        encoder.is_of_one_epoch = False
    if can_copy(&span, encoder.deterministic, room):
        return copy_out(encoder, &span, span.start, span.start + span.size, room)
    return emit_changed(encoder, table, span, room)


cdef inline int copy_out(
    Encoder* encoder, Span* span, const uint8_t* start, const uint8_t* end, int room
) except -1:
    encoder.least_room = min(encoder.least_room, room - span.height)
    return emit_bytes(encoder, start, end - start, span.buffer)


cdef int emit_changed(Encoder* encoder, Table* table, Span span, int room) except -1:
    global detours
    cdef size_t base = encoder.scratch.size
    cdef const uint8_t* fault = NULL
    cdef int initialized = span.facts & INITIALIZED
    # Python may run, and drop whatever the span came from.
    _buffer = <object>span.buffer
    detours += 1
    if not span.facts & (CANONICAL | MARKED):
        _flawed = scan_and_mark(table, &span, HIGHEST_SPAN, 0, &fault)
        span.facts |= initialized  # A run lacks the required fields of its message.
        if can_copy(&span, encoder.deterministic, room):
            return copy_out(encoder, &span, span.start, span.start + span.size, room)
    if note_records(encoder, table, &span, base, room):
        rewrite_records(encoder, &span, base, room)
        encoder.scratch.size = base
        return 0
    encoder.scratch.size = base
    return emit_opened(encoder, table, &span, room)


cdef int emit_opened(Encoder* encoder, Table* table, Span* span, int room) except -1:
    cdef MessageStore opened = child_over(<Layout>table.layout, span[0])
    cdef Body* body = &opened._body_
    cdef unsigned initialized = encoder.facts & INITIALIZED
    cdef Field field
    cdef int32_t index
    open_message(opened)
    for index in range(body.capacity):
        field = <Field>field_at(body, opened._layout_, index)
        if field.is_map and body.slots[index] != NULL and is_deferred(body.slots[index]):
            if not can_copy(&(<Deferred>body.slots[index]).span, encoder.deterministic, room):
                settle(body, <PyObject*>opened, field)
    emit_body(encoder, table, opened, room)
    encoder.facts |= initialized
    return 0


cdef inline uint64_t rank_of(const Noted* noted) noexcept nogil:
    return UINT32_MAX if noted.rule == &UNKNOWN_RULE else noted.rule.number


cdef int compare_noted(const void* left, const void* right) noexcept nogil:
    cdef const Noted* first = <const Noted*>left
    cdef const Noted* second = <const Noted*>right
    if first.rule == second.rule:
        return -1 if first.start < second.start else 1
    return -1 if rank_of(first) < rank_of(second) else 1


cdef bint note_records(Encoder* encoder, Table* table, Span* span, size_t base, int room) except -1:
    """List a level's records in the encoder's order. False means that it has to be opened."""
    cdef const uint8_t* p = span.start
    cdef Record record
    cdef Noted* noted = NULL
    cdef Rule* rule
    cdef uint64_t seen = 0
    cdef size_t count = 0
    cdef bint may_copy = may_copy_parts(span, encoder.deterministic, room), is_copied
    cdef bint is_ordered = True, has_extension = False
    if table.is_message_set:
        return False
    while p < span.start + span.size:
        p = read_record(p, &record)
        rule = find_rule(table, record.tag >> 3, span.epoch)
        if rule.actions[record.tag & 7] == AS_UNKNOWN:
            rule, is_copied = &UNKNOWN_RULE, True
        elif seen & rule.rivals or has_undeclared(rule, &record):
            return False
        else:
            is_copied = may_copy and not rule.is_packed and is_canonical(span, record.start, p)
            if rule.action == AS_ENTRY and not is_copied:
                return False
        seen |= rule.bit
        has_extension |= rule.epoch != 0
        if count and noted.rule != rule and has_extension and encoder.upb_order != Py_None:
            return False
        if count and noted.rule == rule:
            if not rule.is_container and rule != &UNKNOWN_RULE:
                return False
            if is_copied and noted.copied_end != NULL:
                noted.copied_end = p
                continue
        noted = <Noted*>push(&encoder.scratch, sizeof(Noted))
        noted[0] = Noted(record.start, NULL, rule)
        if is_copied:
            noted.copied_end = p
        is_ordered = is_ordered and (not count or rank_of(noted - 1) <= rank_of(noted))
        count += 1
    return is_ordered or sort_noted(<Noted*>(encoder.scratch.items + base), count)


cdef bint sort_noted(Noted* noted, size_t count) noexcept:
    """False means that a field comes twice that has to be merged."""
    cdef size_t index, place
    cdef Noted moving
    cdef Rule* rule
    if count > MOST_SORTED_BY_INSERTION:
        qsort(noted, count, sizeof(Noted), compare_noted)
    else:
        for index in range(1, count):
            moving, place = noted[index], index
            while place and rank_of(&noted[place - 1]) > rank_of(&moving):
                noted[place] = noted[place - 1]
                place -= 1
            noted[place] = moving
    for index in range(1, count):
        rule = noted[index].rule
        if rule == noted[index - 1].rule and rule != &UNKNOWN_RULE:
            if not rule.is_container or rule.action == AS_ENTRY:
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


cdef int rewrite_records(Encoder* encoder, Span* span, size_t base, int room) except -1:
    cdef size_t offset = encoder.scratch.size
    cdef uint64_t mark = written(encoder)
    cdef Noted noted
    cdef Record record
    while offset > base:
        offset -= sizeof(Noted)
        noted = (<Noted*>(encoder.scratch.items + offset))[0]
        if noted.rule == &UNKNOWN_RULE:
            emit_bytes(encoder, noted.start, noted.copied_end - noted.start, span.buffer)
        elif noted.copied_end != NULL:
            copy_out(encoder, span, noted.start, noted.copied_end, room)
        else:
            read_record(noted.start, &record)
            rewrite_record(encoder, noted.rule, span, &record, room)
        if offset > base and (<Noted*>(encoder.scratch.items + offset) - 1).rule == noted.rule:
            continue
        if noted.rule.is_packed and written(encoder) > mark:
            emit_header(encoder, noted.rule.tag, written(encoder) - mark)
        mark = written(encoder)
    return 0


cdef inline int rewrite_record(
    Encoder* encoder, Rule* rule, Span* span, Record* record, int room
) except -1:
    """Write a record, or of a packed field only its numbers."""
    cdef int action = rule.actions[record.tag & 7]
    cdef uint64_t mark, raw
    if action == AS_PACKED:
        return rewrite_packed(encoder, rule, span, record)
    if action == AS_MESSAGE or action == AS_GROUP:
        mark = end_child(encoder, rule)
        enter_level(encoder, room - 1)
        emit_span(encoder, child_table(rule, encoder.epoch), inside(span, record), room - 1)
        return start_child(encoder, rule, mark)
    raw = as_written(rule.kind, record.raw)
    if raw < rule.least:
        return 0
    if action < AS_BYTES:
        return emit_number(encoder, rule, raw)
    return emit_delimited(encoder, rule.tag, record.payload, raw, span.buffer)


cdef int rewrite_packed(Encoder* encoder, Rule* rule, Span* span, Record* record) except -1:
    cdef const uint8_t* p = record.end
    cdef uint64_t raw = 0
    if rule.is_packed and check_packed(rule, record.payload, p) == AS_WRITTEN:
        return emit_bytes(encoder, record.payload, p - record.payload, span.buffer)
    while p > record.payload:
        if rule.wire_type == VARINT:
            p -= 1
            while p > record.payload and byte_before(p) >= 0x80:
                p -= 1
        else:
            p -= width_of(rule.wire_type)
        read_number(p, rule.wire_type, &raw)
        emit_number(encoder, rule, as_written(rule.kind, raw))
    return 0
