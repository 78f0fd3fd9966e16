# Opening one level of a span into slots. The scan has accepted these bytes, in this span's epoch.

cdef enum:
    # A field whose adjacent records are this long stays a span until it is read.
    LEAST_DEFERRED = 256


cdef inline bint is_opened(MessageStore message) noexcept:
    return message._body_.slots != NULL or message._span_.buffer == NULL


cdef inline int open_message(MessageStore message) except -1:
    return 0 if likely(is_opened(message)) else open_span(message)


cdef int open_span(MessageStore message) except -1:
    """Build the body aside, since another thread may open the same message meanwhile."""
    cdef Table* table = table_of(message._layout_)
    cdef Span span = message._span_
    cdef Body body = Body(NULL, NULL, 0, 0)
    if is_opened(message):
        return 0
    Py_INCREF(span.buffer)
    try:
        widen_body(&body, max(table.count, 1))
        merge_span(&body, <PyObject*>message, table, &span)
        if not is_opened(message) and message._span_.start == span.start:
            message._body_, body = body, message._body_
    finally:
        release_body(&body, <PyObject*>message)
        Py_XDECREF(span.buffer)
    return open_message(message)


cdef inline int merge_into(MessageStore message, Span* span) except -1:
    """The spans of the message's ancestors are for the caller to drop."""
    open_message(message)
    release_span(&message._span_)
    return merge_span(&message._body_, <PyObject*>message, table_of(message._layout_), span)


cdef inline Span part_of(Span* span, const uint8_t* start, const uint8_t* end) noexcept:
    """Return a span that borrows its buffer."""
    cdef Span part = span[0]
    part.start, part.size = start, end - start
    return part


cdef inline Span inside(Span* span, Record* record) noexcept:
    cdef Span inner = part_of(span, record.payload, record.payload_end)
    inner.height -= 1
    return inner


cdef inline MessageStore message_over(Layout layout, Span span):
    cdef MessageStore message = new_message(layout)
    if span.size:
        Py_INCREF(span.buffer)
        message._span_ = span
    return message


cdef int merge_span(Body* body, PyObject* owner, Table* table, Span* span) except -1:
    cdef const uint8_t* p = span.start
    cdef const uint8_t* end = p + span.size
    cdef Record record
    cdef Rule* rule
    cdef int action
    while p < end:
        p = read_record(p, &record)
        rule = find_rule(table, record.tag >> 3, span.epoch)
        action = rule.actions[record.tag & 7]
        if unlikely(action == AS_UNKNOWN):
            merge_unknown(body, owner, table, span, &record)
        elif action == AS_ENTRY:
            merge_entry(body, owner, rule, span, &record)
        elif rule.is_container:
            p = merge_list(body, owner, rule, span, &record)
        elif action == AS_MESSAGE or action == AS_GROUP:
            merge_child(body, owner, <Field>rule.field, inside(span, &record))
        elif action == AS_CLOSED_ENUM and not is_declared(rule, record.raw):
            add_unknown(body, record.start, p, span.epoch)
        elif action >= AS_BYTES and record.raw >= LEAST_DEFERRED:
            put_node(body, owner, <Field>rule.field, defer(rule, part_of(span, record.start, p)))
        else:
            put_scalar(body, owner, <Field>rule.field, read_scalar(rule, &record))
    return 0


cdef int merge_unknown(
    Body* body, PyObject* owner, Table* table, Span* span, Record* record
) except -1:
    cdef Record payload
    cdef Rule* rule
    if table.is_message_set and record.tag == ITEM_START:
        rule = find_rule(table, read_item(record, &payload), span.epoch)
        if rule != &UNKNOWN_RULE:
            return merge_child(body, owner, <Field>rule.field, inside(span, &payload))
    return add_unknown(body, record.start, record.end, span.epoch)


