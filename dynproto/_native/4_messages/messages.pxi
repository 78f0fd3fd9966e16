# MessageStore, which store.py specifies.

cdef inline int expect_field(MessageStore message, Field field) except -1:
    """Slots are read unchecked, so a field has to be one of the message's own."""
    if unlikely(field is None or field.layout is not message._layout_):
        raise TypeError("the field belongs to another type")
    return 0


cdef inline int expect_twin(MessageStore message, MessageStore other) except -1:
    if unlikely(other is None or other._layout_ is not message._layout_):
        raise TypeError("the messages are of different types")
    return 0


cdef inline PyObject* opened_value(MessageStore message, Field field) except? NULL:
    open_message(message)
    return settled(&message._body_, <PyObject*>message, field)


cdef inline object present_value(MessageStore message, Field field):
    cdef PyObject* value = opened_value(message, field)
    return <object>value if counts_as_present(field, value) else None


cdef inline object read_field(MessageStore message, Field field):
    cdef PyObject* value
    with lock_tree(message):
        if unlikely(not is_opened(message)) and takes_glance(message, field):
            return glance(message, field)
        value = opened_value(message, field)
        if value != NULL:
            return <object>value
        if field.is_container:
            return container_in(&message._body_, <PyObject*>message, field)
        return unset_child(message, field) if field.is_message else field.default


cdef MessageStore unset_child(MessageStore message, Field field):
    cdef MessageStore child = new_child(field.child)
    # Making it may have let another reader in.
    cdef PyObject* value = opened_value(message, field)
    if value != NULL:
        return <MessageStore>value
    store_node(&message._body_, <PyObject*>message, field, child)
    child._unset_ = <PyObject*>field
    return child


cdef inline int set_scalar(MessageStore message, Field field, object value) except -1:
    value = checked(field, value)
    with lock_tree(message):
        touch(message)
        return put_scalar(&message._body_, <PyObject*>message, field, value)


cdef inline bint is_whole_output(Span* span, bint deterministic, int depth_limit) noexcept:
    if span.buffer == NULL or span.size != Py_SIZE(bytes_of(span)):
        return False
    return can_copy(span, deterministic, depth_limit)


cdef list list_fields(MessageStore message, bint by_descriptor):
    cdef list listed = []
    cdef Body* body = &message._body_
    cdef int32_t index = 0
    cdef Field field
    open_message(message)
    while index < body.capacity:
        if body.slots[index] == NULL:
            index += 1
            continue
        field = <Field>field_at(body, message._layout_, index)
        if is_scalar(body.slots[index]):
            value = <object>body.slots[index]
        else:
            value = present_value(message, field)
        if value is not None:
            if not by_descriptor and field.is_list:
                whole_items(<ContainerStore>value)
            listed.append((field.descriptor if by_descriptor else field, value))
        index = index_after(body, field)
    return listed


