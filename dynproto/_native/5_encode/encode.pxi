# Encoding messages, last field first.
#
# Making a table or opening a span can run Python code. So a node is held while it is written, and
# slots and lengths are read afresh after each one.

cdef inline int enter_level(Encoder* encoder, int room) except -1:
    if unlikely(room < encoder.least_room or is_within(encoder.reserve)):
        return enter_new_depth(encoder, room)
    return 0


cdef int enter_new_depth(Encoder* encoder, int room) except -1:
    if room < 0:
        raise too_deep_to_encode(encoder.depth_limit)
    if room >= encoder.least_room or is_within(encoder.reserve):
        raise EncodeError(OUT_OF_STACK)
    encoder.least_room = room
    return 0


cdef inline int emit_message(
    Encoder* encoder, Table* table, MessageStore message, int room
) except -1:
    enter_level(encoder, room)
    if message._span_.buffer == NULL:
        return emit_body(encoder, table, message, room)
    return emit_unchanged(encoder, table, message, room)


cdef int emit_unchanged(Encoder* encoder, Table* table, MessageStore message, int room) except -1:
    if not is_opened(message) or can_copy(&message._span_, encoder.deterministic, room):
        return emit_span(encoder, table, message._span_, room)
    return emit_body(encoder, table, message, room)


cdef int emit_body(Encoder* encoder, Table* table, MessageStore message, int room) except -1:
    cdef Body* body = &message._body_
    cdef int32_t index = table.count
    cdef Rule* rule
    cdef PyObject* value
    cdef uint64_t seen = 0
    cdef uint32_t last_number = UINT32_MAX
    cdef bint has_extensions_last = unlikely(encoder.upb_order != Py_None and body.fields != NULL)
    if unlikely(body.unknown != NULL):
        encoder.facts &= ~KNOWN
        emit_bytes(
            encoder, <uint8_t*>PyByteArray_AS_STRING(body.unknown), Py_SIZE(body.unknown), NULL
        )
        if message._layout_.is_extendable and body.unknown_epoch != encoder.epoch:
            encoder.is_of_one_epoch = False
    if has_extensions_last:
        emit_extensions(encoder, table, message, room)
    while True:
        # Even a reader can add slots to a sparse body, so there only a number keeps its place.
        if unlikely(body.fields != NULL):
            index = sparse_index(body, last_number) - 1
            while index >= 0 and body.slots[index] == NULL:
                index -= 1
        else:
            index = emit_plain(encoder, table.rules, body.slots, min(index, body.capacity), &seen)
        if index < 0 or unlikely(encoder.has_stopped):
            break
        value = body.slots[index]
        if likely(body.fields == NULL):
            rule = &table.rules[index]
        else:
            rule = <Rule*>acquire_pointer(&(<Field>body.fields[index]).rule)
            if unlikely(rule == NULL):
                rule_of(<Field>body.fields[index])
                continue
        last_number = rule.number
        if likely(not rule.epoch) or not has_extensions_last:
            seen |= rule.bit if emit_value(encoder, table, rule, value, room) else 0
    if unlikely(seen & table.expected != table.expected):
        encoder.facts &= table.facts_otherwise
    return 0


cdef int emit_extensions(Encoder* encoder, Table* table, MessageStore message, int room) except -1:
    """upb writes them after the fields, the highest first."""
    cdef Field field
    cdef Rule* rule
    for field in stored_fields(message):
        rule = rule_of(field)
        if rule.epoch and (value := slot_of(&message._body_, field)) != NULL:
            emit_value(encoder, table, rule, value, room)
    return 0


cdef inline int32_t emit_plain(
    Encoder* encoder, Rule* rules, PyObject** slots, int32_t index, uint64_t* seen
) noexcept:
    """Write the short scalars of a dense body before `index`. Return the next slot left, or -1."""
    cdef uint8_t* p = encoder.cursor
    cdef uint8_t* floor = encoder.floor + SHORT_RECORD
    cdef uint8_t* before
    cdef uint64_t bits = 0
    cdef PyObject* value
    cdef Rule* rule
    while (index := index - 1) >= 0:
        value = slots[index]
        if value == NULL:
            continue
        rule = rules + index
        if not rule.plain or unlikely(p < floor):
            break
        if rule.plain == PLAIN_VARINT:
            before = prepend_varint(p, low_bits_of(value))
        elif rule.plain == PLAIN_NUMBER:
            before = prepend_number(p, rule.wire_type, raw_from_number(rule.kind, value))
        elif (before := prepend_short_text(p, value)) == NULL:
            break
        bits |= rule.bit
        p = prepend_varint(before, rule.tag)
    encoder.cursor = p
    seen[0] |= bits
    return index


