# Opening one level of a span into slots. The scan has accepted these bytes, in this span's epoch.

cdef enum:
    # A string this long stays a span until it is read, and a list of messages even then.
    LEAST_DEFERRED = 256
    # A list's records stay a span from this size on, and a map's always.
    LEAST_DEFERRED_LIST = 24
    # Many programs want a scalar or two of each small message, and opening makes all of its values.
    MOST_GLANCES = 3


cdef inline bint is_opened(MessageStore message) noexcept:
    return message._body_.slots != NULL or message._span_.buffer == NULL


cdef inline bint takes_glance(MessageStore message, Field field) noexcept:
    """Say whether to read a field from the span of a message that is not opened."""
    if message._glances_ == MOST_GLANCES or field.is_container or field.is_message:
        return False
    cdef Span* span = &message._span_
    if span.size >= LEAST_DEFERRED or not span.facts & DISTINCT or field.is_extension:
        return False
    return acquire_pointer(&field.rule) != NULL


cdef object glance(MessageStore message, Field field):
    cdef const uint8_t* p = message._span_.start
    cdef Record record
    message._glances_ += 1
    while p < message._span_.start + message._span_.size:
        p = read_record(p, &record)
        if record.tag == field.rule.tag:
            return read_scalar(field.rule, &record)
    return field.default


cdef inline int open_message(MessageStore message) except -1:
    """The caller holds the message, since opening can run Python."""
    while unlikely(not is_opened(message)):
        open_span(message)
    return 0


cdef int open_span(MessageStore message) except -1:
    """Build the body aside, since another thread may open the same message meanwhile."""
    cdef Table* table = table_of(message._layout_)
    cdef Span span = message._span_
    cdef Body body = Body(NULL, NULL, NULL, 0, 0)
    if is_opened(message):
        return 0
    Py_INCREF(span.buffer)
    try:
        start_body(&body, message._layout_)
        merge_span(&body, <PyObject*>message, table, &span)
        if not is_opened(message) and is_same_place(&message._span_, &span):
            message._body_, body = body, message._body_
    finally:
        release_body(&body, <PyObject*>message)
        Py_XDECREF(span.buffer)
    return 0


cdef inline int merge_into(MessageStore message, Span* span) except -1:
    """The caller holds both, and drops the spans of the message's ancestors."""
    cdef Table* table = table_of(message._layout_)
    open_message(message)
    release_span(&message._span_)
    merge_span(&message._body_, <PyObject*>message, table, span)
    if unlikely(message._span_.buffer != NULL) and is_opened(message):
        release_span(&message._span_)  # Something parsed into it meanwhile.
    return 0


cdef int merge_below(MessageStore child, Span* span) except -1:
    """This is the one way in which opening recurses."""
    if is_stack_low():
        out_of_stack_to_read()
    return merge_into(child, span)


cdef list stored_fields(MessageStore message):
    cdef list fields = []
    cdef int32_t index
    open_message(message)
    for index in range(message._body_.capacity):
        if message._body_.slots[index] != NULL:
            fields.append(<object>field_at(&message._body_, message._layout_, index))
    return fields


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
        elif rule.is_container:
            p = end_of_run(span, &record)
            merge_run(body, owner, rule, part_of(span, record.start, p))
        elif action == AS_MESSAGE or action == AS_GROUP:
            merge_child(body, owner, <Field>rule.field, inside(span, &record))
        elif action == AS_CLOSED_ENUM and not is_declared(rule, record.raw):
            add_unknown(body, record.start, p, span.epoch)
        elif action >= AS_BYTES and record.raw >= LEAST_DEFERRED:
            drop_rival(body, owner, <Field>rule.field)
            store(body, owner, <Field>rule.field, defer(part_of(span, record.start, p)))
        else:
            put_scalar(body, owner, <Field>rule.field, read_scalar(rule, &record))
    return 0


cdef int merge_unknown(
    Body* body, PyObject* owner, Table* table, Span* span, Record* record
) except -1:
    cdef Record payload
    cdef Rule* rule
    if table.is_message_set and record.tag == ITEM_START:
        rule = find_rule(table, read_item(record.start, &payload), span.epoch)
        if rule != &UNKNOWN_RULE:
            return merge_child(body, owner, <Field>rule.field, inside(span, &payload))
    return add_unknown(body, record.start, record.end, span.epoch)


cdef int merge_child(Body* body, PyObject* owner, Field field, Span span) except -1:
    if likely(slot_of(body, field) == NULL):
        return put_node(body, owner, field, child_over(field.child, span))
    cdef MessageStore child = <MessageStore>slot_of(body, field)
    child._unset_ = NULL
    drop_rival(body, owner, field)
    return merge_below(child, &span)


cdef int merge_run(Body* body, PyObject* owner, Rule* rule, Span run) except -1:
    cdef Field field = <Field>rule.field
    cdef PyObject* earlier = slot_of(body, field)
    if rule.action == AS_ENTRY:
        if earlier == NULL and are_all_entries(rule, &run):
            return store(body, owner, field, defer(run))
        return extend_map(container_in(body, owner, field), rule, &run, body)
    if rule.is_closed:
        return extend_closed(container_in(body, owner, field), rule, &run, body)
    if earlier == NULL and run.size >= LEAST_DEFERRED_LIST:
        return store(body, owner, field, defer(run))
    if earlier != NULL and is_deferred(earlier) and can_join(&(<Deferred>earlier).span, &run):
        return store(body, owner, field, joined(rule, &(<Deferred>earlier).span, &run))
    return extend_list(container_in(body, owner, field), rule, &run)


cdef ContainerStore container_in(Body* body, PyObject* owner, Field field):
    cdef ContainerStore container
    while settled(body, owner, field) == NULL:
        container = new_owned_container(field)
        # Making it may have let another reader in.
        if likely(slot_of(body, field) == NULL):
            store_node(body, owner, field, container)
            return container
    return <ContainerStore>slot_of(body, field)


cdef inline PyObject* settled(Body* body, PyObject* owner, Field field) except? NULL:
    """Return what is in a slot, never a Deferred. It is borrowed."""
    cdef PyObject* value = slot_of(body, field)
    while value != NULL and unlikely(is_deferred(value)):
        settle(body, owner, field)
        value = slot_of(body, field)
    return value


cdef int settle(Body* body, PyObject* owner, Field field) except -1:
    cdef Deferred deferred = <Deferred>slot_of(body, field)
    cdef Rule* rule = rule_of(field)
    cdef ContainerStore container
    cdef Record record
    if not field.is_container:
        read_token(deferred.span.start, &record)
        return store(body, owner, field, read_scalar(rule, &record))
    container = new_owned_container(field)
    if field.is_map:
        extend_map(container, rule, &deferred.span, body)
    elif field.is_message and deferred.span.size >= LEAST_DEFERRED:
        list_places(container, &deferred.span)
    else:
        extend_list(container, rule, &deferred.span)
    if slot_of(body, field) == <PyObject*>deferred:
        store_node(body, owner, field, container)
    return 0