cdef int merge_child(Body* body, PyObject* owner, Field field, Span span) except -1:
    if likely(slot_of(body, field.slot) == NULL):
        return put_node(body, owner, field, message_over(field.child, span))
    cdef MessageStore child = <MessageStore>slot_of(body, field.slot)
    child._unset_ = NULL
    drop_rivals(body, owner, field)
    return merge_into(child, &span)


cdef int merge_entry(Body* body, PyObject* owner, Rule* rule, Span* span, Record* record) except -1:
    """An entry that holds an unknown field is an unknown field as a whole."""
    cdef Field field = <Field>rule.field
    cdef Table* table = child_table(rule, span.epoch)
    cdef Span entry = inside(span, record), piece
    cdef const uint8_t* p = entry.start
    cdef Record part
    cdef int action
    key, value = field.key.default, None
    while p < record.end:
        p = read_record(p, &part)
        rule = find_rule(table, part.tag >> 3, span.epoch)
        action = rule.actions[part.tag & 7]
        if action == AS_UNKNOWN or action == AS_CLOSED_ENUM and not is_declared(rule, part.raw):
            return add_unknown(body, record.start, record.end, span.epoch)
        if rule == table.rules:
            key = read_scalar(rule, &part)
        elif not field.value.is_message:
            value = read_scalar(rule, &part)
        elif value is None:
            value = message_over(field.value.child, inside(&entry, &part))
        else:
            piece = inside(&entry, &part)
            merge_into(<MessageStore>value, &piece)
    if value is None:
        value = new_message(field.value.child) if field.value.is_message else field.value.default
    return enter(container_in(body, owner, field), key, value)


cdef const uint8_t* merge_list(
    Body* body, PyObject* owner, Rule* rule, Span* span, Record* first
) except NULL:
    """Take the adjacent records that have the tag of `first`, and return where they end."""
    cdef const uint8_t* p = first.end
    cdef Record record
    while p < span.start + span.size:
        # Comparing the first byte spares reading the next field's record twice.
        if p[0] != first.start[0]:
            break
        read_record(p, &record)
        if record.tag != first.tag:
            break
        p = record.end
    cdef Span run = part_of(span, first.start, p)
    cdef PyObject* earlier = slot_of(body, rule.slot)
    if rule.is_closed:
        extend_closed(container_in(body, owner, <Field>rule.field), rule, &run, body)
    elif earlier == NULL and run.size >= LEAST_DEFERRED:
        store(body, owner, rule.slot, defer(rule, run))
    elif earlier != NULL and is_deferred(earlier) and can_join(&(<Deferred>earlier).span, &run):
        store(body, owner, rule.slot, joined(rule, &(<Deferred>earlier).span, &run))
    else:
        extend_list(container_in(body, owner, <Field>rule.field), rule, &run)
    return p


cdef ContainerStore container_in(Body* body, PyObject* owner, Field field):
    if settled(body, owner, field.slot) == NULL:
        container = new_container(field)
        container._owner_ = owner
        # Making it may have let another reader in.
        if slot_of(body, field.slot) == NULL:
            store(body, owner, field.slot, container)
    return <ContainerStore>settled(body, owner, field.slot)


cdef int extend_list(ContainerStore container, Rule* rule, Span* run) except -1:
    cdef const uint8_t* p = run.start
    cdef Record record
    cdef MessageStore child
    if container._field.empty_array is not None:
        return extend_array(container._items, rule, run)
    cdef list items = <list>container._items
    while p < run.start + run.size:
        p = read_record(p, &record)
        if container._field.is_message:
            child = message_over(container._field.child, inside(run, &record))
            items.append(child)
            child._owner_ = <PyObject*>container
        elif rule.actions[record.tag & 7] != AS_PACKED:
            items.append(read_scalar(rule, &record))
        else:
            while record.payload < p:
                record.payload = read_varint(record.payload, &record.raw)
                items.append(record.raw != 0)
    return 0