cdef inline bint emit_value(
    Encoder* encoder, Table* table, Rule* rule, PyObject* value, int room
) except -1:
    """Return False for an unset child."""
    if unlikely(rule.epoch):
        encoder.facts &= ~SORTED
        encoder.is_of_one_epoch &= rule.epoch <= encoder.epoch
    if unlikely(is_deferred(value)):
        emit_span(encoder, table, (<Deferred>value).span, room)
    elif rule.plain:
        emit_scalar(encoder, rule, value)
    elif (<Node>value)._unset_ != NULL:
        return False
    else:
        node = <object>value
        if rule.is_container:
            emit_container(encoder, table, rule, <ContainerStore>node, room)
        elif unlikely(rule.is_item):
            emit_item(encoder, rule, <MessageStore>node, room)
        else:
            emit_child(encoder, rule, <MessageStore>node, room)
    return True


cdef inline bint emit_short_text(Encoder* encoder, Rule* rule, PyObject* value) noexcept:
    cdef uint8_t* p = NULL
    if likely(encoder.cursor - encoder.floor >= SHORT_RECORD):
        p = prepend_short_text(encoder.cursor, value)
    if p != NULL:
        encoder.cursor = prepend_varint(p, rule.tag)
    return p != NULL


cdef inline int emit_scalar(Encoder* encoder, Rule* rule, PyObject* value) except -1:
    cdef const char* start
    cdef Py_ssize_t size = 0
    if rule.wire_type != LENGTH_DELIMITED:
        return emit_number(encoder, rule, raw_from_number(rule.kind, value))
    if PyBytes_CheckExact(value):
        start, size = PyBytes_AS_STRING(value), Py_SIZE(value)
    elif PyUnicode_IS_ASCII(value):
        start, size = <char*>PyUnicode_DATA(value), PyUnicode_GET_LENGTH(value)
    else:
        start = PyUnicode_AsUTF8AndSize(value, &size)
    if unlikely(size >= LEAST_SHARED) and encoder.stops_at_large:
        encoder.has_stopped = True
    return emit_delimited(encoder, rule.tag, <const uint8_t*>start, size, value)


cdef inline uint64_t end_child(Encoder* encoder, Rule* rule) except? 0:
    """Write what follows a child, and return the mark that `start_child` needs."""
    if unlikely(rule.wire_type == START_GROUP):
        emit_varint(encoder, rule.tag + 1)
    return written(encoder)


cdef inline int start_child(Encoder* encoder, Rule* rule, uint64_t mark) except -1:
    if unlikely(rule.wire_type == START_GROUP):
        return emit_varint(encoder, rule.tag)
    return emit_header(encoder, rule.tag, written(encoder) - mark)


cdef inline int emit_child(Encoder* encoder, Rule* rule, MessageStore child, int room) except -1:
    cdef uint64_t mark = end_child(encoder, rule)
    emit_message(encoder, child_table(rule, encoder.epoch), child, room - 1)
    return start_child(encoder, rule, mark)


cdef int emit_item(Encoder* encoder, Rule* rule, MessageStore child, int room) except -1:
    emit_varint(encoder, ITEM_END)
    cdef uint64_t mark = written(encoder)
    emit_message(encoder, child_table(rule, encoder.epoch), child, room - 1)
    emit_header(encoder, ITEM_PAYLOAD, written(encoder) - mark)
    emit_header(encoder, ITEM_NUMBER, rule.number)
    return emit_varint(encoder, ITEM_START)


