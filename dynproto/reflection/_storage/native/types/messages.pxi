# MessageStore, which store.py specifies.

cdef int DEEPEST = DEPTH_CEILING


cdef inline object present_value(MessageStore message, Field field):
    open_message(message)
    cdef PyObject* value = settled(&message._body_, <PyObject*>message, field.slot)
    return <object>value if counts_as_present(field, value) else None


cdef inline object read_field(MessageStore message, Field field):
    open_message(message)
    cdef PyObject* value = settled(&message._body_, <PyObject*>message, field.slot)
    if value != NULL:
        return <object>value
    if field.is_container:
        return container_in(&message._body_, <PyObject*>message, field)
    return unset_child(message, field) if field.is_message else field.default


cdef MessageStore unset_child(MessageStore message, Field field):
    child = new_message(field.child)
    # Making it may have let another reader in.
    if message._peek_(field) is None:
        message._keep_unset_(field, child)
    return message._peek_(field)


cdef inline int set_scalar(MessageStore message, Field field, object value) except -1:
    value = checked(field, value)
    touch(message)
    return put_scalar(&message._body_, <PyObject*>message, field, value)


cdef list list_fields(MessageStore message, bint by_descriptor):
    cdef list listed = []
    cdef Py_ssize_t index
    cdef PyObject* field
    cdef PyObject* value
    open_message(message)
    cdef tuple fields = message._layout_.fields
    for index in range(len(fields)):
        field = PyTuple_GET_ITEM(<PyObject*>fields, index)
        value = settled(&message._body_, <PyObject*>message, (<Field>field).slot)
        if value != NULL and counts_as_present(<Field>field, value):
            key = (<Field>field).descriptor if by_descriptor else <object>field
            listed.append((key, <object>value))
    return listed


cdef inline Span span_over(bytes data, int32_t epoch, int height, int facts) noexcept:
    cdef PyObject* buffer = <PyObject*>data
    return Span(buffer, <uint8_t*>PyBytes_AS_STRING(buffer), Py_SIZE(buffer), epoch, height, facts)