cdef int extend_array(object items, Rule* rule, Span* run) except -1:
    cdef const uint8_t* p = run.start
    cdef const uint8_t* cursor
    cdef Record record
    cdef uint64_t raw = 0
    cdef Py_ssize_t index, count
    cdef int kind = rule.kind
    cdef char* elements
    while p < run.start + run.size:
        p = read_record(p, &record)
        index = Py_SIZE(<PyObject*>items)
        if record.tag & 7 != LENGTH_DELIMITED:
            store_raw(kind, lengthen(items, 1), index, record.raw)
            continue
        count = count_packed(&record, rule.wire_type)
        if not count:
            continue
        elements, cursor = lengthen(items, count), record.payload
        if rule.wire_type != VARINT:
            memcpy(elements + index * width_of(rule.wire_type), cursor, p - cursor)
            continue
        while cursor < p:
            cursor = read_varint(cursor, &raw)
            store_raw(kind, elements, index, raw)
            index += 1
    return 0


cdef inline char* lengthen(object items, Py_ssize_t count) except NULL:
    """Add room for at least one element to an array, and return its first."""
    if Py_SIZE(<PyObject*>items):
        array.resize_smart(<array.array>items, Py_SIZE(<PyObject*>items) + count)
    else:
        array.resize(<array.array>items, count)
    return (<array.array>items).data.as_chars


cdef int extend_closed(ContainerStore container, Rule* rule, Span* run, Body* body) except -1:
    """Undeclared values become unknown fields, one record each."""
    cdef const uint8_t* p = run.start
    cdef uint8_t unpacked[MAX_PREFIX_BYTES + MAX_VARINT_BYTES]
    cdef uint8_t* end = unpacked + sizeof(unpacked)
    cdef Record record
    while p < run.start + run.size:
        p = read_record(p, &record)
        while record.payload < p:
            record.payload = read_varint(record.payload, &record.raw)
            if is_declared(rule, record.raw):
                append(container, <int32_t>record.raw)
            elif record.tag & 7 == VARINT:
                add_unknown(body, record.start, p, run.epoch)
            else:
                record.start = put_varint(put_varint(end, record.raw), record.tag & ~7U)
                add_unknown(body, record.start, end, run.epoch)
    return 0


cdef inline Deferred defer(Rule* rule, Span span):
    cdef Deferred deferred = Deferred.__new__(Deferred)
    Py_INCREF(span.buffer)
    deferred.span, deferred.rule = span, rule
    return deferred


cdef inline bint can_join(Span* first, Span* second) noexcept:
    """Joining copies both, so the second must be large enough to keep many merges linear."""
    return (
        first.epoch == second.epoch
        and second.size >= first.size // 4
        and <uint64_t>first.size + second.size <= INT32_MAX
    )


cdef Deferred joined(Rule* rule, Span* first, Span* second):
    cdef bytes data = PyBytes_FromStringAndSize(NULL, first.size + second.size)
    cdef char* p = PyBytes_AS_STRING(<PyObject*>data)
    memcpy(p, first.start, first.size)
    memcpy(p + first.size, second.start, second.size)
    cdef int facts = first.facts & second.facts & ~(CANONICAL if rule.is_packed else 0)
    return defer(rule, span_over(data, first.epoch, max(first.height, second.height), facts))


cdef inline PyObject* settled(Body* body, PyObject* owner, int32_t slot) except? NULL:
    """Return what is in a slot, never a Deferred."""
    cdef PyObject* value = slot_of(body, slot)
    while value != NULL and unlikely(is_deferred(value)):
        settle(body, owner, <Deferred>value)
        value = slot_of(body, slot)
    return value


cdef int settle(Body* body, PyObject* owner, Deferred deferred) except -1:
    cdef Rule* rule = deferred.rule
    cdef Record record
    if rule.is_container:
        value = new_container(<Field>rule.field)
        extend_list(<ContainerStore>value, rule, &deferred.span)
    else:
        read_token(deferred.span.start, &record)
        value = read_scalar(rule, &record)
    if slot_of(body, rule.slot) == <PyObject*>deferred:
        store(body, owner, rule.slot, value)
        if rule.is_container:
            (<Node>value)._owner_ = owner
    return 0
