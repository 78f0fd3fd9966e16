# Copying a message. A copy is a span, except on the way to a large value, which it shares.

cdef enum:
    # Each level on that way may encode part of the message in vain.
    DEEPEST_SHARED = 8

cdef int DEEPEST = DEPTH_CEILING


cdef object canonical_bytes(Table* table, Span* span):
    """Return a bytes object, and set a span to where that has its content as the encoder would."""
    cdef Encoder encoder
    if can_copy(span, False, HIGHEST_SPAN):
        return <object>bytes_of(span)
    start_encoder(&encoder, <Layout>table.layout, False, HIGHEST_SPAN)
    encoder.epoch = span.epoch
    try:
        emit_span(&encoder, table, span[0], HIGHEST_SPAN)
        data = output_of(&encoder)
    finally:
        release_encoder(&encoder)
    span[0] = span_over(data, span.epoch, span.height, encoder.facts)
    return data


cdef object encode_as_span(MessageStore message, Span* span):
    """Return new bytes under `span`, or None if no bytes would open to the same message."""
    return encode_node(message._layout_, message, span, False)


cdef object encode_node(Layout layout, Node node, Span* span, bint stops_at_large):
    """Encode a message, or a container of one. False means that it stopped at a large value."""
    cdef Encoder encoder
    cdef Table* table = table_of(layout)
    cdef Rule* rule = NULL
    if not is_message(<PyObject*>node):
        rule = rule_of((<ContainerStore>node)._field)
    start_encoder(&encoder, layout, False, DEEPEST)
    encoder.stops_at_large = stops_at_large
    try:
        if rule == NULL:
            emit_message(&encoder, table, <MessageStore>node, DEEPEST)
        else:
            emit_container(&encoder, table, rule, <ContainerStore>node, DEEPEST)
        if encoder.has_stopped:
            return False
        if not encoder.is_of_one_epoch:
            return None
        data = output_of(&encoder)
    except EncodeError:
        return None
    finally:
        release_encoder(&encoder)
    span[0] = span_over(data, encoder.epoch, DEEPEST - encoder.least_room, encoder.facts)
    return data


cdef object detach(Span* span):
    """Return what holds a span, moving it to new bytes if it would keep many more alive."""
    if span.size >= Py_SIZE(bytes_of(span)) // 2:
        return <object>span.buffer
    cdef int facts = span.facts | (CANONICAL if can_copy(span, False, HIGHEST_SPAN) else 0)
    data = read_bytes(span.start, span.start + span.size)
    span[0] = span_over(data, span.epoch, span.height, facts)
    return data


cdef object copy_as_span(MessageStore message, Span* span):
    """Like `encode_as_span`, but a span that the message has is used."""
    if message._span_.buffer == NULL:
        return encode_as_span(message, span)
    span[0] = message._span_
    return detach(span)


cdef MessageStore copy_message(MessageStore message, int depth):
    """Return a copy with no owner, or None if `_copying` has to make it."""
    cdef Span span
    if message._span_.buffer != NULL:
        keeper = copy_as_span(message, &span)
    else:
        keeper = encode_node(message._layout_, message, &span, depth < DEEPEST_SHARED)
    if keeper is False:
        return copy_fields(message, depth + 1)
    return None if keeper is None else message_over(message._layout_, span)


cdef MessageStore copy_fields(MessageStore message, int depth):
    cdef MessageStore copy = new_message(message._layout_)
    cdef Body* body = &message._body_
    cdef const uint8_t* unknown
    cdef Field field
    for field in stored_fields(message):
        if not counts_as_present(field, slot_of(body, field)):
            continue
        original = <object>slot_of(body, field)
        value = copy_value(field, original, depth)
        if value is None:
            return None
        if is_node(<PyObject*>value):
            PyObject_GC_UnTrack(<PyObject*>value)
            put_node(&copy._body_, <PyObject*>copy, field, <Node>value)
        else:
            drop_rival(&copy._body_, <PyObject*>copy, field)
            store(&copy._body_, <PyObject*>copy, field, value)
    if body.unknown != NULL:
        unknown = <uint8_t*>PyByteArray_AS_STRING(body.unknown)
        add_unknown(&copy._body_, unknown, unknown + Py_SIZE(body.unknown), body.unknown_epoch)
    return copy


cdef object copy_value(Field field, object value, int depth):
    cdef Span span
    cdef ContainerStore copy
    if is_deferred(<PyObject*>value):
        span = (<Deferred>value).span
        _keeper = detach(&span)
        return defer(span)
    if not field.is_container:
        return copy_message(<MessageStore>value, depth) if field.is_message else value
    if field.is_message:
        keeper = encode_node(field.layout, <Node>value, &span, True)
        if keeper is not False:
            return None if keeper is None else defer(span)
    copy = new_owned_container(field)
    items = whole_items(<ContainerStore>value)
    if not copy._holds_messages:
        if field.is_map:
            (<dict>copy._items).update(items)
        else:
            copy._items.extend(items)
        return copy
    for key, item in list(items.items() if field.is_map else enumerate(items)):
        item = copy_message(<MessageStore>item, depth)
        if item is None:
            return None
        if field.is_map:
            enter(copy, key, item)
        else:
            append(copy, item)
    return copy