@cython.no_gc
cdef class MessageStore(Node):
    def __cinit__(self):
        give_lock(<PyObject*>self)
        cdef PyObject* layout = _PyType_Lookup(Py_TYPE(<PyObject*>self), "_layout_")
        if layout == NULL or type(<object>layout) is not Layout:
            raise TypeError("a message needs a descriptor")
        self._layout_ = <Layout>layout
        if unlikely(self._layout_.epoch < 0):
            self._layout_.update()

    def __dealloc__(self):
        # Only for a class that `finish_class` has not seen.
        with lock_tree(self):
            release_body(&self._body_, <PyObject*>self)
            release_span(&self._span_)

    cdef bint _is_unset_(self) noexcept:
        with lock_tree(self):
            return self._unset_ != NULL

    cdef bint _is_blank_(self) noexcept:
        with lock_tree(self):
            return is_blank(self)

    cdef object _peek_(self, Field field):
        expect_field(self, field)
        cdef PyObject* value
        with lock_tree(self):
            value = opened_value(self, field)
            return None if value == NULL else <object>value

    cdef object _present_(self, Field field):
        expect_field(self, field)
        with lock_tree(self):
            return present_value(self, field)

    cdef object _get_(self, Field field):
        expect_field(self, field)
        return read_field(self, field)

    cdef Field _chosen_(self, tuple members):
        cdef PyObject* field
        with lock_tree(self):
            open_message(self)
            field = chosen_member(&self._body_, members, NULL)
            return None if field == NULL else <Field>field

    cdef list _stored_(self):
        with lock_tree(self):
            return stored_fields(self)

    cdef list _listed_(self):
        with lock_tree(self):
            return list_fields(self, False)

    cdef list _described_(self):
        with lock_tree(self):
            return list_fields(self, True)

    cdef int _put_(self, Field field, object value) except -1:
        expect_field(self, field)
        with lock_to_adopt(self, value):
            note_change(self)
            if not field.is_container and not field.is_message:
                return put_scalar(&self._body_, <PyObject*>self, field, value)
            PyObject_GC_UnTrack(<PyObject*>value)
            (<Node>value)._unset_ = NULL
            return put_node(&self._body_, <PyObject*>self, field, <Node>value)

    cdef int _keep_unset_(self, Field field, MessageStore child) except -1:
        expect_field(self, field)
        with lock_both(self, child):
            open_message(self)
            PyObject_GC_UnTrack(<PyObject*>child)
            child._unset_ = <PyObject*>field
            return store_node(&self._body_, <PyObject*>self, field, child)

    cdef int _set_(self, Field field, object value) except -1:
        expect_field(self, field)
        return set_scalar(self, field, value)

    cdef int _drop_(self, Field field) except -1:
        expect_field(self, field)
        with lock_tree(self):
            note_change(self)
            empty_slot(&self._body_, <PyObject*>self, field)
            return 0

    cdef int _clear_(self, bint keep_unset) except -1:
        cdef Field field
        with lock_tree(self):
            release_span(&self._span_)
            self._is_changed_ = True
            note_change_above(<PyObject*>self)
            if not keep_unset or self._body_.slots == NULL:
                release_body(&self._body_, <PyObject*>self)
                return 0
            drop_unknown(&self._body_)
            for field in stored_fields(self):
                if counts_as_present(field, slot_of(&self._body_, field)):
                    self._drop_(field)
            return 0

    cdef int _touch_(self) except -1:
        with lock_tree(self):
            return touch(self)

    cdef int _exchange_(self, MessageStore other) except -1:
        expect_twin(self, other)
        with lock_both(self, other):
            self._span_, other._span_ = other._span_, self._span_
            self._body_, other._body_ = other._body_, self._body_
            self._is_changed_ = other._is_changed_ = False
            note_change_above(<PyObject*>self)
            note_change_above(<PyObject*>other)
            claim_nodes(&self._body_, <PyObject*>self)
            claim_nodes(&other._body_, <PyObject*>other)
            return 0

    cdef bytes _unknown_(self):
        with lock_tree(self):
            open_message(self)
            if self._body_.unknown == NULL:
                return b""
            start = <const uint8_t*>PyByteArray_AS_STRING(self._body_.unknown)
            return read_bytes(start, start + Py_SIZE(self._body_.unknown))

    cdef int _add_unknown_(self, bytes records) except -1:
        cdef const uint8_t* start = records
        with lock_tree(self):
            note_change(self)
            return add_unknown(&self._body_, start, start + len(records), -1)

    cdef int _drop_unknown_(self) except -1:
        with lock_tree(self):
            open_message(self)
            if self._body_.unknown != NULL:
                note_change(self)
                drop_unknown(&self._body_)
            return 0

    cdef int _merge_bytes_(self, bytes data, int depth_limit, bint replace) except -1:
        cdef Span span
        _keeper = parse_span(self._layout_, data, depth_limit, &span)
        with lock_tree(self):
            if replace:
                self._clear_(False)
            touch(self)
            if not is_blank(self):
                return merge_into(self, &span)
            release_body(&self._body_, <PyObject*>self)
            give_span(self, &span)
            self._is_changed_ = False
            return 0

    cdef bytes _encode_(self, bint deterministic, int depth_limit, bint complete):
        cdef Encoder encoder
        cdef Span* span = &self._span_
        with lock_tree(self):
            if is_whole_output(span, deterministic, depth_limit):
                return None if complete and not span.facts & INITIALIZED else <bytes>bytes_of(span)
            start_encoder(&encoder, self._layout_, deterministic, depth_limit)
            try:
                emit_message(&encoder, table_of(self._layout_), self, depth_limit)
                if complete and not encoder.facts & INITIALIZED:
                    return None
                return output_of(&encoder)
            finally:
                release_encoder(&encoder)

    cdef object _encoded_size_(self, int depth_limit):
        cdef Encoder encoder
        with lock_tree(self):
            start_encoder(&encoder, self._layout_, False, depth_limit)
            try:
                emit_message(&encoder, table_of(self._layout_), self, depth_limit)
                return written(&encoder)
            finally:
                release_encoder(&encoder)

    cdef bint _equals_(self, MessageStore other) except -1:
        expect_twin(self, other)
        with lock_both(self, other):
            return equal(self, other)

    cdef MessageStore _quick_copy_(self):
        with lock_tree(self):
            copy = copy_message(self, 0)
        if FREE_THREADED and copy is not None:
            move_tree(<PyObject*>copy, next_lock(), SIZE_MAX)
        return copy

    cdef bint _quick_absorb_(self, MessageStore other) except -1:
        cdef Span span
        expect_twin(self, other)
        with lock_tree(other):
            keeper = copy_as_span(other, &span)
        # In other bytes a zero may be written out, and would overwrite.
        if keeper is None or not can_copy(&span, False, HIGHEST_SPAN):
            return False
        with lock_tree(self):
            touch(self)
            merge_into(self, &span)
        return True

    cdef bint _quick_fill_(self, Field field, object value) except -1:
        cdef Span span
        expect_field(self, field)
        data = encode_values(self._layout_, field, value, &span)
        if data is not None:
            with lock_tree(self):
                touch(self)
                merge_into(self, &span)
        return data is not None

    cdef bint _is_known_complete_(self) noexcept:
        with lock_tree(self):
            return self._span_.buffer != NULL and self._span_.facts & INITIALIZED
