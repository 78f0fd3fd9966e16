# Bringing a message to the form that the cursor reads, and the cursor's rare cases.

cdef object start_reading(MessageStore message, Reading* reading, Value* value):
    """Return what keeps the bytes alive, or None if no bytes would give the same message."""
    cdef Table* table = table_of(message._layout_)
    cdef Span span
    with lock_tree(message):
        span = message._span_
        if span.buffer == NULL:
            return begin_reading(encode_as_span(message, &span), &span, reading, value)
        _held = <object>span.buffer
    return begin_reading(canonical_bytes(table, &span), &span, reading, value)


cdef object begin_reading(keeper, const Span* span, Reading* reading, Value* value):
    if keeper is not None:
        reading[0] = Reading(<PyObject*>keeper, span.epoch, span.facts & KNOWN)
        value[0] = Value(span.size, span.start, span.start + span.size)
    return keeper


cdef object read_payload(Layout layout, Reading* reading, Value* value, int limit, bint is_exact):
    """Like `start_reading`, for the bytes in an Any. None means that they are damaged or, with
    `is_exact`, that their fields and then their unknown fields would not give them back.
    """
    cdef Span span = Span(reading.buffer, value.start, value.raw, epoch_of(layout), 0, 0)
    cdef Table* table = table_of(layout)
    if scan_span(table, &span, limit, NULL, NO_SINK) != NULL:
        return None
    if is_exact and not span.facts & (CANONICAL | KNOWN):
        payloads = import_module("dynproto.reflection.well_known._any_payloads")
        data = read_bytes(value.start, value.end)
        if not payloads.is_rebuilt_exactly(message_over(layout, span), data):
            return None
    return begin_reading(canonical_bytes(table, &span), &span, reading, value)


cdef Rule* known_rule(const Table* table, int32_t epoch, Record* record) noexcept nogil:
    """Return NULL for an unknown field. Of a MessageSet item, leave only the payload."""
    cdef Rule* rule = find_rule(table, record.tag >> 3, epoch)
    cdef int action = rule.actions[record.tag & 7]
    cdef Record payload
    if table.is_message_set and record.tag == ITEM_START:
        rule = find_rule(table, read_item(record.start, &payload), epoch)
        if rule.form != MESSAGE:
            return NULL
        record.payload, record.payload_end = payload.payload, payload.end
    elif action == AS_UNKNOWN or action == AS_CLOSED_ENUM and not is_declared(rule, record.raw):
        return NULL
    elif action == AS_ENTRY and not is_known_entry(rule, record):
        return NULL
    return rule


def read_level(MessageStore message not None):
    cdef Field field
    cdef MessageStore twin = message
    with lock_tree(message):
        if message._span_.buffer != NULL:
            _held = <object>message._span_.buffer
            twin = message_over(message._layout_, message._span_)
    fields = [
        (field, dict(held.items()) if field.is_map else list(held) if field.is_list else held)
        for field, held in twin._listed_()
    ]
    return fields, twin._unknown_()
