# Copying a message, which gives a span wherever it can.

cdef int DEEPEST = DEPTH_CEILING


cdef object snapshot(MessageStore message, Span* span):
    """Set a span to a message's content, and return the bytes object that it points into.

    None means that no bytes would open to the same message. Nothing is attached to the message.
    """
    if message._span_.buffer == NULL:
        return encode_as_span(message, span)
    span[0] = message._span_
    if can_copy(span, False, HIGHEST_SPAN):
        span.facts |= CANONICAL
    span.buffer = bytes_of(span)
    span.facts &= ~MARKED
    return <object>span.buffer


cdef object encode_as_span(MessageStore message, Span* span):
    cdef Writer writer
    start_writer(&writer, message._layout_, False, DEEPEST)
    try:
        write_message(&writer, table_of(message._layout_), message, DEEPEST)
        if not writer.is_of_one_epoch:
            return None
        data = output_of(&writer)
    except EncodeError:
        return None
    finally:
        release_writer(&writer)
    span[0] = span_over(data, writer.epoch, DEEPEST - writer.least_room, writer.facts)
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
    """Like `snapshot`, for a span that is to be kept."""
    if message._span_.buffer == NULL:
        return encode_as_span(message, span)
    span[0] = message._span_
    return detach(span)


cdef MessageStore copy_message(MessageStore message):
    """Return a copy with no owner, or None if it has to be made field by field."""
    cdef Span span
    keeper = copy_as_span(message, &span)
    return None if keeper is None else message_over(message._layout_, span)