cdef int emit_container(
    Encoder* encoder, Table* table, Rule* rule, ContainerStore container, int room
) except -1:
    cdef PyObject* items = <PyObject*>container._items
    if rule.action == AS_ENTRY:
        entries = container._items
        return emit_map(encoder, rule, <dict>entries, room)
    if container._holds_messages:
        return emit_elements(encoder, table, rule, container, room)
    # Writing scalars runs no Python.
    cdef Py_ssize_t index = Py_SIZE(items)
    cdef uint64_t mark = written(encoder)
    if not index:
        return 0
    if PyList_CheckExact(items):
        while index:
            index -= 1
            if not emit_short_text(encoder, rule, PyList_GET_ITEM(items, index)):
                emit_scalar(encoder, rule, PyList_GET_ITEM(items, index))
    elif unlikely(index >= LEAST_SHARED // 4) and encoder.stops_at_large:
        encoder.has_stopped = True
    else:
        emit_array(encoder, rule, (<arrays.array>items).data.as_voidptr, index)
    return emit_header(encoder, rule.tag, written(encoder) - mark) if rule.is_packed else 0


cdef inline int emit_elements(
    Encoder* encoder, Table* table, Rule* rule, ContainerStore container, int room
) except -1:
    items = container._items
    cdef Py_ssize_t index = Py_SIZE(<PyObject*>items)
    cdef bint looks_ahead = index > LEAST_PREFETCHED
    while index and likely(not encoder.has_stopped):
        if looks_ahead and container._unmade == NULL:
            prefetch_elements(<PyObject*>items, index - 1, -1)
        element = <object>PyList_GET_ITEM(<PyObject*>items, index - 1)
        if likely(element is not None):
            emit_child(encoder, rule, <MessageStore>element, room)
            index -= 1
        else:
            index = emit_unmade(encoder, table, container, index - 1, room)
        index = min(index, Py_SIZE(<PyObject*>items))
    return 0


cdef Py_ssize_t emit_unmade(
    Encoder* encoder, Table* table, ContainerStore container, Py_ssize_t last, int room
) except -1:
    """Write the unmade elements that lie side by side up to `last`, and return the first."""
    cdef Unmade* unmade = unmade_of(container)
    cdef Place* places = unmade.places
    cdef PyObject* items = <PyObject*>container._items
    cdef Py_ssize_t first = last
    while (
        first
        and PyList_GET_ITEM(items, first - 1) == <PyObject*>None
        and places[first - 1].end == places[first].start
    ):
        first -= 1
    emit_span(encoder, table, records_at(unmade, first, last), room)
    return first


cdef int emit_array(Encoder* encoder, Rule* rule, void* elements, Py_ssize_t count) except -1:
    cdef int kind = rule.kind
    cdef Py_ssize_t index, batch
    cdef uint8_t* p
    if not rule.is_packed:
        for index in reversed(range(count)):
            emit_number(encoder, rule, load_raw(kind, elements, index))
    elif rule.wire_type != VARINT:
        emit_bytes(encoder, <uint8_t*>elements, count * width_of(rule.wire_type), NULL)
    else:
        while count:
            batch = min(count, 64)
            reserve(encoder, batch * MAX_VARINT_BYTES)
            p = encoder.cursor
            for index in reversed(range(count - batch, count)):
                p = prepend_varint(p, load_raw(kind, elements, index))
            encoder.cursor = p
            count -= batch
    return 0


cdef struct Entry:
    Py_ssize_t position
    PyObject* key
    PyObject* value


cdef int emit_map(Encoder* encoder, Rule* rule, dict entries, int room) except -1:
    cdef Py_ssize_t position = 0, index, count = len(entries)
    cdef size_t base = encoder.scratch.size
    cdef Entry* noted
    cdef Entry entry
    if not count:
        return 0
    if unlikely(count >= LEAST_SHARED // 32) and rule.child.rules[1].form != MESSAGE:
        if encoder.stops_at_large:
            encoder.has_stopped = True
            return 0
    enter_level(encoder, room - 1)
    if count > 1:
        encoder.facts &= ~SORTED
        if encoder.deterministic:
            with lock_nothing():
                keys = sorted_keys(entries, <object>encoder.upb_order)
            for each in reversed(keys):
                held = entries.get(each)
                if held is not None:
                    emit_entry(encoder, rule, <PyObject*>each, <PyObject*>held, room)
            return 0
    # A dict can only be walked forwards, so first note where each entry is.
    noted = <Entry*>push(&encoder.scratch, count * sizeof(Entry))
    for index in range(count):
        noted[index].position = position
        PyDict_Next(<PyObject*>entries, &position, &noted[index].key, &noted[index].value)
    for index in reversed(range(count)):
        entry = (<Entry*>(encoder.scratch.items + base))[index]
        if rule.child.rules[1].form != MESSAGE:  # Writing scalars runs no Python.
            emit_entry(encoder, rule, entry.key, entry.value, room)
        elif PyDict_Next(<PyObject*>entries, &entry.position, &entry.key, &entry.value):
            each, held = <object>entry.key, <object>entry.value
            emit_entry(encoder, rule, entry.key, entry.value, room)
    encoder.scratch.size = base
    return 0


cdef inline int emit_entry(
    Encoder* encoder, Rule* rule, PyObject* key, PyObject* value, int room
) except -1:
    cdef Rule* parts = rule.child.rules
    cdef uint64_t mark = written(encoder)
    if parts[1].form == MESSAGE:
        emit_child(encoder, &parts[1], <MessageStore>value, room - 1)
    elif not emit_short_text(encoder, &parts[1], value):
        emit_scalar(encoder, &parts[1], value)
    if not emit_short_text(encoder, &parts[0], key):
        emit_scalar(encoder, &parts[0], key)
    return emit_header(encoder, rule.tag, written(encoder) - mark)