@cython.no_gc
cdef class MessageStore(Node):
    def __cinit__(self):
        cdef PyObject* layout = _PyType_Lookup(Py_TYPE(<PyObject*>self), "_layout_")
        if layout == NULL or type(<object>layout) is not Layout:
            raise TypeError("a message needs a descriptor")
        self._layout_ = <Layout>layout

    def __dealloc__(self):
        # Only for a class that `finish_class` has not seen.
        release_body(&self._body_, <PyObject*>self)
        release_span(&self._span_)

    cdef bint _is_unset_(self) noexcept:
        return self._unset_ != NULL

    cdef bint _is_blank_(self) noexcept:
        cdef int32_t slot
        for slot in range(self._body_.capacity):
            if self._body_.slots[slot] != NULL:
                return False
        return self._span_.buffer == NULL and self._body_.unknown == NULL

    cdef object _peek_(self, Field field):
        open_message(self)
        cdef PyObject* value = settled(&self._body_, <PyObject*>self, field.slot)
        return None if value == NULL else <object>value

    cdef object _present_(self, Field field):
        return present_value(self, field)

    cdef object _get_(self, Field field):
        return read_field(self, field)

    cdef list _listed_(self):
        return list_fields(self, False)

    cdef list _described_(self):
        return list_fields(self, True)

    cdef int _put_(self, Field field, object value) except -1:
        note_change(self)
        if field.is_container or field.is_message:
            return put_node(&self._body_, <PyObject*>self, field, <Node>value)
        return put_scalar(&self._body_, <PyObject*>self, field, value)

    cdef int _keep_unset_(self, Field field, MessageStore child) except -1:
        open_message(self)
        store(&self._body_, <PyObject*>self, field.slot, child)
        child._owner_, child._unset_ = <PyObject*>self, <PyObject*>field
        return 0

    cdef int _set_(self, Field field, object value) except -1:
        return set_scalar(self, field, value)

    cdef int _drop_(self, Field field) except -1:
        note_change(self)
        empty_slot(&self._body_, <PyObject*>self, field.slot)
        return 0

    cdef int _clear_(self, bint keep_unset) except -1:
        cdef Field field
        cdef PyObject* value
        release_span(&self._span_)
        note_change(self)
        if not keep_unset or self._body_.slots == NULL:
            release_body(&self._body_, <PyObject*>self)
            return 0
        drop_unknown(&self._body_)
        for field in self._layout_.fields:
            value = slot_of(&self._body_, field.slot)
            if value != NULL and (is_deferred(value) or counts_as_present(field, value)):
                empty_slot(&self._body_, <PyObject*>self, field.slot)
        return 0

    cdef int _touch_(self) except -1:
        return touch(self)

    cdef int _exchange_(self, MessageStore other) except -1:
        self._span_, other._span_ = other._span_, self._span_
        self._body_, other._body_ = other._body_, self._body_
        self._is_changed_ = other._is_changed_ = False
        note_change_above(<PyObject*>self)
        note_change_above(<PyObject*>other)
        claim_nodes(&self._body_, <PyObject*>self)
        claim_nodes(&other._body_, <PyObject*>other)
        return 0

    cdef bytes _unknown_(self):
        open_message(self)
        return b"" if self._body_.unknown == NULL else bytes(<object>self._body_.unknown)

    cdef int _add_unknown_(self, bytes records) except -1:
        cdef const uint8_t* start = records
        note_change(self)
        return add_unknown(&self._body_, start, start + len(records), -1)

    cdef int _drop_unknown_(self) except -1:
        open_message(self)
        if self._body_.unknown != NULL:
            note_change(self)
            drop_unknown(&self._body_)
        return 0

    cdef int _merge_bytes_(self, bytes data, int depth_limit, bint replace) except -1:
        cdef Span span = span_over(data, epoch_of(self._layout_), 0, 0)
        cdef const uint8_t* fault = scan_span(self._layout_, &span, depth_limit)
        if fault != NULL:
            raise decode_error(self._layout_, data, fault - span.start, depth_limit)
        if replace:
            self._clear_(False)
        touch(self)
        if not self._is_blank_():
            return merge_into(self, &span)
        release_body(&self._body_, <PyObject*>self)
        if span.size:
            Py_INCREF(span.buffer)
            self._span_, self._is_changed_ = span, False
        return 0

    cdef bytes _encode_(self, bint deterministic, int depth_limit, bint complete):
        cdef Writer writer
        cdef Span* span = &self._span_
        if span.buffer != NULL and span.size == Py_SIZE(span.buffer):
            if can_copy(span, deterministic, depth_limit):
                return None if complete and not span.facts & INITIALIZED else <bytes>span.buffer
        start_writer(&writer, self._layout_, deterministic, depth_limit)
        try:
            write_message(&writer, table_of(self._layout_), self, depth_limit)
            return None if complete and not writer.facts & INITIALIZED else output_of(&writer)
        finally:
            release_writer(&writer)

    cdef object _encoded_size_(self, int depth_limit):
        cdef Writer writer
        start_writer(&writer, self._layout_, False, depth_limit)
        try:
            write_message(&writer, table_of(self._layout_), self, depth_limit)
            return written(&writer)
        finally:
            release_writer(&writer)

    cdef bint _equals_(self, MessageStore other) except -1:
        return equal(self, other)

    cdef MessageStore _quick_copy_(self):
        return copy_encoded(self) if self._span_.buffer == NULL else copy_span(self)

    cdef bint _quick_absorb_(self, MessageStore other) except -1:
        # In other bytes a zero may be written out, and would overwrite.
        if other._span_.buffer == NULL or not other._span_.facts & CANONICAL:
            return False
        touch(self)
        merge_into(self, &other._span_)
        return True

    cdef bint _quick_fill_(self, Field field, object value) except -1:
        cdef Span span
        data = encode_values(self._layout_, field, value, &span)
        if data is not None:
            touch(self)
            merge_into(self, &span)
        return data is not None

    cdef bint _is_known_complete_(self) noexcept:
        return self._span_.buffer != NULL and self._span_.facts & INITIALIZED


cdef MessageStore copy_span(MessageStore message):
    """Share the buffer, unless that would keep a much larger one alive."""
    cdef Span span = message._span_
    buffer = <object>span.buffer
    if span.size < Py_SIZE(span.buffer) // 2:
        buffer = read_bytes(span.start, span.start + span.size)
        span = span_over(buffer, span.epoch, span.height, span.facts)
    return message_over(message._layout_, span)


cdef MessageStore copy_encoded(MessageStore message):
    """Return a span of the message's encoding, or None if that would not open to the same."""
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
    return message_over(
        message._layout_, span_over(data, writer.epoch, DEEPEST - writer.least_room, writer.facts)
    )
